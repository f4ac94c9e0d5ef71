//! Rows to one named file.

use trawl_core::local::{self, Progress};
use trawl_core::options::{Opt, read, write as write_options};
use trawl_core::write::{self, Columns, SaveMode, TaskWriter};
use trawl_core::{Error, Result, Scan, plan};

use crate::args::Pair;

/// The options of the read and of the write. Those of the store go to both.
pub fn divide(options: &[Pair]) -> (Vec<Pair>, Vec<Pair>) {
    fn without<T>(table: &[Opt<T>], options: &[Pair]) -> Vec<Pair> {
        let is_in_table = |name| table.iter().any(|known| known.name.eq_ignore_ascii_case(name));
        options.iter().filter(|(name, _)| !is_in_table(name)).cloned().collect()
    }
    (without(write_options::OPTIONS, options), without(read::OPTIONS, options))
}

pub fn write(scan: Scan, output: &str, options: &[Pair], progress: &Progress) -> Result<()> {
    let options = [&[("singleFile".into(), "true".into())], options].concat();
    let columns = Columns::from_arrow(&scan.schema())?;
    let request = scan.request.clone();
    let mut job = write::job(output, &options, SaveMode::Overwrite, columns, &request.session)?;

    // Ctrl-C must not leave staging behind.
    let interrupted = progress.clone();
    ctrlc::set_handler(move || interrupted.cancel()).map_err(|e| Error::Internal(e.to_string()))?;
    job.begin()?;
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
            emit(writer.finish_or_stop(&mut || progress_seen.is_cancelled())?)
        });
        staged?.collect()
    };
    let staged = stage().inspect_err(|_| drop(job.abort()))?;
    if let Some(warning) = job.commit(staged)? {
        eprintln!("trawl: {warning}");
    }
    Ok(())
}
