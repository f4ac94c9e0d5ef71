//! Keeps secrets out of write options: Spark prints those in its plans, its UI and its event log,
//! and hides only what its redaction patterns match.

use crate::{Error, Result};

/// Refuses an option, which Spark prints, if it holds a secret.
pub(super) fn refuse(name: &str, value: &str) -> Result<()> {
    let lower = name.to_ascii_lowercase();
    let kind = without_place(&lower);
    let is_address = kind.ends_with("endpoint") || kind.ends_with("url");
    let is_secret =
        if is_address { value.contains(['@', '?', '=']) } else { names_a_secret(kind, value) };
    if !is_secret {
        return Ok(());
    }
    let setting = if lower == "endpoint" { "*" } else { name };
    Err(Error::Invalid(format!(
        "the option {name} holds a secret, and Spark prints this write option in its plans and \
         logs; give it in the setting spark.hadoop.{setting} instead"
    )))
}

/// What a setting is, less the bucket or account that it is for, whose name may hold any word.
fn without_place(name: &str) -> &str {
    if name.starts_with("fs.s3a.bucket.") {
        // A bucket's name may hold dots too, and each of S3A's secrets is known by its last part.
        return name.rsplit('.').next().unwrap_or(name);
    }
    let host = [".dfs.core.", ".blob.core."].into_iter().find_map(|host| name.rsplit_once(host));
    host.and_then(|(before, _)| before.rsplit_once('.')).map_or(name, |(kind, _account)| kind)
}

fn names_a_secret(name: &str, value: &str) -> bool {
    let is_telling = |word| ["key", "password", "sas", "secret", "token"].contains(&word);
    // A provider is a class, and an ARN only names a key that AWS keeps.
    name.split(['.', '-']).any(is_telling)
        && !["key.provider", "token.provider"].iter().any(|class| name.contains(class))
        && !value.starts_with("arn:")
}
