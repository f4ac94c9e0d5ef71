//! Listing one folder, in the order in which the system gives its names.

use std::fs::{self, DirEntry, ReadDir};
use std::io;
use std::path::Path;

use super::{if_present, object};
use crate::location::spell;
use crate::{Folder, Listing, Page};

const PAGE_SIZE: usize = 5000;
/// Each name costs a system call, or a round trip on a network mount, so threads share a page.
const NAMES_PER_THREAD: usize = PAGE_SIZE / 4;

pub(super) struct Lister {
    pub listing: Listing,
    entries: Option<ReadDir>,
}

impl Lister {
    pub fn new(listing: Listing) -> Self {
        Self { listing, entries: None }
    }

    pub fn next_page(&mut self, folder: &Path) -> io::Result<Page> {
        if self.entries.is_none() {
            self.entries = if_present(fs::read_dir(folder))?;
        }
        let size = self.listing.page_size.map_or(PAGE_SIZE, |size| size.clamp(1, PAGE_SIZE));
        let mut named = Vec::new();
        while named.len() < size
            && let Some(entry) = self.entries.as_mut().and_then(Iterator::next).transpose()?
        {
            let key = [self.listing.folder(), &spell(&entry.file_name())].concat();
            if key.starts_with(&self.listing.prefix) {
                named.push((key, entry));
            }
        }
        let mut shares = named.chunks(NAMES_PER_THREAD);
        let mut page = std::thread::scope(|scope| {
            let own = shares.next().unwrap_or_default();
            let others: Vec<_> =
                shares.map(|share| scope.spawn(|| describe(share, folder))).collect();
            let mut page = describe(own, folder)?;
            for other in others {
                let other =
                    other.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
                page.objects.extend(other.objects);
                page.folders.extend(other.folders);
                page.skipped += other.skipped;
            }
            io::Result::Ok(page)
        })?;
        page.last = named.len() < size;
        page.sort();
        Ok(page)
    }
}

fn describe(named: &[(String, DirEntry)], folder: &Path) -> io::Result<Page> {
    let mut page = Page::default();
    named.iter().try_for_each(|(key, entry)| add_entry(&mut page, key.clone(), entry, folder))?;
    Ok(page)
}

fn add_entry(page: &mut Page, key: String, entry: &DirEntry, folder: &Path) -> io::Result<()> {
    let Some(mut metadata) = if_present(entry.metadata())? else { return Ok(()) };
    let is_link = metadata.is_symlink();
    if is_link {
        match fs::metadata(entry.path()) {
            Ok(target) => metadata = target,
            // What such a link hides may well be data, so it must not drop out unnoticed.
            Err(error) if error.kind() == io::ErrorKind::PermissionDenied => {
                return Err(io::Error::new(error.kind(), format!("the link /{key}: {error}")));
            }
            Err(_) => {}
        }
    }
    if metadata.is_file() {
        page.objects.push(object(key, &metadata));
    } else if !metadata.is_dir() {
        page.skipped += 1;
    } else if !is_link {
        page.folders.push(Folder::new(key + "/"));
    } else {
        let target = entry.path().canonicalize()?;
        let leads_back =
            |above: &Path| above.canonicalize().is_ok_and(|up| up.starts_with(&target));
        if folder.ancestors().any(leads_back) {
            page.skipped += 1;
        } else {
            let target = Some(spell(target.as_os_str())[1..].to_owned() + "/");
            page.folders.push(Folder { key: key + "/", target });
        }
    }
    Ok(())
}
