//! The checks that every [`Store`] must pass. Each panics on a breach.

use bytes::Bytes;
use futures::future::join_all;
use futures::{StreamExt, TryStreamExt, stream};

use crate::{
    Counters, Entry, ErrorKind, Get, IfExists, Listing, Object, Page, Piece, Result, Store,
};

const MIB: usize = 1 << 20;

/// Checks `store` inside `folder`, a key that ends in a slash and holds nothing yet.
pub async fn check(store: &dyn Store, folder: &str) {
    let names =
        ["a, b.html", "a b.html", "a%20b.html", "a+b.html", "a#1", "a?b", "a&<b>", "中.html"];
    check_names(store, &format!("{folder}names/"), &names).await;
    check_names(store, &format!("{folder}globs/"), &["x[1].html", "x1.html", "*", ".x", "_x"])
        .await;
    Trial::new(store, folder, "listing/").listing().await;
    Trial::new(store, folder, "reading/").reading().await;
    Trial::new(store, folder, "uploading/").uploading().await;
    Trial::new(store, folder, "renaming/").renaming().await;
    Trial::new(store, folder, "joining/").joining().await;
    Trial::new(store, folder, "deleting/").deleting().await;
    let all = Trial::new(store, folder, "");
    store.clear(folder, &all.counters).await.unwrap();
    assert_eq!(all.names_below("").await, [""; 0]);
}

/// Checks that each of `names` is written, listed, read, renamed and deleted as itself.
pub async fn check_names(store: &dyn Store, folder: &str, names: &[&str]) {
    let trial = Trial::new(store, folder, "");
    for name in names {
        trial.put(name, name.to_string()).await;
    }
    let mut sorted = names.to_vec();
    sorted.sort_unstable();
    assert_eq!(trial.names_below("").await, sorted);
    for name in names {
        assert_eq!(trial.read(name, Get::default()).await.unwrap(), name);
        assert_eq!(trial.object(name).await.length, name.len() as u64);
    }
    for (number, name) in names.iter().enumerate() {
        let from = Piece { key: trial.key(name), length: name.len() as u64 };
        let to = format!("renamed-{number}");
        store.rename(&from, &trial.key(&to), IfExists::Replace, &trial.counters).await.unwrap();
        assert_eq!(trial.read(&to, Get::default()).await.unwrap(), name);
    }
    store.clear(folder, &trial.counters).await.unwrap();
    assert_eq!(trial.names_below("").await, [""; 0]);
}

/// Bytes in which any slip of position shows.
fn noise(seed: usize, length: usize) -> Bytes {
    let mut block = vec![0; length.min(65_537)];
    fastrand::Rng::with_seed(seed as u64).fill(&mut block);
    Bytes::from(block.repeat(length / 65_537 + 1)).slice(..length)
}

/// One check's folder. Its methods take names within it.
struct Trial<'a> {
    store: &'a dyn Store,
    folder: String,
    counters: Counters,
}

impl<'a> Trial<'a> {
    fn new(store: &'a dyn Store, folder: &str, name: &str) -> Self {
        Self { store, folder: format!("{folder}{name}"), counters: Counters::default() }
    }

    fn key(&self, name: &str) -> String {
        format!("{}{name}", self.folder)
    }

    async fn put(&self, name: &str, bytes: impl Into<Bytes>) -> Piece {
        let (key, bytes) = (self.key(name), bytes.into());
        let length = bytes.len() as u64;
        self.store.put(&key, bytes, &self.counters).await.unwrap();
        Piece { key, length }
    }

    async fn read(&self, name: &str, get: Get) -> Result<Bytes> {
        let download = self.store.get(&self.key(name), get, &self.counters).await?;
        let promised = download.length;
        let bytes = download.bytes(u64::MAX).await?.unwrap();
        assert!(promised.is_none_or(|length| length == bytes.len() as u64));
        Ok(bytes)
    }

    async fn holds(&self, name: &str, bytes: impl AsRef<[u8]>) -> bool {
        self.read(name, Get::default()).await.unwrap() == bytes.as_ref()
    }

    async fn stat(&self, name: &str) -> Option<Entry> {
        self.store.stat(&self.key(name), &self.counters).await.unwrap()
    }

    async fn object(&self, name: &str) -> Object {
        match self.stat(name).await {
            Some(Entry::Object(object)) => object,
            other => panic!("{name} is {other:?}"),
        }
    }

