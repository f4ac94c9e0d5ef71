use fastrand::Rng;

use super::*;

fn bytes(file: &File) -> u64 {
    file.range.as_ref().map_or(file.length, |range| range.end - range.start)
}

/// The largest partition's work, against the mean.
fn unevenness(partitions: &[Vec<File>]) -> f64 {
    let work = |files: &Vec<File>| files.iter().map(|file| bytes(file) + FILE_COST).sum::<u64>();
    let total: u64 = partitions.iter().map(work).sum();
    partitions.iter().map(work).max().unwrap() as f64 * partitions.len() as f64 / total as f64
}

fn with_lengths(ordered: bool, lengths: &[u64]) -> Place {
    let place = Place::memory(ordered, 20);
    for (key, &length) in numbered("", lengths.len()).iter().zip(lengths) {
        place.store().put(key, length, 0);
    }
    place
}

#[test]
fn every_key_comes_once_in_exactly_as_many_even_partitions_as_were_asked_for() {
    let (mut jobs, mut judged) = (0, 0);
    for seed in 0..150 {
        let random = &mut Rng::with_seed(seed);
        let alphabets =
            ["0123456789", "0123456789abcdef", "ab", "a-0~ !\u{1}é中😀\u{10FFFF}\u{D7FF}"];
        let (count, alphabet) = (random.usize(1..1500), random.choice(alphabets).unwrap());
        let keys = random_keys(random, count, alphabet);
        let mut place = Place::memory(seed % 4 > 0, random.usize(2..20));
        place.session.cores = random.usize(1..9);
        let skew = random.f64() * 26.0;
        let lengths: Vec<_> =
            keys.iter().map(|_| (skew * random.f64().powi(3)).exp2() as u64).collect();
        keys.iter().zip(&lengths).for_each(|(key, &length)| place.store().put(key, length, 0));

        let (wanted, most) = (random.usize(1..40), 1 << random.u32(18..28));
        let option = match seed % 2 {
            0 => ("numPartitions", wanted.to_string()),
            _ => ("maxPartitionBytes", most.to_string()),
        };
        let planned = place.plan(&[""], &[(option.0, &option.1)]);
        assert_eq!(planned.keys(), keys, "{seed}");
        let partitions = planned.files().unwrap();
        if seed % 2 == 0 {
            assert_eq!(partitions.len(), wanted.min(keys.len()), "{seed}");
        } else {
            assert!(partitions.len() >= place.session.cores.min(keys.len()), "{seed}");
            let fits = |files: &Vec<File>| {
                files.len() == 1 || files.iter().map(bytes).sum::<u64>() <= most
            };
            assert!(partitions.iter().all(fits), "{seed}");
        }
        for (files, partition) in partitions.iter().zip(&planned.partitions) {
            assert!(!files.is_empty(), "{seed}");
            assert_eq!(partition.size(), Some((files.len() as u64, files.iter().map(bytes).sum())));
        }
        // Whole files cannot be evened out once some are much of a partition.
        let works = lengths.iter().map(|length| length + FILE_COST);
        if works.clone().max().unwrap() * 2 * partitions.len() as u64 <= works.sum() {
            assert!(unevenness(&partitions) <= 1.25, "{seed}: {}", unevenness(&partitions));
            judged += 1;
        }
        jobs += planned.jobs;
    }
    assert!(jobs > 50 && judged > 50, "{jobs} jobs, {judged} judged");
}

#[test]
fn large_files_that_lie_together_are_parted_and_a_giant_stands_alone() {
    let lengths = [vec![30 << 20; 4], vec![100 << 10; 400]].concat();
    let partitions = with_lengths(true, &lengths).plan(&[""], &[("numPartitions", "4")]).files();
    assert!(unevenness(&partitions.unwrap()) < 1.1);

    let lengths = [vec![1 << 40], vec![1; 9]].concat();
    let partitions = with_lengths(true, &lengths).plan(&[""], &[("numPartitions", "4")]).files();
    let counts: Vec<_> = partitions.unwrap().iter().map(Vec::len).collect();
    assert!(matches!(counts[..], [1, 2..=4, 2..=4, 2..=4]), "{counts:?}");
}

