//! The byte budget belongs to the process, so its test has a process of its own.

use std::sync::Arc;
use std::time::Duration;

use trawl_core::{Next, ReadRequest, Reader, Scan, Session, plan};
use trawl_mock::{Bucket, Shape};

const FILE: u64 = 100_000;
const BUDGET: u64 = 1 << 20;
const MOMENT: Duration = Duration::from_millis(50);

fn fetched(reader: &Reader) -> u64 {
    reader.handle().metrics().into_iter().find(|(name, _)| *name == "bytesRead").unwrap().1
}

#[test]
fn stalled_readers_stay_within_the_budget_and_block_no_other() {
    let bucket = Bucket::start();
    bucket.make_up("p/", Shape::Counters, 300, &[vec![b'x'; FILE as usize].into()]);
    let options = [
        ("endpoint", bucket.endpoint()),
        ("anonymous", "true".into()),
        ("maxMemory", BUDGET.to_string()),
        ("numPartitions", "6".into()),
    ];
    let options = options.map(|(name, value)| (name.to_string(), value));
    let request = ReadRequest::new(vec!["gs://data/p".into()], &options, Session::local(), None);
    let scan = Arc::new(Scan::new(request.unwrap(), None, Vec::new(), None).unwrap());
    let mut readers = Vec::new();
    for partition in plan::plan(&scan, None, &|| false).unwrap() {
        readers.push(Reader::open(scan.clone(), partition).unwrap());
        std::thread::sleep(MOMENT);
    }

    let mut rows = 0;
    while let Some(mut reader) = readers.pop() {
        loop {
            match reader.next(MOMENT).unwrap() {
                Next::Batch(batch) => rows += batch.num_rows(),
                Next::Pending => {}
                Next::Done => break,
            }
        }
        let held: u64 = readers.iter().map(fetched).sum();
        assert!(held <= BUDGET + FILE * readers.len() as u64, "{held} bytes are held");
    }
    assert_eq!(rows, 300);
}
