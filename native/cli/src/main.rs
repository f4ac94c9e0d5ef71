//! The `trawl` program: the engine on one machine, with no JVM.

mod args;
mod file;
mod print;
mod report;

use std::io::{IsTerminal, stdout};
use std::process::ExitCode;

use arrow_schema::Schema;
use clap::Parser;
use trawl_core::local::Progress;
use trawl_core::{Error, ReadRequest, Result, Scan, Session, options};

use args::{Command, Extract, List, Pair, Source};
use report::Report;

const INTERRUPTED: u8 = 130;

fn main() -> ExitCode {
    let mut command = Command::parse();
    if let Command::Extract(Extract { output, .. }) = &mut command {
        output.take_if(|name| name == "-");
    }
    let (Command::Extract(Extract { source, .. }) | Command::Ls(List { source, .. })) = &command;
    let progress = Progress::default();
    // A bar would be drawn over the rows.
    let prints = !matches!(command, Command::Extract(Extract { output: Some(_), .. }));
    let report = Report::start(&progress, !(source.quiet || prints && stdout().is_terminal()));
    let outcome = match &command {
        Command::Extract(arguments) => extract(arguments, &progress),
        Command::Ls(arguments) => list(arguments, &progress),
    };
    let summary = report.finish();
    if let Err(error) = outcome {
        report::say(&format!("trawl: {error}"));
        return ExitCode::from(match error {
            Error::Cancelled => INTERRUPTED,
            _ if error.is_usage() => 2,
            _ => 1,
        });
    }
    if !source.quiet {
        report::say(&summary);
    }
    ExitCode::from(if progress.total("filesBad") > 0 { 3 } else { 0 })
}

fn extract(arguments: &Extract, progress: &Progress) -> Result<()> {
    let Source { paths, options, .. } = &arguments.source;
    let [mut reading, writing] = options::divide(options)?;
    reading.extend(arguments.fields()?.map(|json| ("fields".into(), json)));
    let scan = Scan::new(request(paths, &reading)?, None, Vec::new(), None)?;
    match (&arguments.output, writing.iter().find(|pair| !reading.contains(pair))) {
        (Some(output), _) => file::write(scan, output, &writing, progress),
        (None, Some((name, _))) => {
            Err(Error::Invalid(format!("the option {name} is for writing a file; add -o OUT")))
        }
        _ if arguments.pretty || stdout().is_terminal() => print::values(scan, progress),
        _ => print::json_lines(scan, progress),
    }
}

fn list(arguments: &List, progress: &Progress) -> Result<()> {
    let request = request(&arguments.source.paths, &arguments.source.options)?;
    let offered = Schema::try_merge([request.schema(), request.metadata_columns()]);
    let columns = offered.and_then(|offered| {
        let field = |name| offered.field_with_name(name).cloned();
        print::LISTED.into_iter().map(field).collect::<Result<Vec<_>, _>>()
    });
    let columns = Schema::new(columns.map_err(|error| Error::Internal(error.to_string()))?);
    let scan = Scan::new(request, Some(&columns), Vec::new(), None)?;
    if scan.fetches() {
        return Err(Error::Invalid(
            "ls lists files, so it takes no option about their rows".into(),
        ));
    }
    print::listing(scan, arguments.long, progress)
}

fn request(paths: &[String], options: &[Pair]) -> Result<ReadRequest> {
    ReadRequest::new(paths.to_vec(), options, Session::local(), None)
}
