//! Keeps secrets out of write options: Spark prints those in its plans, its UI and its event log,
//! and hides only what its redaction patterns match.

use crate::{Error, Result};

/// Refuses an option, which Spark prints, if it holds a secret.
pub(super) fn refuse(name: &str, value: &str) -> Result<()> {
    let lower = name.to_ascii_lowercase();
    let is_address = lower.ends_with("endpoint") || lower.ends_with(".url");
    let is_secret =
        if is_address { value.contains(['@', '?']) } else { names_a_secret(&lower, value) };
    if !is_secret {
        return Ok(());
    }
    let setting = if lower == "endpoint" { "*" } else { name };
    Err(Error::Invalid(format!(
        "the option {name} holds a secret, and Spark prints this write option in its plans and \
         logs; give it in the setting spark.hadoop.{setting} instead"
    )))
}

fn names_a_secret(name: &str, value: &str) -> bool {
    let has = |words: &[&str]| name.split(['.', '-']).any(|word| words.contains(&word));
    // A provider is a class, and an ARN only names a key that AWS keeps.
    has(&["key", "password", "sas", "secret", "token"])
        && !has(&["provider"])
        && !value.starts_with("arn:")
}
