//! Rows to one named file.

use std::{mem, process};

use trawl_core::local::{self, Progress};
use trawl_core::write::{self, Columns, SaveMode, TaskWriter, WriteError};
use trawl_core::{Error, Result, Scan, plan};

use crate::args::Pair;
use crate::{INTERRUPTED, report};

/// `-o` always replaces, and replacing a folder would delete all that is in it.
const FOLDER_OPTIONS: [&str; 3] = ["singleFile", "maxRecordsPerFile", "partitionOverwriteMode"];

pub fn write(scan: Scan, output: &str, options: &[Pair], progress: &Progress) -> Result<()> {
    let refuse = |mend: String| Error::Invalid(format!("-o always writes one file: {mend}"));
    let is_for_folders = |name| FOLDER_OPTIONS.iter().any(|known| known.eq_ignore_ascii_case(name));
    if let Some((name, _)) = options.iter().find(|(name, _)| is_for_folders(name)) {
        return Err(refuse(format!("leave out the option {name}")));
    }
    let options = [&[("singleFile".into(), "true".into())], options].concat();
    let columns = Columns::from_arrow(&scan.schema())?;
    let request = scan.request.clone();
    let mut job = write::job(output, &options, SaveMode::Overwrite, columns, &request.session)?;

    cancel_on_signal(progress.clone())?;
    job.begin().map_err(|error| match error {
        WriteError::FolderInTheWay(path) => {
            refuse(format!("{path} is a folder; name a file, such as {path}/pages.jsonl"))
        }
        other => other.into(),
    })?;
    let stage = || {
        if job.replaces() && plan::reads_at_or_below(&request, job.target())? {
            let mend = "is among the files to read; write it elsewhere";
            return Err(Error::Invalid(format!("{} {mend}", job.target())));
        }
        let (job, progress_seen) = (job.clone(), progress.clone());
        let staged = local::run(scan, progress, move |partition, batches, emit| {
            let mut writer = TaskWriter::new(&job, partition, 0)?;
            for batch in batches {
                writer.write_batch(&batch?)?;
            }
            emit(writer.finish(&mut || progress_seen.is_cancelled())?)
        });
        staged?.collect()
    };
    let staged = stage().inspect_err(|_| drop(job.abort()))?;
    if let Some(warning) = job.commit(staged)? {
        report::say(&format!("trawl: {warning}"));
    }
    Ok(())
}

/// Ctrl-C must not leave staging behind. Clearing it waits for the store, so a second one exits.
fn cancel_on_signal(progress: Progress) -> Result<()> {
    let mut is_stopping = false;
    let stop = move || {
        if mem::replace(&mut is_stopping, true) {
            process::exit(INTERRUPTED.into());
        }
        progress.cancel();
        report::say("trawl: stopping; interrupt again to exit without cleaning up");
    };
    ctrlc::set_handler(stop).map_err(|error| Error::Internal(error.to_string()))
}
