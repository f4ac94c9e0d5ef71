//! What each path of a read is: a file, a folder or a glob.

use std::collections::BTreeMap;

use futures::{StreamExt, TryStreamExt, stream};
use trawl_store::{Counters, Entry, ErrorKind, Listing, Location, Object, Root, Store, Stores};

use super::folders;
use super::piece::{Files, Piece};
use super::selector::{Selector, Tally};
use super::sieve::Sieve;
use super::span::Span;
use super::survey::{Found, Goal, Survey};
use super::work::{Kind, Work};
use crate::glob::{self, Pattern, Segment};
use crate::{Error, ReadRequest, Result};

/// Paths that are looked up at once.
const AT_ONCE: usize = 256;

/// The paths of a read, as they are now.
#[derive(Default)]
pub(super) struct Paths {
    /// The positions of those that look like globs, but exist as typed.
    pub literal: Vec<usize>,
    files: Vec<(Root, Object)>,
    /// Folders and globs, and whether each is a glob.
    listed: Vec<(Location, bool)>,
}

/// What is at a path, taken as typed.
enum Typed {
    File(Object),
    Folder,
    /// In a bucket, a folder may still lie there.
    Nothing,
}

impl Paths {
    pub async fn resolve(request: &ReadRequest) -> Result<Self> {
        let stores = &Stores::new(&request.session.settings);
        let look = async |path: &String| {
            let location = request.session.locate(path)?;
            Ok::<_, Error>((look_at(stores, &location).await?, location))
        };
        let all: Vec<_> =
            stream::iter(&request.paths).map(look).buffered(AT_ONCE).try_collect().await?;
        let mut paths = Self::default();
        for (position, (typed, location)) in all.into_iter().enumerate() {
            let looks_like_glob = glob::is_glob(&location.key);
            let exists = !matches!(typed, Typed::Nothing);
            paths.literal.extend((looks_like_glob && exists).then_some(position));
            match typed {
                Typed::File(object) => paths.files.push((location.root, object)),
                _ => paths.listed.push((location, looks_like_glob && !exists)),
            }
        }
        Ok(paths)
    }

    /// Fails if a folder is missing or a glob matches nothing.
    pub async fn check_listed(&self, request: &ReadRequest) -> Result<()> {
        let stores = &Stores::new(&request.session.settings);
        let check = async |(location, is_glob): &(Location, bool)| {
            let exists = match is_glob {
                true => matches_anything(request, location).await?,
                false => is_folder(stores, location).await?,
            };
            if exists { Ok(()) } else { Err(missing(location, *is_glob)) }
        };
        stream::iter(&self.listed).map(check).buffered(AT_ONCE).try_collect().await
    }

    /// The files that need no listing, and the work that finds the others.
    pub async fn start(&self, request: &ReadRequest, survey: &Survey) -> Result<Found> {
        if !request.options.manifest {
            return self.start_listing(survey);
        }
        let (manifests, tally) = self.manifests(request).await?;
        let root = manifests.first().map(|(file, _)| file.root.clone());
        let bytes = manifests.iter().map(|(_, length)| length).sum();
        let kind =
            Kind::Manifests { files: manifests.into_iter().map(|(file, _)| file).collect(), bytes };
        let work = root.map(|root| Work { root, from: String::new(), kind });
        Ok(Found::new(Vec::new(), tally, Vec::from_iter(work)))
    }

    /// Every file that the paths give, with its length. No filter applies to a manifest itself.
    pub async fn manifests(&self, request: &ReadRequest) -> Result<(Vec<(Location, u64)>, Tally)> {
        let selector =
            Selector::new(patterns(request, &self.literal)?, &request.options, Sieve::open());
        let search = Survey::searching(request, selector);
        let mut found = self.start_listing(&search)?;
        let goal = Goal { requests: u64::MAX, names: true, ..Goal::default() };
        let listed = search.run(std::mem::take(&mut found.work), goal).await?;
        found.add(listed);
        let mut files = Vec::new();
        for Piece { root, files: named, .. } in found.pieces {
            if let Files::Names(pack) = named {
                files.extend(pack.into_objects().map(|file| (root.at(file.key), file.length)));
            }
        }
        Ok((files, found.tally))
    }

