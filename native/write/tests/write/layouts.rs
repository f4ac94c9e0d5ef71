//! What a write that succeeds leaves.

use std::num::NonZeroU64;
use std::sync::atomic::Ordering::SeqCst;

use trawl_store::Location;
use trawl_write::SaveMode::{Append, ErrorIfExists, Ignore, Overwrite};
use trawl_write::{Compression, Format, Layout, Output};

use crate::place::{Ground, Place, decompress, folder, keyed, lines, stage, stage_all};

const COMPRESSIONS: [Compression; 3] = [Compression::None, Compression::GZIP, Compression::ZSTD];
const CSV: Format = Format::Csv { header: true, escape_formulas: true };

#[test]
fn a_single_file_has_its_pieces_in_order_under_one_header() {
    let mut random = fastrand::Rng::with_seed(7);
    // More pieces than one compose takes: empty ones, small ones, and some of several runs.
    let partitions: Vec<Vec<String>> = (0..60)
        .map(|n| {
            let rows = if n % 29 == 1 { 4000 } else { random.usize(..4) };
            (0..rows).map(|_| format!("{n}:{:x}", random.u128(..)).repeat(4)).collect()
        })
        .collect();
    let expected: String = partitions.iter().flatten().map(|row| format!("{row}\r\n")).collect();
    for place in Place::all() {
        for compression in COMPRESSIONS {
            let output = place.output("d/one", Layout::SingleFile, Overwrite);
            let job = place.begin(Output { format: CSV, compression, ..output });
            let outputs = partitions.iter().enumerate().rev().map(|(n, rows)| {
                stage(&job, n, 0, &rows.iter().map(String::as_str).collect::<Vec<_>>()).unwrap()
            });
            job.commit(outputs.collect()).unwrap();
            let files = place.files();
            assert_eq!(files.keys().collect::<Vec<_>>(), ["d/one"]);
            assert!(decompress(&files["d/one"], compression) == format!("value\r\n{expected}"));
        }
    }
}

#[test]
fn no_rows_make_a_file_that_can_be_read() {
    for place in Place::all() {
        for compression in COMPRESSIONS {
            for (format, text) in [(CSV, "value\r\n"), (Format::Json { keep_nulls: false }, "")] {
                for (name, layout) in [("one", Layout::SingleFile), ("parts", folder())] {
                    let output = place.output(name, layout, Overwrite);
                    place.write(Output { format, compression, ..output }, &[&[], &[]]);
                }
                let mut files = place.files();
                files.remove("parts/_SUCCESS").unwrap();
                let texts: Vec<_> =
                    files.values().map(|bytes| decompress(bytes, compression)).collect();
                assert_eq!(texts, [text, text]);
            }
        }
    }
}

#[test]
fn each_part_is_whole_and_no_longer_than_asked() {
    let place = Place::disk();
    let max_records_per_file = NonZeroU64::new(2);
    let layout = Layout::Folder {
        partition_by: vec!["KEY".into()],
        max_records_per_file,
        dynamic_overwrite: false,
    };
    let output = Output {
        format: CSV,
        compression: Compression::GZIP,
        ..place.output("out", layout, Append)
    };
    place.write(output, &[&["a1", "a2", "a3", "/4"], &[], &[""]]);
    let mut files = place.files();
    files.remove("out/_SUCCESS").unwrap();
    let found: Vec<_> = files
        .iter()
        .map(|(name, bytes)| {
            let [start, task, _id, end] = name.split('-').collect::<Vec<_>>()[..] else {
                panic!("{name}")
            };
            format!(
                "{start}-{task}-ID-{end} {}",
                decompress(bytes, Compression::GZIP).replace("\r\n", ";")
            )
        })
        .collect();
    let expected = [
        "out/key=%2F/part-00000-ID-c002.csv.gz value;/4;",
        "out/key=__HIVE_DEFAULT_PARTITION__/part-00002-ID-c000.csv.gz value;\"\";",
        "out/key=a/part-00000-ID-c000.csv.gz value;a1;a2;",
        "out/key=a/part-00000-ID-c001.csv.gz value;a3;",
    ];
    assert_eq!(found, expected);
}

#[test]
fn save_modes_decide_what_happens_to_old_output() {
    for place in Place::all() {
        let refusal = |name, layout, mode| {
            let begun = place.job(place.output(name, layout, mode)).and_then(|mut job| job.begin());
            begun.unwrap_err().to_string()
        };
        for (name, layout) in [("out", folder()), ("out.txt", Layout::SingleFile)] {
            place.write(place.output(name, layout.clone(), Ignore), &[&["old"]]);
            assert!(refusal(name, layout.clone(), ErrorIfExists).contains("already exists"));
            assert!(!place.job(place.output(name, layout, Ignore)).unwrap().begin().unwrap());
        }
        assert!(refusal("out", Layout::SingleFile, Overwrite).contains("as a folder"));
        assert!(refusal("out.txt", folder(), Overwrite).contains("as a file"));
        assert!(refusal("out.txt", Layout::SingleFile, Append).contains("cannot append"));
        place.write(place.output("out/", folder(), Append), &[&["more"]]);
        assert_eq!(lines(&place.files()), ["old", "old", "more"]);
        place.write(place.output("out", folder(), Overwrite), &[&["new"]]);
        assert_eq!(lines(&place.files()), ["old", "new"]);
    }
}

