//! Listing on stores that give one folder at a time, in no order.

use std::iter;

use futures::TryStreamExt;
use trawl_store::{Folder, Listing, Location, Root};

use super::pack::Sorter;
use super::selector::Tally;
use super::span::{Span, common_prefix, split_name};
use super::survey::{Found, Goal, Survey};
use super::work::{Kind, Work};
use crate::Result;

/// On disk each entry costs a call and a page nothing, so a search asks for few at a time.
const SHORT_PAGE: usize = 128;

impl Survey {
    /// Takes the files that start with `prefix`, one level down, and makes work of the folders.
    pub async fn list_folder(
        &self,
        root: &Root,
        prefix: String,
        mut except: Vec<String>,
        goal: Goal,
    ) -> Result<Found> {
        let mut walk = self.selector.walk(root);
        if !walk.enters(split_name(&prefix).0) {
            return Ok(Found::default());
        }
        walk.tally = Tally::default();
        let may_end_early = goal.any_match || goal.files.is_some();
        let page_size = (may_end_early && root.is_disk()).then_some(SHORT_PAGE);
        let listing = Listing { page_size, ..Listing::shallow(self.narrow(root, &prefix)) };
        let mut pages = self.store(root)?.list(listing, &self.counters);
        let (mut sorter, mut files) = (Sorter::default(), 0);
        let (mut work, mut is_whole) = (Vec::new(), false);
        while !goal.is_met(files, walk.tally)
            && let Some(mut page) = pages.try_next().await?
        {
            is_whole = page.last;
            walk.tally.skipped += page.skipped;
            page.objects.retain(|object| except.binary_search(&object.key).is_err());
            for object in walk.taken(page.objects)? {
                sorter.push(object);
                files += 1;
            }
            for folder in &page.folders {
                if !walk.enters(&folder.key) {
                    continue;
                }
                if self.is_read_by_another_name(root, folder) {
                    walk.tally.skipped += 1;
                } else {
                    let start = folder.key.clone() + &walk.shared_start(&folder.key);
                    work.push(Work::folder(root, start));
                }
            }
        }

        let mut cutter = self.cutter(root, goal);
        let mut objects = sorter.into_sorted().peekable();
        if is_whole {
            // A subfolder's files come between these, so no piece may span it.
            work.sort_unstable();
            for below in &work {
                cutter.names(iter::from_fn(|| objects.next_if(|object| object.key < below.from)));
            }
            cutter.names(objects);
        } else {
            // A limit ended the listing, and what follows a page is not known by any key.
            cutter.names(objects.inspect(|object| except.push(object.key.clone())));
            except.sort_unstable();
            work = vec![Work { root: root.clone(), from: prefix, kind: Kind::Folder { except } }];
        }
        Ok(Found::new(cutter.pieces, walk.tally, work))
    }

    /// Lengthens `prefix`, within its folder, by what the filters say of paths.
    fn narrow(&self, root: &Root, prefix: &str) -> String {
        let spans = self.selector.sieve.paths();
        let (Some(first), Some(last)) = (spans.first(), spans.last()) else { return prefix.into() };
        let hull = Span { from: first.from.clone(), to: last.to.clone() };
        let more =
            hull.prefix().strip_prefix(root.as_str()).and_then(|key| key.strip_prefix(prefix));
        format!("{prefix}{}", more.and_then(|more| more.split('/').next()).unwrap_or_default())
    }

    /// Whether `folder` is a link to one whose files the read takes anyway.
    fn is_read_by_another_name(&self, root: &Root, folder: &Folder) -> bool {
        let Some(target) = &folder.target else { return false };
        // The read may have come here through other links, and knows the target by their names.
        let above = folder.key.match_indices('/').rev().skip(1).map(|(at, _)| &folder.key[..=at]);
        let respelt = above.filter_map(|above| {
            let rest = target.strip_prefix(&real(&root.at(above)).folder_key())?;
            Some(format!("{above}{rest}"))
        });
        let mut names = iter::once(target.clone()).chain(respelt);
        names.any(|name| self.selector.takes_as_much(root, &name, &folder.key))
    }
}

/// `location` with the links in it resolved, if it is on disk.
pub(super) fn real(location: &Location) -> Location {
    let resolved = location.local_path().and_then(|path| path.canonicalize().ok());
    resolved.and_then(|path| Location::from_local(&path).ok()).unwrap_or_else(|| location.clone())
}

/// The work that reaches every key which starts with one of `prefixes`. A folder is
/// listed once, however many of them end in it.
pub(super) fn starts(root: &Root, mut prefixes: Vec<String>) -> Vec<Work> {
    prefixes.sort_unstable_by(|a, b| split_name(a).cmp(&split_name(b)));
    prefixes.dedup_by(|next, prefix| {
        let is_same_folder = split_name(prefix).0 == split_name(next).0;
        prefix.truncate(if is_same_folder {
            common_prefix(prefix, next).len()
        } else {
            prefix.len()
        });
        is_same_folder
    });
    prefixes.sort_unstable();
    prefixes.dedup_by(|next, prefix| next.starts_with(prefix.as_str()));
    prefixes.into_iter().map(|prefix| Work::folder(root, prefix)).collect()
}