    fn start_listing(&self, survey: &Survey) -> Result<Found> {
        let mut prefixes: BTreeMap<&Root, Vec<String>> = BTreeMap::new();
        for (location, is_glob) in &self.listed {
            let own = prefixes.entry(&location.root).or_default();
            match is_glob {
                true => own.extend(parse(location)?.iter().map(glob::prefix)),
                false => own.push(location.folder_key()),
            }
        }
        let (mut work, mut reached) = (Vec::new(), BTreeMap::new());
        for (root, prefixes) in prefixes {
            let (starts, spans) = survey.starts(root, prefixes)?;
            work.extend(starts);
            reached.insert(root, spans);
        }

        // The selector knows a named file, so a listing that passes it takes it.
        let is_reached = |root: &Root, key: &str| {
            let spans = reached.get(root).map_or(&[][..], Vec::as_slice);
            spans
                .get(spans.partition_point(|span| !span.reaches(key)))
                .is_some_and(|span| span.contains(key))
        };
        let mut files: Vec<_> = self.files.iter().collect();
        files.sort_unstable_by_key(|(root, object)| (root, &object.key));
        files.dedup_by(|a, b| a.0 == b.0 && a.1.key == b.1.key);
        let mut pieces = Vec::new();
        for (root, object) in files {
            if !is_reached(root, &object.key) && survey.selector.sieve.passes_named(root, object)? {
                pieces.push(Piece::named(root, std::slice::from_ref(object)));
            }
        }
        Ok(Found::new(pieces, Tally::default(), work))
    }
}

impl Survey {
    /// The work that finds what starts with any of `prefixes`, and the keys that it answers for.
    pub fn starts(&self, root: &Root, prefixes: Vec<String>) -> Result<(Vec<Work>, Vec<Span>)> {
        if !self.store(root)?.lists_ranges() {
            let work = folders::starts(root, prefixes);
            let spans = work.iter().map(|work| Span::prefixed(&work.from)).collect();
            return Ok((work, spans));
        }
        let spans = Span::union(prefixes.iter().map(|prefix| Span::prefixed(prefix)).collect());
        let key = |path: &str| path.strip_prefix(root.as_str()).map(String::from);
        let paths =
            Span::intersection(&[Span::prefixed(root.as_str())], self.selector.sieve.paths());
        let keys = paths.iter().filter_map(|span| {
            Some(Span { from: key(&span.from)?, to: span.to.as_deref().and_then(key) })
        });
        let wanted = Span::intersection(&spans, &keys.collect::<Vec<_>>());
        Ok((self.spans(root, wanted), spans))
    }

    /// Whether listing `prefixes` meets `goal`.
    pub async fn finds(&self, root: &Root, prefixes: Vec<String>, goal: Goal) -> Result<bool> {
        let goal = Goal { requests: u64::MAX, ..goal };
        let found = self.run(self.starts(root, prefixes)?.0, goal).await?;
        Ok(goal.is_met(found.load.files, found.tally))
    }
}

/// Fails if a path is missing, or a glob is wrong or matches nothing.
pub(super) async fn check(request: &ReadRequest) -> Result<()> {
    let stores = &Stores::new(&request.session.settings);
    let check = async |path: &String| {
        let location = request.session.locate(path)?;
        let is_glob = glob::is_glob(&location.key);
        let is_there =
            async || Ok::<_, Error>(!matches!(look_at(stores, &location).await?, Typed::Nothing));
        let exists = if !is_glob {
            is_there().await? || is_folder(stores, &location).await?
        } else if location.key.contains('*') {
            // Few names hold a star, so trying the glob first mostly saves a round trip.
            let matches = matches_anything(request, &location).await;
            matches == Ok(true) || is_there().await? || matches?
        } else {
            is_there().await? || matches_anything(request, &location).await?
        };
        if exists { Ok(()) } else { Err(missing(&location, is_glob)) }
    };
    stream::iter(&request.paths).map(check).buffered(AT_ONCE).try_collect().await
}