#[test]
fn slices_of_a_file_of_lines_cover_it_once() {
    for ordered in [true, false] {
        let place = with_lengths(ordered, &[10, 284_000_000, 10]);
        let partitions = place.plan(&[""], &[("rows", "line")]).files().unwrap();
        assert!(partitions.len() >= 3 && unevenness(&partitions) < 1.05);
        assert_eq!(place.plan(&[""], &[]).files().unwrap().concat().len(), 3);
    }
    for seed in 0..40 {
        let random = &mut Rng::with_seed(seed);
        let lengths: Vec<_> =
            (0..random.usize(1..2000)).map(|_| (random.f64().powi(9) * 2e6) as u64).collect();
        let place = with_lengths(seed % 2 == 0, &lengths);
        place.store().put("z.GZ", 1 << 30, 0);
        let most = random.u64(200_000..2_000_000);
        let planned =
            place.plan(&[""], &[("rows", "line"), ("maxPartitionBytes", &most.to_string())]);
        let mut files = planned.files().unwrap().concat();
        files.sort_by_key(|file| {
            (file.location.clone(), file.range.clone().map(|range| range.start))
        });
        assert_eq!(files.pop().unwrap().range, None);
        let by_file: Vec<_> = files.chunk_by(|a, b| a.location == b.location).collect();
        assert_eq!(by_file.len(), lengths.len());
        for (slices, length) in by_file.into_iter().zip(lengths) {
            let end = slices.iter().fold(0, |end, slice| {
                assert!(
                    slice.range.as_ref().map_or(0, |range| range.start) == end
                        && bytes(slice) <= most
                );
                end + bytes(slice)
            });
            assert_eq!(end, length, "{seed}");
        }
    }
}

#[test]
fn a_huge_folder_comes_in_order_and_in_a_few_bytes_a_file() {
    let keys = numbered("d/page-", 70_000);
    let place = Place::memory(false, 5000).with(&keys);
    let planned = place.plan(&["d"], &[]);
    assert_eq!(planned.keys(), keys);
    assert!(serde_json::to_vec(&planned.partitions).unwrap().len() < 20 * keys.len());
}

#[test]
fn executors_list_many_small_folders_and_their_files_are_packed_together() {
    let keys = sorted(
        numbered("d/", 6000).iter().flat_map(|name| [format!("{name}/a"), format!("{name}0")]),
    );
    let planned = Place::memory(false, 500).with(&keys).plan(&["d"], &[]);
    assert_eq!(planned.keys(), keys);
    assert!(
        planned.jobs > 0 && planned.partitions.iter().all(|partition| partition.pieces.len() == 1)
    );
}

#[test]
fn a_limit_lists_little() {
    let keys = numbered("d/", 20_000);
    let place = Place::memory(true, 100).with(&keys);
    let planned = place.query(&["d"], &[], Vec::new(), Some(21)).unwrap();
    assert!((21..=100).contains(&planned.keys().len()) && planned.partitions.len() == 1);
    assert_eq!((planned.jobs, place.store().state().lists), (0, 1));
    assert!(place.query(&["d"], &[], Vec::new(), Some(9000)).unwrap().keys().len() >= 9000);
}

#[test]
fn a_limit_on_lines_can_still_reach_every_file() {
    for seed in 0..20 {
        let keys = random_keys(&mut Rng::with_seed(seed), 3000, "abcdefg");
        let place = Place::memory(seed % 2 == 0, 30).with(&keys);
        let planned = place.query(&[""], &[("rows", "line")], Vec::new(), Some(21)).unwrap();
        assert!(planned.partitions.iter().map(Partition::file_count).sum::<u64>() < 1000);
        assert_eq!(planned.keys(), keys, "{seed}");
    }
}
