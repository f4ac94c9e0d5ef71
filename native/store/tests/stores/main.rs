//! Each kind of store, through the public interface. Every address is on loopback.

mod disk;
mod faults;
mod gcs;
mod servers;

use std::sync::Arc;

use bytes::Bytes;
use futures::TryStreamExt;
use trawl_mock::Bucket;
use trawl_store::{Counters, Get, Listing, Location, Page, Result, Settings, Store};

fn run<T>(test: impl Future<Output = T>) -> T {
    trawl_store::runtime().block_on(test)
}

fn open(root: &str, settings: &Settings) -> Arc<dyn Store> {
    trawl_store::open(&Location::parse(root, None).unwrap().root, settings).unwrap()
}

fn anonymous(endpoint: String) -> Settings {
    Settings { endpoint: Some(endpoint), anonymous: true, hadoop: None }
}

fn mock() -> (Bucket, Arc<dyn Store>) {
    let bucket = Bucket::start();
    let store = open("gs://data", &anonymous(bucket.endpoint()));
    (bucket, store)
}

async fn pages(store: &dyn Store, listing: Listing) -> Result<Vec<Page>> {
    store.list(listing, &Counters::default()).try_collect().await
}

async fn keys(store: &dyn Store, listing: Listing) -> Result<Vec<String>> {
    let objects = pages(store, listing).await?.into_iter().flat_map(|page| page.objects);
    Ok(objects.map(|object| object.key).collect())
}

async fn read(store: &dyn Store, key: &str) -> Result<Bytes> {
    let download = store.get(key, Get::default(), &Counters::default()).await?;
    Ok(download.bytes(u64::MAX).await?.unwrap())
}

/// Leaves an upload open, as a killed executor would. Its runtime ends before the first part is
/// sent, so that no request is left to race with the test.
fn leave_upload_open(store: &dyn Store, key: &str) {
    let executor = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    executor.block_on(async {
        let mut upload = store.upload(key, &Counters::default()).await.unwrap();
        upload.write(vec![0; (8 << 20) + 1].into()).await.unwrap();
        std::mem::forget(upload);
    });
}
