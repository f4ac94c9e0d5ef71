//! What a write that fails leaves.

use std::sync::atomic::Ordering::SeqCst;
use std::time::Duration;

use trawl_mock::Fault;
use trawl_write::SaveMode::{ErrorIfExists, Overwrite};
use trawl_write::{Error, Layout, Output, TaskWriter};

use crate::place::{Ground, Place, batch, folder, keyed, lines, stage, stage_all};

const OLD: [&str; 3] = ["a old", "b old", "c old"];
const NEW: [&str; 3] = ["b new", "c new", "d new"];

/// Overwrites `OLD` with `NEW` over and over. Each time, calls fail from one further into the
/// commit: `span` of them, so that all the rest stands for a driver that is killed.
fn fail_each_call(place: &Place, layout: &Layout, span: usize) {
    let output = || place.output("out", layout.clone(), Overwrite);
    let whole: Vec<_> = match layout {
        Layout::Folder { dynamic_overwrite: true, .. } => [&OLD[..1], &NEW].concat(),
        _ => NEW.to_vec(),
    };
    let mut messages = Vec::new();
    for first in 0.. {
        let reset = if *layout == keyed(true) { keyed(false) } else { layout.clone() };
        place.write(Output { layout: reset, ..output() }, &[&OLD[..1], &OLD[1..]]);
        let before = place.files();
        let job = place.begin(output());
        let outputs = stage_all(&job, &[&NEW[..1], &NEW[1..]]);
        assert_eq!(place.visible(), before);

        place.plan.fail(first..first + span);
        let outcome = job.commit(outputs);
        let was_hit = place.plan.calls() > first;
        place.plan.fail(0..0);

        let after = place.visible();
        let found = lines(&after);
        let holds = |rows: &[&str]| rows.iter().all(|row| found.contains(row));
        let context =
            format!("call {first} of {output:?}: {outcome:?} left {found:?}", output = output());
        assert!(holds(&OLD) || holds(&NEW), "{context}");
        if after.contains_key("out/_SUCCESS") || *layout == Layout::SingleFile {
            assert!(found == OLD || found == whole, "{context}");
        }
        match &outcome {
            Ok(_) => assert!(
                found == whole
                    && (*layout == Layout::SingleFile || after.contains_key("out/_SUCCESS")),
                "{context}"
            ),
            Err(Error::Commit { left, .. }) => {
                assert!(holds(if left.starts_with("the old") { &OLD } else { &NEW }), "{context}");
                assert!(!left.contains("as it was") || after == before, "{context}");
                messages.push(*left);
            }
            Err(_) => assert_eq!(after, before, "{context}"),
        }
        // Unless the clearing itself failed, it has been done.
        if span > 1 || matches!(outcome, Ok(Some(_))) {
            job.abort().unwrap();
        }
        assert!(!place.files().keys().any(|name| name.contains(".trawl-")), "{context}");
        if !was_hit {
            assert!(first > 2 && matches!(outcome, Ok(None)), "{context}");
            break;
        }
    }
    messages.sort_unstable();
    messages.dedup();
    assert_eq!(messages.len(), if *layout == Layout::SingleFile { 0 } else { 4 }, "{messages:?}");
}

#[test]
fn a_failure_at_any_step_of_the_commit_keeps_the_old_output_or_the_new() {
    for layout in [Layout::SingleFile, folder(), keyed(false), keyed(true)] {
        Place::all().iter().for_each(|place| fail_each_call(place, &layout, 1));
    }
}

#[test]
fn so_does_a_driver_that_is_killed_at_any_step() {
    for layout in [Layout::SingleFile, folder(), keyed(false), keyed(true)] {
        Place::all().iter().for_each(|place| fail_each_call(place, &layout, 1_000_000));
    }
}

#[test]
fn an_old_file_that_was_moved_aside_is_not_cleared_with_the_staging() {
    for comes_meanwhile in [false, true] {
        let place = Place::disk();
        let output = || place.output("out", Layout::SingleFile, Overwrite);
        let early = comes_meanwhile.then(|| place.begin(output()));
        place.write(output(), &[&["old"]]);
        let job = early.unwrap_or_else(|| place.begin(output()));
        let outputs = stage_all(&job, &[&["new"]]);
        place.plan.strands_old_file.store(true, SeqCst);
        let error = job.commit(outputs).unwrap_err().to_string();
        assert!(error.contains("/join/ holds the old one"), "{error}");
        assert_eq!(lines(&place.files()), ["new", "old", "cut"]);
    }
}

#[test]
fn a_job_that_fails_leaves_nothing_new() {
    for layout in [Layout::SingleFile, folder()] {
        for place in Place::all() {
            for mode in [ErrorIfExists, Overwrite] {
                let before = place.files();
                let job = place.begin(place.output("out", layout.clone(), mode));
                stage(&job, 0, 0, &["good"]).unwrap();
                let error = stage(&job, 1, 0, &["good", "two\nlines"]).unwrap_err();
                assert!(error.to_string().contains("outputFormat=json"), "{error}");
                job.abort().unwrap();
                assert_eq!(place.files(), before);
                place.write(place.output("out", layout.clone(), mode), &[&OLD]);
            }
        }
    }
}

#[test]
fn what_a_killed_driver_staged_does_not_count_as_output() {
    for place in Place::all() {
        let killed = place.begin(place.output("out", folder(), ErrorIfExists));
        stage_all(&killed, &[&OLD]);
        place.write(place.output("out", folder(), ErrorIfExists), &[&NEW]);
        assert_eq!(lines(&place.visible()), NEW);
        place.write(place.output("out", folder(), Overwrite), &[&NEW]);
        assert_eq!(lines(&place.files()), NEW);
    }
}

#[test]
fn a_failed_upload_fails_its_task_and_is_cleared() {
    let large = "x".repeat(1 << 20);
    for place in Place::all() {
        let job = place.begin(place.output("out", folder(), ErrorIfExists));
        // On a bucket, the failure comes with a multipart upload open.
        let call = usize::from(matches!(place.ground, Ground::Bucket(_)));
        place.plan.fail(call..call + 1);
        let mut writer = TaskWriter::new(&job, 0, 0).unwrap();
        let written = writer
            .write_batch(&batch(&[&*large; 40], false))
            .and_then(|()| writer.finish(&mut || false));
        assert!(matches!(written, Err(Error::Store(_))), "{written:?}");
        job.abort().unwrap();
        assert_eq!(place.files().len(), 0);
    }
}

#[test]
fn a_task_that_waits_for_the_store_can_be_stopped() {
    let place = Place::bucket();
    let job = place.begin(place.output("out", folder(), ErrorIfExists));
    let Ground::Bucket(bucket) = &place.ground else { unreachable!() };
    bucket.intercept(|_| Some(Fault::Delay(Duration::from_secs(3600))));
    let mut writer = TaskWriter::new(&job, 0, 0).unwrap();
    writer.write_batch(&batch(&NEW, false)).unwrap();
    let mut asked = 0..3;
    let stopped = writer.finish(&mut || asked.next().is_none());
    assert!(matches!(stopped, Err(Error::Cancelled)), "{stopped:?}");
}
