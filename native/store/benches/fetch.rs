//! How fast two tasks pull small objects from the mock bucket, which shares this process's cores.
//!
//! Run it with `cargo bench -p trawl-store`. A word after `--` picks the cases that start with it.

use std::sync::Arc;
use std::time::Instant;

use bytes::Bytes;
use futures::{StreamExt, TryStreamExt, stream};
use trawl_mock::{Bucket, Conditions, Shape};
use trawl_store::{Counters, Get, Listing, Location, Result, Settings, Store, runtime};

const OBJECT_SIZE: usize = 175_000;
const OBJECTS: usize = 20_000;
const TASKS: usize = 2;
/// The objects that fit in the default `maxMemory`.
const AHEAD: usize = (256 << 20) / OBJECT_SIZE;
const LISTED: usize = 500_000;

/// Fetches ahead and takes the objects in order, as a reader does.
async fn pull(store: &Arc<dyn Store>, keys: &[String], counters: &Counters) -> Result<usize> {
    let fetch = |key: &String| {
        let (store, key, counters) = (store.clone(), key.clone(), counters.clone());
        let whole =
            async move { store.get(&key, Get::default(), &counters).await?.bytes(u64::MAX).await };
        async { runtime().spawn(whole).await.expect("no panic") }
    };
    let bodies = stream::iter(keys).map(fetch).buffered(AHEAD / TASKS);
    bodies.try_fold(0, async |sum, body| Ok(sum + body.map_or(0, |body| body.len()))).await
}

fn serve(objects: usize) -> Result<(Bucket, Arc<dyn Store>)> {
    let bucket = Bucket::start();
    bucket.make_up("", Shape::Hashes, objects, &[Bytes::from(vec![b'x'; OBJECT_SIZE])]);
    let settings = Settings { endpoint: Some(bucket.endpoint()), anonymous: true, hadoop: None };
    let store = trawl_store::open(&Location::parse("gs://data", None)?.root, &settings)?;
    Ok((bucket, store))
}

fn fetching(name: &str, conditions: Conditions) -> Result<()> {
    let (bucket, store) = serve(OBJECTS)?;
    bucket.set(conditions);
    let (keys, counters, start) = (bucket.keys(), Counters::default(), Instant::now());
    let bytes = std::thread::scope(|scope| {
        let task = |keys| runtime().block_on(pull(&store, keys, &counters));
        let tasks: Vec<_> =
            keys.chunks(OBJECTS / TASKS).map(|keys| scope.spawn(move || task(keys))).collect();
        tasks.into_iter().map(|task| task.join().expect("no panic")).sum::<Result<usize>>()
    })?;
    assert_eq!(bytes, OBJECTS * OBJECT_SIZE);
    let rate = bytes as f64 / 1e9 / start.elapsed().as_secs_f64();
    println!("{name}: {rate:.2} GB/s, {} retries", counters.retries());
    Ok(())
}

fn listing() -> Result<()> {
    let (_bucket, store) = serve(LISTED)?;
    let start = Instant::now();
    let pages = store.list(Listing::deep(""), &Counters::default());
    let keys =
        runtime().block_on(pages.try_fold(0, async |sum, page| Ok(sum + page.objects.len())))?;
    assert_eq!(keys, LISTED);
    println!("listing: {:.0} keys/s", keys as f64 / start.elapsed().as_secs_f64());
    Ok(())
}

fn main() -> Result<()> {
    let word = std::env::args().skip(1).find(|word| !word.starts_with('-')).unwrap_or_default();
    let slow = Conditions { latency_ms: 50, ..Conditions::default() };
    let faulty = Conditions { fail_rate: 0.2, cut_rate: 0.05, ..slow };
    for (name, conditions) in
        [("no latency", Conditions::default()), ("50 ms", slow), ("faults, 50 ms", faulty)]
    {
        if name.starts_with(&word) {
            fetching(name, conditions)?;
        }
    }
    if "listing".starts_with(&word) { listing() } else { Ok(()) }
}