/// The patterns of all the paths. Those at the sorted positions `literal` are not globs.
pub(super) fn patterns(request: &ReadRequest, literal: &[usize]) -> Result<Vec<(Root, Pattern)>> {
    let mut all = Vec::new();
    for (position, path) in request.paths.iter().enumerate() {
        let location = request.session.locate(path)?;
        let patterns =
            match glob::is_glob(&location.key) && literal.binary_search(&position).is_err() {
                true => parse(&location)?,
                false => vec![glob::literal(&location.key)],
            };
        all.extend(patterns.into_iter().map(|pattern| (location.root.clone(), pattern)));
    }
    Ok(all)
}

pub(super) fn parse(glob: &Location) -> Result<Vec<Pattern>> {
    let bad = |cause| Error::Invalid(format!("{glob} does not exist, and is a bad glob: {cause}"));
    let mut patterns = glob::parse(&glob.key).map_err(bad)?;
    // `a/{,b}/c` leaves two slashes together, and on disk they are one.
    for pattern in patterns.iter_mut().filter(|_| glob.root.is_disk()) {
        let last = pattern.pop();
        pattern.retain(|segment| *segment != Segment::Name(String::new()));
        pattern.extend(last);
    }
    Ok(patterns)
}

async fn look_at(stores: &Stores, location: &Location) -> Result<Typed> {
    let store = stores.get(&location.root)?;
    let stat = async {
        match location.key == location.folder_key() {
            true => Ok(None),
            false => store.stat(&location.key, &Counters::default()).await,
        }
    };
    let is_glob = glob::is_glob(&location.key);
    let below = async { if is_glob { Some(is_folder(stores, location).await) } else { None } };
    Ok(match futures::join!(stat, below) {
        // Some tools mark a bucket's folder with an empty object of its name.
        (Ok(Some(Entry::Object(object))), _) if object.length == 0 && store.lists_ranges() => {
            let is_marker = has_contents(&*store, location).await.unwrap_or(false);
            if is_marker { Typed::Folder } else { Typed::File(object) }
        }
        (Ok(Some(Entry::Object(object))), _) => Typed::File(object),
        (Ok(Some(Entry::Folder)), _) | (_, Some(Ok(true))) => Typed::Folder,
        // A store may refuse a glob as a name, for its length or its characters. It is a glob then.
        (Err(error), _) | (_, Some(Err(Error::Store(error))))
            if !is_glob || error.kind == ErrorKind::Unavailable =>
        {
            return Err(error.into());
        }
        _ => Typed::Nothing,
    })
}

async fn is_folder(stores: &Stores, location: &Location) -> Result<bool> {
    let store = stores.get(&location.root)?;
    let name = location.key.trim_end_matches('/');
    if !store.lists_ranges() && !name.is_empty() {
        match store.stat(name, &Counters::default()).await? {
            Some(Entry::Folder) => return Ok(true),
            _ if location.root.is_disk() => return Ok(false),
            _ => {}
        }
    }
    Ok(has_contents(&*store, location).await? || location.key.is_empty())
}

async fn has_contents(store: &dyn Store, folder: &Location) -> Result<bool> {
    let shallow = !store.lists_ranges();
    let listing = Listing { shallow, page_size: Some(1), ..Listing::deep(folder.folder_key()) };
    let mut pages = store.list(listing, &Counters::default());
    while let Some(page) = pages.try_next().await? {
        if !page.objects.is_empty() || !page.folders.is_empty() {
            return Ok(true);
        }
    }
    Ok(false)
}

async fn matches_anything(request: &ReadRequest, glob: &Location) -> Result<bool> {
    let patterns = parse(glob)?;
    let prefixes = patterns.iter().map(glob::prefix).collect();
    let patterns = patterns.into_iter().map(|pattern| (glob.root.clone(), pattern));
    let search =
        Survey::searching(request, Selector::new(patterns, &request.options, Sieve::open()));
    search.finds(&glob.root, prefixes, Goal { any_match: true, ..Goal::default() }).await
}

fn missing(path: &Location, is_glob: bool) -> Error {
    let hint = if is_glob && path.key.contains(['[', '{']) {
        r". If a [ or { is part of a name, put a \ before it"
    } else if path.key.contains(',') && !path.key.contains('{') {
        ". A comma is part of a name; give several paths as a list"
    } else {
        ""
    };
    let fault = if is_glob { "the glob matches nothing" } else { "the path does not exist" };
    Error::Missing(format!("{fault}: {path}{hint}"))
}