    async fn pages(&self, listing: Listing) -> Vec<Page> {
        let pages: Vec<_> = self.store.list(listing, &self.counters).try_collect().await.unwrap();
        assert_eq!(pages.iter().position(|page| page.last), Some(pages.len() - 1));
        assert!(pages.iter().all(|page| page.objects.is_sorted_by_key(|object| &object.key)));
        pages
    }

    /// The objects and folders of a listing, by pages of three, in order.
    async fn names(&self, listing: Listing) -> Vec<String> {
        let mut keys = Vec::new();
        for page in self.pages(Listing { page_size: Some(3), ..listing }).await {
            keys.extend(page.objects.into_iter().map(|object| object.key));
            keys.extend(page.folders.into_iter().map(|folder| folder.key));
        }
        keys.sort();
        keys.iter().map(|key| key.strip_prefix(&self.folder).unwrap().to_owned()).collect()
    }

    /// Every object below a folder, found one level at a time.
    async fn names_below(&self, folder: &str) -> Vec<String> {
        let (mut found, mut folders) = (Vec::new(), vec![folder.to_owned()]);
        while let Some(folder) = folders.pop() {
            for name in self.names(Listing::shallow(self.key(&folder))).await {
                if name.ends_with('/') && name != folder { &mut folders } else { &mut found }
                    .push(name);
            }
        }
        found.sort();
        found
    }

    async fn listing(&self) {
        let names = ["a-1", "a/1", "a/b/2", "a0", "page", "page1", "page2/x", "q", "r", "s"];
        join_all(names.map(|name| self.put(name, "four"))).await;
        assert_eq!(self.names_below("").await, names);
        let shallow = async |prefix| self.names(Listing::shallow(self.key(prefix))).await;
        assert_eq!(shallow("a").await, ["a-1", "a/", "a0"]);
        assert_eq!(shallow("page").await, ["page", "page1", "page2/"]);
        assert_eq!(shallow("nothing/here").await, [""; 0]);
        assert_eq!(shallow("q/").await, [""; 0]);

        let pages = self.pages(Listing::shallow(self.key("q"))).await;
        let (listed, asked) = (&pages[0].objects[0], self.object("q").await);
        assert_eq!((listed.length, &listed.etag), (4, &asked.etag));
        assert_eq!(listed.modified / 1000, asked.modified / 1000);
        assert!((jiff::Timestamp::now().as_millisecond() - listed.modified).abs() < 600_000);

        if !self.store.lists_ranges() {
            let first = self.store.list(Listing::deep(&self.folder), &self.counters).next().await;
            assert_eq!(first.unwrap().unwrap_err().kind, ErrorKind::Invalid);
            return;
        }
        assert_eq!(self.names(Listing::deep(&self.folder)).await, names);
        for (prefix, after) in [("", "a/1"), ("", "b"), ("page", "a"), ("page", "page"), ("", "s")]
        {
            let listing =
                Listing { after: Some(self.key(after)), ..Listing::deep(self.key(prefix)) };
            let wanted = names.iter().filter(|name| name.starts_with(prefix) && **name > after);
            assert_eq!(self.names(listing).await, wanted.copied().collect::<Vec<_>>());
        }
    }

    async fn reading(&self) {
        self.put("digits", "0123456789").await;
        self.put("empty", "").await;
        assert!(self.holds("empty", "").await);
        for (name, range, wanted) in [
            ("digits", 2..5, "234"),
            ("digits", 7..100, "789"),
            ("digits", 9..u64::MAX, "9"),
            ("digits", 4..4, ""),
            ("digits", 10..20, ""),
            ("empty", 0..5, ""),
        ] {
            let get = Get { range: Some(range), etag: self.object(name).await.etag };
            assert_eq!(self.read(name, get).await.unwrap(), wanted);
        }
        let download = self.store.get(&self.key("digits"), Get::default(), &self.counters).await;
        assert_eq!(download.unwrap().bytes(9).await, Ok(None));

        assert_eq!(self.stat("missing").await, None);
        let error = self.read("missing", Get::default()).await.unwrap_err();
        assert_eq!(error.kind, ErrorKind::NotFound);
        assert_eq!(error.path, self.store.root().at(self.key("missing")).to_string());

        let Some(etag) = self.object("digits").await.etag else { return };
        self.put("digits", "other").await;
        for range in [None, Some(7..9)] {
            let stale = self.read("digits", Get { range, etag: Some(etag.clone()) }).await;
            assert_eq!(stale.unwrap_err().kind, ErrorKind::Changed);
        }
    }

