//! Refuses an overwrite that would delete the query's own input.

use serde::Deserialize;
use trawl_store::Location;
use trawl_write::WriteJob;

use crate::plan::{canonical, is_at_or_below, reads_at_or_below};
use crate::{Error, ReadRequest, Result, Session};

/// What a query reads.
#[derive(Deserialize)]
pub struct Inputs {
    /// Trawl's own reads.
    requests: Vec<ReadRequest>,
    /// The files, folders and globs of other sources, with their schemes and nothing escaped.
    paths: Vec<String>,
}

impl Inputs {
    /// Fails if `job` would replace any of them.
    pub fn protect_from(self, job: &WriteJob) -> Result<()> {
        let refusal = || {
            Err(Error::Invalid(format!(
                "cannot overwrite {}, because the query reads from it. Nothing was deleted; \
                 write to another path",
                job.target()
            )))
        };
        let Self { mut requests, paths } = self;
        let target = canonical(job.target());
        // There may be millions of paths. Most are files, which need no listing to be told apart.
        let mut wider = Vec::new();
        for path in paths {
            // What Trawl cannot parse is not a place that it could write to.
            let Ok(input) = Location::parse(&path, None).map(|input| canonical(&input)) else {
                continue;
            };
            if is_at_or_below(&input, &target) {
                return refusal();
            }
            let is_glob = input.root == target.root && path.contains(['*', '?', '[', '{']);
            // A folder on disk may hold links.
            let may_link =
                target.root.is_disk() && input.local_path().is_some_and(|at| at.is_dir());
            if is_glob || may_link || is_at_or_below(&target, &input) {
                wider.push(path);
            }
        }
        if !wider.is_empty() {
            let session = Session { settings: job.settings().clone(), ..Session::local() };
            requests.push(ReadRequest::new(wider, &[], session, None)?);
        }
        for request in &requests {
            if reads_at_or_below(request, job.target())? {
                return refusal();
            }
        }
        Ok(())
    }
}
