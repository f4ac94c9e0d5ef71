use trawl_mock::Shape;

use super::*;

fn made_up(shape: Shape, count: usize) -> Place {
    let bucket = Bucket::start();
    bucket.make_up("crawl/", shape, count, &["x".into()]);
    Place::memory(true, 1000).with(&bucket.keys())
}

const SHAPES: [Shape; 5] =
    [Shape::Counters, Shape::Numbers, Shape::Hashes, Shape::Sites, Shape::Deep];

#[test]
fn many_pages_take_few_round_trips_few_requests_and_a_small_plan() {
    for shape in SHAPES {
        let place = made_up(shape, 120_000);
        let scan =
            Scan::new(place.request(&["crawl"], &[]).unwrap(), None, Vec::new(), None).unwrap();
        let partitions = plan(&scan, None, &|| false).unwrap();
        let rounds = place.store().state().rounds;
        assert!(rounds <= 24, "{shape:?}: {rounds} rounds");

        let planned = Planned {
            scan: scan.into(),
            partitions,
            jobs: 0,
            base: String::new(),
            metrics: Arc::default(),
        };
        assert_eq!(planned.files().unwrap().iter().map(Vec::len).sum::<usize>(), 120_000);
        let lists = place.store().state().lists;
        assert!(lists <= 3 * 120 + planned.partitions.len(), "{shape:?}: {lists} requests");
        let is_named = |piece: &&Piece| matches!(piece.files, piece::Files::Names(_));
        let named =
            planned.partitions.iter().flat_map(|partition| &partition.pieces).filter(is_named);
        assert!(named.map(|piece| piece.load.files).sum::<u64>() <= OPENING_REQUESTS * 1000);
    }
}

#[test]
fn ten_pages_need_no_job_and_are_no_slower_than_serial() {
    for shape in SHAPES {
        let place = made_up(shape, 10_000);
        check(&place.request(&["crawl/*"], &[]).unwrap(), &|| false).unwrap();
        let planned = place.plan(&["crawl/*"], &[]);
        assert_eq!((planned.keys().len(), planned.jobs), (10_000, 0));
        let state = place.store().state();
        assert!(
            state.rounds <= 9 && state.lists <= 30,
            "{shape:?}: {} {}",
            state.rounds,
            state.lists
        );
    }
}