    async fn uploading(&self) {
        for length in [0, 100, 17 * MIB] {
            let bytes = noise(1, length);
            let mut upload =
                self.store.upload(&self.key("new/file"), &self.counters).await.unwrap();
            for chunk in bytes.chunks(3 * MIB + 1) {
                upload.write(bytes.slice_ref(chunk)).await.unwrap();
            }
            upload.finish().await.unwrap();
            assert!(self.holds("new/file", &bytes).await, "{length} bytes");
        }
    }

    async fn renaming(&self) {
        let rename = async |from: Piece, if_exists| {
            let outcome =
                self.store.rename(&from, &self.key("new/out"), if_exists, &self.counters).await;
            outcome.map_err(|error| error.kind)
        };
        assert_eq!(rename(self.put("1", "one").await, IfExists::Fail).await, Ok(()));
        assert_eq!(
            rename(self.put("2", "two").await, IfExists::Fail).await,
            Err(ErrorKind::Exists)
        );
        let gone = Piece { key: self.key("gone"), length: 3 };
        assert_eq!(rename(gone, IfExists::Replace).await, Err(ErrorKind::NotFound));
        assert!(self.holds("new/out", "one").await);
        assert_eq!(rename(self.put("3", "three").await, IfExists::Replace).await, Ok(()));
        assert!(self.holds("new/out", "three").await);
        assert_eq!(rename(self.put("4", "").await, IfExists::Replace).await, Ok(()));
        assert!(self.holds("new/out", "").await);
    }

    async fn joining(&self) {
        let (to, scratch) = (self.key("new/out"), self.key("scratch/"));
        let join = async |pieces: &[Piece], if_exists| {
            let outcome = self.store.join(pieces, &to, &scratch, if_exists, &self.counters).await;
            outcome.map_err(|error| error.kind)
        };
        assert_eq!(join(&[], IfExists::Fail).await, Ok(()));
        assert!(self.holds("new/out", "").await);

        // Small pieces around large ones, as a gzip header and trailer are; and more than one compose takes.
        let many: Vec<_> = (0..40).map(|piece| piece * 7 % 11).collect();
        let mut pieces = Vec::new();
        let mut whole = Vec::new();
        for lengths in [&[10, 11 * MIB, 0, 5 * MIB, 8][..], &many] {
            let contents = lengths.iter().enumerate().map(|(seed, length)| noise(seed, *length));
            whole = contents.clone().collect::<Vec<_>>().concat();
            let put = async |(number, bytes)| self.put(&format!("piece-{number}"), bytes).await;
            pieces = stream::iter(contents.enumerate()).map(put).buffered(8).collect().await;
            assert_eq!(join(&pieces, IfExists::Replace).await, Ok(()));
            assert!(self.holds("new/out", &whole).await, "{} pieces", pieces.len());
        }

        assert_eq!(join(&pieces[..3], IfExists::Fail).await, Err(ErrorKind::Exists));
        pieces[2].length += 1;
        assert_eq!(join(&pieces[..3], IfExists::Replace).await, Err(ErrorKind::Changed));
        pieces[2].key = self.key("gone");
        assert_eq!(join(&pieces[..3], IfExists::Replace).await, Err(ErrorKind::NotFound));
        assert!(self.holds("new/out", &whole).await);
    }

    async fn deleting(&self) {
        for name in ["d/1", "d/2", "d/e/3", "d2", "de/4"] {
            self.put(name, "x").await;
        }
        for name in ["d/1", "d/1", "d/e/", "missing/"] {
            self.store.delete(&self.key(name), &self.counters).await.unwrap();
        }
        assert_eq!(self.names_below("").await, ["d/2", "d/e/3", "d2", "de/4"]);
        let not_a_folder = self.store.clear(&self.key("d"), &self.counters).await;
        assert_eq!(not_a_folder.unwrap_err().kind, ErrorKind::Invalid);
        for name in ["d/", "d/"] {
            self.store.clear(&self.key(name), &self.counters).await.unwrap();
        }
        assert_eq!(self.names(Listing::shallow(&self.folder)).await, ["d2", "de/"]);
    }
}
