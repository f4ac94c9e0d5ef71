//! Whether a write would replace what a read takes.

use trawl_store::{Counters, Entry, Location};

use super::folders::real;
use super::paths::{self, Paths};
use super::selector::Selector;
use super::sieve::Sieve;
use super::span::split_name;
use super::survey::{Goal, Survey};
use super::wait;
use crate::glob::{self, Segment};
use crate::{ReadRequest, Result};

/// Whether `request` takes the file `target`, or a file below it. Manifests count as read, and so
/// do the files in them.
pub fn reads_at_or_below(request: &ReadRequest, target: &Location) -> Result<bool> {
    wait(reads(request, target), &|| false)
}

async fn reads(request: &ReadRequest, target: &Location) -> Result<bool> {
    let paths = Paths::resolve(request).await?;
    let patterns = paths::patterns(request, &paths.literal)?;
    let target = canonical(target);

    // The read may know the target by another name, or start inside it.
    let mut names = Vec::new();
    for (root, pattern) in &patterns {
        let prefix = glob::prefix(pattern);
        let is_literal = pattern.iter().all(|segment| matches!(segment, Segment::Name(_)));
        let start = root.at(if is_literal { &prefix } else { split_name(&prefix).0 });
        let real_start = canonical(&start);
        if is_at_or_below(&real_start, &target) {
            return Ok(true);
        }
        let rest = target.key.strip_prefix(&real_start.folder_key());
        names.extend(rest.filter(|_| real_start.root == target.root).map(|rest| start.child(rest)));
    }
    names.sort_unstable();
    names.dedup();

    let sieve = if request.options.manifest { Sieve::open() } else { Sieve::new(request, &[])? };
    let search = Survey::searching(request, Selector::new(patterns, &request.options, sieve));
    for name in names {
        let entry = search.store(&name.root)?.stat(&name.key, &Counters::default()).await?;
        let is_taken = match entry {
            Some(Entry::Object(object)) => search.selector.walk(&name.root).takes(&object)?,
            _ => false,
        };
        let one_file = Goal { files: Some(1), ..Goal::default() };
        if is_taken || search.finds(&name.root, vec![name.folder_key()], one_file).await? {
            return Ok(true);
        }
    }
    if !request.options.manifest {
        return Ok(false);
    }
    let (manifests, _) = paths.manifests(request).await?;
    let mut named =
        search.named_in(manifests.into_iter().map(|(file, _)| file).collect()).await?.into_iter();
    Ok(named.any(|(root, names)| {
        names.into_sorted().any(|file| is_at_or_below(&canonical(&root.at(file.key)), &target))
    }))
}

/// One spelling for all that name the same place: links are resolved, and S3 has one scheme.
pub(crate) fn canonical(location: &Location) -> Location {
    let scheme = match location.root.scheme() {
        "s3a" | "s3n" => "s3",
        "abfss" => "abfs",
        same => same,
    };
    let root = Location::parse(&format!("{scheme}://{}/", location.root.authority()), None);
    let root = root.map_or_else(|_| location.root.clone(), |location| location.root);
    real(&root.at(location.key.trim_end_matches('/')))
}

pub(crate) fn is_at_or_below(location: &Location, target: &Location) -> bool {
    location.root == target.root && location.folder_key().starts_with(&target.folder_key())
}
