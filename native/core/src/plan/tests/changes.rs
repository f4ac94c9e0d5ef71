use fastrand::Rng;

use super::*;

const IGNORE: (&str, &str) = ("ignoreMissingFiles", "true");

/// Keys with times in the order of a shuffle, listed in pages small enough to make ranges.
fn place(random: &mut Rng) -> (Place, Vec<String>) {
    let (place, keys) = (Place::memory(true, 8), numbered("d/", 1500));
    keys.iter().for_each(|key| place.store().put(key, 1, random.i64(0..100)));
    (place, keys)
}

#[test]
fn files_added_since_planning_are_left_out_and_files_written_again_are_kept() {
    for seed in 0..30 {
        let random = &mut Rng::with_seed(seed);
        let (place, keys) = place(random);
        let planned = place.plan(&["d"], &[("numPartitions", &random.usize(1..9).to_string())]);
        let (added, time, written_again) = match seed % 4 {
            0 => (3000, 200, 0),
            1 => (40, 200, 40),
            2 => (40, 99, 5),
            _ => (1, 0, 0),
        };
        for n in 0..added {
            place.store().put(&format!("{}.{n}", random.choice(&keys).unwrap()), 1, time);
        }
        for _ in 0..written_again {
            place.store().put(random.choice(&keys).unwrap(), 2, 300);
        }
        assert_eq!(planned.keys(), keys, "{seed}");
    }
}

#[test]
fn a_folder_that_was_filling_up_during_planning_gives_the_planned_files() {
    let (place, keys) = place(&mut Rng::with_seed(0));
    let planned = place.plan(&["d"], &[]);
    // Some come within the second of their range's newest file, and many more after it.
    for key in &keys {
        let time = place.store().state().objects[key].1;
        (0..3).for_each(|n| place.store().put(&format!("{key}.{n}"), 1, 200));
        if time >= 95 {
            place.store().put(&format!("{key}.early"), 1, time);
        }
    }
    assert_eq!(planned.keys(), keys);
}

#[test]
fn ignoring_missing_files_gives_just_the_planned_ones_that_are_left() {
    let random = &mut Rng::with_seed(0);
    let (place, mut keys) = place(random);
    let planned = place.plan(&["d"], &[IGNORE]);
    for key in &keys {
        place.store().put(key, 1, random.i64(0..200));
        place.store().put(&format!("{key}.new"), 1, random.i64(0..200));
    }
    // In the last keys, which ranges hold. A named file is found missing when it is fetched.
    for gone in keys.extract_if(1400.., |_| random.bool()) {
        place.store().state().objects.remove(&gone);
    }
    assert_eq!(planned.keys(), keys);
    assert_eq!(planned.metrics.missing.get(), 1500 - keys.len() as u64);
}

#[test]
fn a_planned_file_that_is_gone_never_drops_out_silently() {
    let mut noticed = 0;
    for seed in 0..30 {
        let random = &mut Rng::with_seed(seed);
        let (place, keys) = place(random);
        let (strict, lenient) = (place.plan(&["d"], &[]), place.plan(&["d"], &[IGNORE]));
        let gone = random.choice(&keys).unwrap();
        place.store().state().objects.remove(gone);
        if seed % 2 == 0 {
            place.store().put(&format!("{gone}.new"), 1, 200);
        }
        match strict.files() {
            // The partition names it, and the reader finds it missing.
            Ok(_) => assert_eq!(strict.keys(), keys),
            Err(error) => {
                assert!(error.to_string().contains("ignoreMissingFiles=true"), "{error}");
                assert_eq!(lenient.keys(), sorted(keys.iter().filter(|key| *key != gone)));
                assert_eq!(lenient.metrics.missing.get(), 1);
                noticed += 1;
            }
        }
    }
    assert!(noticed > 10, "{noticed}");
}
