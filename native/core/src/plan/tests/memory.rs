//! A store that holds only keys, lengths and times, and counts requests and round trips.

use std::collections::{BTreeMap, HashMap};
use std::ops::Bound;
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, Weak};

use async_trait::async_trait;
use futures::{StreamExt, stream};
use trawl_store::*;

use crate::plan::span::past_prefix;

static STORES: LazyLock<Mutex<HashMap<Root, Weak<Memory>>>> = LazyLock::new(|| {
    register_fallback(Box::new(|root, _| match STORES.lock().unwrap().get(root) {
        Some(memory) => Ok(Arc::new(Opened(root.clone(), memory.clone()))),
        None => Err(Error::new(ErrorKind::Invalid, root, "this scheme needs Hadoop")),
    }));
    Mutex::default()
});

pub struct Memory {
    pub root: Root,
    ordered: bool,
    page: usize,
    state: Mutex<State>,
}

#[derive(Default)]
pub struct State {
    /// Each key's length and time.
    pub objects: BTreeMap<String, (u64, i64)>,
    pub lists: usize,
    /// The longest chain of requests in which each waited for the one before.
    pub rounds: usize,
}

impl Memory {
    pub fn new(ordered: bool, page: usize) -> Arc<Self> {
        let mut stores = STORES.lock().unwrap();
        let root = Location::parse(&format!("memory://{}/", stores.len()), None).unwrap().root;
        let memory = Arc::new(Self { root: root.clone(), ordered, page, state: Mutex::default() });
        stores.insert(root, Arc::downgrade(&memory));
        memory
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    pub fn put(&self, key: &str, length: u64, modified: i64) {
        self.state().objects.insert(key.into(), (length, modified));
    }

    /// Requests take turns, so those sent in one round are all answered before the next.
    async fn round_trip(&self) {
        let sent = self.state().rounds;
        let mut has_waited = false;
        let turn = std::future::poll_fn(|context| {
            context.waker().wake_by_ref();
            let is_ready = std::mem::replace(&mut has_waited, true);
            if is_ready { std::task::Poll::Ready(()) } else { std::task::Poll::Pending }
        });
        turn.await;
        let mut state = self.state();
        state.rounds = state.rounds.max(sent + 1);
    }

    /// The page from `start` on, and where the next one starts.
    fn page(&self, listing: &Listing, mut start: Bound<String>) -> (Page, Bound<String>) {
        let mut state = self.state();
        state.lists += 1;
        let mut page = Page::default();
        loop {
            let next = state.objects.range((start.clone(), Bound::Unbounded)).next();
            let next = next.filter(|(key, _)| key.starts_with(&listing.prefix));
            page.last = next.is_none();
            let is_full = page.objects.len() + page.folders.len() == self.page;
            let Some((key, &(length, modified))) = next.filter(|_| !is_full) else {
                return (page, start);
            };
            match key[listing.prefix.len()..].find('/').filter(|_| listing.shallow) {
                Some(slash) => {
                    let folder = &key[..=listing.prefix.len() + slash];
                    start = Bound::Included(past_prefix(folder).unwrap());
                    page.folders.push(Folder { key: folder.into(), target: None });
                }
                None => {
                    start = Bound::Excluded(key.clone());
                    page.objects.push(Object { key: key.clone(), length, modified, etag: None });
                }
            }
        }
    }
}

/// The process keeps every store that it opens, so this lets the contents go.
struct Opened(Root, Weak<Memory>);

impl Opened {
    fn memory(&self) -> Arc<Memory> {
        self.1.upgrade().unwrap()
    }
}

#[async_trait]
impl Store for Opened {
    fn root(&self) -> &Root {
        &self.0
    }

    fn lists_ranges(&self) -> bool {
        self.memory().ordered
    }

    fn list(&self, listing: Listing, _: &Counters) -> Pages {
        let memory = self.memory();
        let start = match listing.after.clone().filter(|after| *after >= listing.prefix) {
            Some(after) => Bound::Excluded(after),
            None => Bound::Included(listing.prefix.clone()),
        };
        let is_ordered = memory.ordered;
        assert!(is_ordered || listing.check_shallow(&self.0).is_ok());
        let pages = stream::unfold(Some(start), move |start| {
            let (memory, listing) = (memory.clone(), listing.clone());
            async move {
                let start = start?;
                memory.round_trip().await;
                let (page, next) = memory.page(&listing, start);
                let next = (!page.last).then_some(next);
                Some((page, next))
            }
        });
        if is_ordered {
            return pages.map(Ok).boxed();
        }
        let backwards = |mut pages: Vec<Page>| {
            pages.reverse();
            let count = pages.len();
            pages.iter_mut().enumerate().for_each(|(at, page)| page.last = at + 1 == count);
            stream::iter(pages)
        };
        stream::once(pages.collect()).flat_map(backwards).map(Ok).boxed()
    }

    async fn stat(&self, key: &str, _: &Counters) -> Result<Option<Entry>> {
        let memory = self.memory();
        memory.round_trip().await;
        let found = memory.state().objects.get(key).copied();
        let object = |(length, modified)| Object { key: key.into(), length, modified, etag: None };
        Ok(found.map(object).map(Entry::Object))
    }

    async fn get(&self, _: &str, _: Get, _: &Counters) -> Result<Download> {
        unreachable!("planning reads no file")
    }

    async fn upload(&self, _: &str, _: &Counters) -> Result<Box<dyn Upload>> {
        unreachable!("planning writes nothing")
    }

    async fn rename(&self, _: &Piece, _: &str, _: IfExists, _: &Counters) -> Result<()> {
        unreachable!("planning writes nothing")
    }

    async fn delete(&self, _: &str, _: &Counters) -> Result<()> {
        unreachable!("planning writes nothing")
    }

    async fn clear(&self, _: &str, _: &Counters) -> Result<()> {
        unreachable!("planning writes nothing")
    }
}
