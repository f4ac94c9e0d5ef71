//! Steering from another process, by JSON posted to `/_mock/NAME`.

use std::error::Error;
use std::path::PathBuf;

use bytes::Bytes;
use serde::Deserialize;

use crate::call::{Call, Reply, reply};
use crate::made_up::{self, Shape};
use crate::server::State;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct MakeUp {
    prefix: String,
    shape: Shape,
    count: usize,
    /// Local files whose bytes the keys take in turn.
    bodies: Vec<PathBuf>,
}

pub(crate) fn answer(state: &State, call: &Call) -> Reply {
    match carry_out(state, call) {
        Ok(json) => reply(200, &[], json),
        Err(error) => reply(400, &[], error.to_string()),
    }
}

fn carry_out(state: &State, call: &Call) -> Result<String, Box<dyn Error>> {
    match call.key.as_str() {
        "conditions" => state.network().conditions = serde_json::from_slice(&call.body)?,
        "make-up" => {
            let MakeUp { prefix, shape, count, bodies } = serde_json::from_slice(&call.body)?;
            let bodies = bodies.iter().map(|path| std::fs::read(path).map(Bytes::from));
            let bodies = bodies.collect::<Result<Vec<_>, _>>()?;
            state.contents().fill(made_up::keys(&prefix, shape, count), &bodies);
        }
        "keys" => return Ok(serde_json::to_string(&state.contents().keys())?),
        "open-uploads" => return Ok(state.contents().uploads.len().to_string()),
        "take-stats" => {
            return Ok(serde_json::to_string(&std::mem::take(&mut state.network().stats))?);
        }
        other => return Err(format!("no control named {other}").into()),
    }
    Ok("null".into())
}
