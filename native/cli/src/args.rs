//! The command line, and the options that it stands for.

use clap::{Args, Parser};
use serde_json::Value;
use trawl_core::{Error, Result};

pub type Pair = (String, String);

const EXIT_CODES: &str = "\
Exit codes: 0 done; 1 failed; 2 a mistake in the command, or a missing path;
3 done, with bad files (mode=PERMISSIVE); 130 interrupted.";

/// Reads fields of many HTML pages, on disk or in GCS, S3 or Azure, with all cores.
#[derive(Parser)]
#[command(name = "trawl", version, after_help = EXIT_CODES)]
pub enum Command {
    /// Writes a row for each page, as JSON Lines
    Extract(Extract),
    /// Lists the files that `extract` would read
    Ls(List),
}

#[derive(Args)]
pub struct Source {
    /// Files, folders or quoted globs; gs://, s3:// and abfss:// too
    #[arg(required = true, value_name = "PATH")]
    pub paths: Vec<String>,
    /// An option of the data source, such as mode=PERMISSIVE
    #[arg(long = "option", value_name = "KEY=VALUE", value_parser = pair)]
    pub options: Vec<Pair>,
    /// Shows no progress bar and no summary
    #[arg(short, long)]
    pub quiet: bool,
}

#[derive(Args)]
#[command(after_help = EXIT_CODES)]
pub struct Extract {
    #[command(flatten)]
    pub source: Source,
    /// The fields, as a JSON object or the name of a file that holds one
    #[arg(long, value_name = "FILE|JSON", required_unless_present_any = ["field", "options"])]
    fields: Option<String>,
    /// One field, such as title=h1 or 'links=["a::url(href)"]'
    #[arg(long, value_name = "NAME=SELECTOR", value_parser = pair, conflicts_with = "fields")]
    field: Vec<Pair>,
    /// Writes, or replaces, one file; its name gives the format: out.jsonl.gz, out.csv
    #[arg(short, long, value_name = "OUT")]
    pub output: Option<String>,
    /// Prints a value a line, for trying selectors; the default on a terminal
    #[arg(long, conflicts_with = "output")]
    pub pretty: bool,
}

#[derive(Args)]
pub struct List {
    #[command(flatten)]
    pub source: Source,
    /// Puts each file's size and modification time before its path
    #[arg(short, long)]
    pub long: bool,
}

fn pair(text: &str) -> Result<Pair, &'static str> {
    let (name, value) = text.split_once('=').ok_or("it needs an = between a name and a value")?;
    Ok((name.trim().into(), value.into()))
}

impl Extract {
    /// The value of the option `fields`.
    pub fn fields(&self) -> Result<Option<String>> {
        match &self.fields {
            Some(json) if json.trim_start().starts_with(['{', '[']) => Ok(Some(json.clone())),
            Some(file) => read_fields(file).map(Some),
            None if self.field.is_empty() => Ok(None),
            // Joined as text, so that the engine sees a name that is given twice.
            None => {
                let members: Vec<_> = self.field.iter().map(member).collect();
                Ok(Some(format!("{{{}}}", members.join(","))))
            }
        }
    }
}

/// A selector may start with `[`, but never with `["` or `[{`.
fn member((name, spec): &Pair) -> String {
    let is_json = spec.trim_start_matches(['[', ' ']).starts_with(['"', '{']);
    let spec = if is_json { spec.clone() } else { Value::from(spec.as_str()).to_string() };
    format!("{}:{spec}", Value::from(name.as_str()))
}

fn read_fields(file: &str) -> Result<String> {
    let refuse = |cause: String| Error::Invalid(format!("--fields {file}: {cause}"));
    let bytes = std::fs::read(file).map_err(|cause| {
        refuse(format!("{cause}; give a file, a JSON object, or --field NAME=SELECTOR"))
    })?;
    match encoding_rs::UTF_8.decode(&bytes) {
        (text, _, false) => Ok(text.into_owned()),
        _ => Err(refuse("the file is not UTF-8; save it as UTF-8".into())),
    }
}