#[test]
fn a_dynamic_overwrite_replaces_only_the_folders_that_it_writes_to() {
    for place in Place::all() {
        place.write(place.output("out", keyed(false), Append), &[&["a old", "b old"], &["b old"]]);
        place.write(place.output("out", keyed(true), Overwrite), &[&["b new", "c new"]]);
        place.write(place.output("out", keyed(true), Overwrite), &[&[]]);
        assert_eq!(lines(&place.files()), ["a old", "b new", "c new"]);
        place.write(place.output("out", keyed(false), Overwrite), &[&["c last"]]);
        assert_eq!(lines(&place.files()), ["c last"]);
        assert_eq!(place.files().len(), 2);
    }
}

#[test]
fn a_folder_whose_name_changes_only_in_case_is_replaced() {
    let caseless = Place::disk();
    caseless.plan.ignores_case.store(true, SeqCst);
    for place in Place::all().into_iter().chain([caseless]) {
        place.write(place.output("out", keyed(false), Overwrite), &[&["a old", "b old"]]);
        place.write(place.output("out", keyed(false), Overwrite), &[&["A new"]]);
        assert_eq!(lines(&place.files()), ["A new"]);
    }
}

#[test]
fn an_overwrite_puts_no_parts_behind_a_link_to_a_folder_that_it_deletes() {
    let place = Place::disk();
    let Ground::Disk(dir) = &place.ground else { unreachable!() };
    place.write(place.output("out", keyed(false), Overwrite), &[&["a old"]]);
    std::os::unix::fs::symlink("key=a", dir.path().join("out/key=b")).unwrap();
    let before = place.files();
    let job = place.begin(place.output("out", keyed(false), Overwrite));
    let refusal = job.commit(stage_all(&job, &[&["b new"]])).unwrap_err().to_string();
    assert!(refusal.contains("key=b") && refusal.contains("symbolic link"), "{refusal}");
    assert_eq!(place.files(), before);
}

#[test]
fn two_attempts_that_both_finish_give_their_rows_once() {
    for layout in [folder(), Layout::SingleFile] {
        for place in Place::all() {
            let job = place.begin(place.output("out", layout.clone(), ErrorIfExists));
            let mut outputs = stage_all(&job, &[&["a"], &["b"]]);
            outputs.push(stage(&job, 0, 1, &["a"]).unwrap());
            stage(&job, 1, 1, &["b"]).unwrap();
            assert!(place.visible().is_empty());
            job.commit(outputs).unwrap();
            let committed = place.files();
            assert_eq!(lines(&committed), ["a", "b"]);

            let late = stage(&job, 1, 2, &["b"]).unwrap_err();
            assert!(late.to_string().contains("the job has ended"), "{late}");
            assert_eq!(place.files(), committed);
        }
    }
}

#[test]
fn of_two_jobs_that_may_not_overwrite_the_first_to_commit_wins() {
    for layout in [folder(), Layout::SingleFile] {
        for place in Place::all() {
            let jobs = [ErrorIfExists, ErrorIfExists, Ignore]
                .map(|mode| place.begin(place.output("out", layout.clone(), mode)));
            let committed = jobs
                .iter()
                .zip(["a", "b", "c"])
                .map(|(job, row)| job.commit(stage_all(job, &[&[row]])).is_ok());
            assert_eq!(committed.collect::<Vec<_>>(), [true, false, true]);
            assert_eq!(lines(&place.files()), ["a"]);
        }
    }
}

#[test]
fn links_are_written_through_and_never_deleted_through() {
    let (place, dir) = (Place::disk(), tempfile::TempDir::new().unwrap());
    let path = |name| dir.path().join(name);
    let overwrite = |name, layout| {
        let target = Location::from_local(&path(name)).unwrap();
        place.write(Output { target, ..place.output("", layout, Overwrite) }, &[&["new"]]);
    };
    for name in ["kept", "out"] {
        std::fs::create_dir(path(name)).unwrap();
    }
    for name in ["kept/file", "kept/.file.crc"] {
        std::fs::write(path(name), "old").unwrap();
    }
    std::os::unix::fs::symlink(path("kept"), path("out/link")).unwrap();
    std::os::unix::fs::symlink(path("kept/file"), path("latest")).unwrap();

    overwrite("out", folder());
    assert!(!path("out/link").is_symlink());
    assert_eq!(std::fs::read(path("kept/file")).unwrap(), b"old");
    overwrite("latest", Layout::SingleFile);
    assert_eq!(std::fs::read(path("kept/file")).unwrap(), b"new\n");
    assert!(!path("kept/.file.crc").exists(), "Hadoop's checksums are of the old bytes");
}
