//! Whether a write would replace what a read takes.

use std::fs;
use std::path::Path;

use trawl_store::{Counters, Entry, Location, Root};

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
    let (mut names, mut starts) = (Vec::new(), Vec::new());
    for (root, pattern) in &patterns {
        let prefix = glob::prefix(pattern);
        let is_literal = pattern.iter().all(|segment| matches!(segment, Segment::Name(_)));
        let start = root.at(if is_literal { &prefix } else { split_name(&prefix).0 });
        let real_start = canonical(&start);
        if is_at_or_below(&real_start, &target) {
            return Ok(true);
        }
        names.extend(name_below(&start, &real_start, &target));
        starts.push(start);
    }

    let sieve = if request.options.manifest { Sieve::open() } else { Sieve::new(request, &[])? };
    let search = Survey::searching(request, Selector::new(patterns, &request.options, sieve));
    if target.root.is_disk() {
        names.extend(linked_names(&search.selector, starts, &target)?);
    }
    names.sort_unstable();
    names.dedup();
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

/// What `target` is called below `folder`, if it lies below `real`, where that folder is.
fn name_below(folder: &Location, real: &Location, target: &Location) -> Option<Location> {
    let rest = target.key.strip_prefix(&real.folder_key())?;
    (real.root == target.root).then(|| folder.child(rest))
}

/// What the links in and below `folders` call `target`, or the places inside it. This looks up no
/// plain file, so it is much quicker than the read's own listing.
fn linked_names(
    selector: &Selector,
    mut folders: Vec<Location>,
    target: &Location,
) -> Result<Vec<Location>> {
    folders.retain(|folder| folder.root.is_disk());
    folders.sort_unstable();
    folders.dedup();
    let disk = Root::disk();
    let (mut walk, mut names) = (selector.walk(&disk), Vec::new());
    while let Some(folder) = folders.pop() {
        let path = folder.local_path().filter(|_| walk.enters(&folder.folder_key()));
        // What cannot be listed fails the read, before anything is replaced.
        let Some(Ok(entries)) = path.map(fs::read_dir) else { continue };
        for entry in entries.flatten() {
            let Some(kind) = entry.file_type().ok().filter(|kind| !kind.is_file()) else {
                continue;
            };
            let (path, name) = (entry.path(), Location::from_local(&entry.path())?);
            if kind.is_symlink() {
                if path.is_dir() && leads_back(&path) {
                    continue;
                }
                let real = canonical(&name);
                if is_at_or_below(&real, target) {
                    names.push(name);
                    continue;
                }
                names.extend(name_below(&name, &real, target));
            }
            folders.extend(path.is_dir().then_some(name));
        }
    }
    Ok(names)
}

/// Whether a link loops, so that a listing skips it.
fn leads_back(link: &Path) -> bool {
    let mut real = link.ancestors().filter_map(|place| place.canonicalize().ok());
    real.next().is_some_and(|end| real.any(|above| above.starts_with(&end)))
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
