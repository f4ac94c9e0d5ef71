//! Listing on stores that give keys in order, from any key on.

use futures::TryStreamExt;
use trawl_store::{Counters, Listing, Object, Page, Root, Store};

use super::selector::Resume;
use super::span::{Span, past_key, past_prefix, split_name};
use super::split::Sample;
use super::survey::{Found, Goal, Step, Survey};
use super::work::Work;
use crate::Result;

/// If fewer than one key in this many is taken, naming those saves the task much listing.
const SPARSE: usize = 32;

/// The next page that holds anything in `span`, cut to the span. It is `last` if no more does.
pub(super) async fn next_page(
    store: &dyn Store,
    span: &Span,
    shallow: bool,
    counters: &Counters,
) -> Result<Page> {
    // MinIO takes a prefix that ends in `/.` for a path that climbs, and lists nothing.
    let prefix = if shallow { span.prefix() } else { span.prefix().trim_end_matches('.') };
    let after = (span.from != prefix).then(|| just_before(&span.from));
    let listing = Listing { prefix: prefix.into(), after, shallow, page_size: None };
    let mut pages = store.list(listing, counters);
    while let Some(mut page) = pages.try_next().await? {
        let ends = [page.objects.last().map(|o| &o.key), page.folders.last().map(|f| &f.key)];
        page.last |= ends.into_iter().flatten().any(|key| !span.reaches(&past_key(key)));
        page.objects.retain(|object| span.contains(&object.key));
        page.folders.retain(|folder| span.contains(&folder.key));
        if page.last || !page.objects.is_empty() || !page.folders.is_empty() {
            return Ok(page);
        }
    }
    Ok(Page { last: true, ..Page::default() })
}

/// A listing starts after a key, so this is a text below `key` with next to no keys between.
fn just_before(key: &str) -> String {
    let mut text = key.to_owned();
    let lower = text.pop().and_then(|last| (' '..last).next_back());
    text.extend(lower.into_iter().flat_map(|lower| [lower, '\u{10FFFD}']));
    text
}

impl Survey {
    /// The work of listing `spans`, less the keys at their starts that cannot be taken.
    pub fn spans(&self, root: &Root, spans: Vec<Span>) -> Vec<Work> {
        spans.into_iter().filter_map(|span| self.resume(root, span, |_| false)).collect()
    }

    /// Takes what there is to take from one page of `span`.
    pub async fn list_keys(&self, root: &Root, span: Span, goal: Goal) -> Result<Step> {
        let page = next_page(&*self.store(root)?, &span, false, &self.counters).await?;
        let (sample, listed) = (Sample::new(&page.objects), page.objects.len());
        let past = page.objects.last().map(|object| past_key(&object.key)).filter(|_| !page.last);
        let fills_page = |shut: &str| page.objects[listed / 2].key.starts_with(shut);
        let rest = past
            .clone()
            .and_then(|from| self.resume(root, Span { from, to: span.to.clone() }, fills_page));

        let mut walk = self.selector.walk(root);
        let taken = walk.taken(page.objects)?;
        let mut cutter = self.cutter(root, goal);
        if goal.names || taken.len() * SPARSE < listed {
            cutter.names(taken.into_iter());
        } else {
            // Where a path's keys end, the range ends with the last one, to leave out later files.
            let ends_path = span.to == past_prefix(span.prefix());
            let to = past.or(span.to.filter(|_| !ends_path));
            cutter.ranges(Span { from: span.from, to }, &taken, listed);
        }
        let found = Found::new(cutter.pieces, walk.tally, Vec::from_iter(rest));
        Ok(Step { found, sample: Some(sample) })
    }

    /// Passes the subfolders of `folder` that hold nothing, up to the first that may.
    pub async fn list_among(
        &self,
        root: &Root,
        span: Span,
        folder: &str,
        goal: Goal,
    ) -> Result<Found> {
        let inside = Span::intersection(std::slice::from_ref(&span), &[Span::prefixed(folder)]);
        let Some(inside) = inside.first() else { return Ok(Found::default()) };
        let mut page = next_page(&*self.store(root)?, inside, true, &self.counters).await?;

        let mut walk = self.selector.walk(root);
        let from = match page.folders.iter().find(|folder| walk.enters(&folder.key)) {
            Some(open) => Some(open.key.clone()),
            None if page.last => inside.to.clone(),
            None => {
                let past_files = page.objects.last().map(|object| past_key(&object.key));
                past_files.max(page.folders.last().map(|shut| shut.key.clone()))
            }
        };
        page.objects.retain(|object| from.as_ref().is_none_or(|from| object.key < *from));
        let mut cutter = self.cutter(root, goal);
        cutter.names(walk.taken(page.objects)?.into_iter());
        let rest = from.and_then(|from| self.resume(root, Span { from, to: span.to }, |_| true));
        Ok(Found::new(cutter.pieces, walk.tally, Vec::from_iter(rest)))
    }

    /// The work of listing `span` from its first key that may be taken. After a shut folder that
    /// `is_large`, its neighbours are likely to be so too, and are passed by their names.
    fn resume(&self, root: &Root, span: Span, is_large: impl Fn(&str) -> bool) -> Option<Work> {
        let Resume { from, over } = self.selector.walk(root).seek(span.from)?;
        let parent = |shut: String| split_name(&shut[..shut.len() - 1]).0.to_owned();
        let among = over.filter(|shut| is_large(shut)).map(parent);
        let span = Span { from, to: span.to };
        span.reaches(&span.from).then(|| Work::keys(root, span, among))
    }

    /// The files of `span` that are taken now. The listing ends early once they are `complete`.
    pub async fn list_again(
        &self,
        root: &Root,
        mut span: Span,
        complete: impl Fn(&[Object]) -> bool,
    ) -> Result<Vec<Object>> {
        let (store, mut walk) = (self.store(root)?, self.selector.walk(root));
        let mut objects = Vec::new();
        loop {
            let page = next_page(&*store, &span, false, &self.counters).await?;
            let past = page.objects.last().map(|object| past_key(&object.key));
            objects.append(&mut walk.taken(page.objects)?);
            match past.filter(|_| !page.last && !complete(&objects)) {
                Some(from) => span.from = from,
                None => return Ok(objects),
            }
        }
    }
}
