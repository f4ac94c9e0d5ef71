//! What a failed attempt means, and how long to keep trying.

use std::fmt::Display;
use std::time::{Duration, Instant};

use http::{HeaderMap, StatusCode};

use super::request::{header, http_date};
use super::xml;
use crate::ErrorKind;

/// Early waits are short, because rows leave in order and one late file holds up its task.
const FIRST_WAIT: Duration = Duration::from_millis(10);
const WAIT_GROWTH: f64 = 1.6;
const LONGEST_WAIT: Duration = Duration::from_secs(15);

/// Why one attempt failed.
#[derive(Debug)]
pub(super) struct Failure {
    pub class: Class,
    pub cause: String,
    /// The store's answer, if it gave one.
    pub status: Option<StatusCode>,
    retry_after: Duration,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Class {
    /// 429 or 503. A bucket takes minutes to scale up.
    Throttled,
    /// A server's error, or a lost connection to a store that has answered before.
    Broken,
    /// Nothing has ever answered here, or the answer is not a store's: likely a wrong address.
    Suspect,
    Final(ErrorKind),
}

impl Class {
    fn patience(self) -> Duration {
        Duration::from_secs(match self {
            Class::Throttled => 600,
            Class::Broken => 120,
            Class::Suspect => 4,
            Class::Final(_) => 0,
        })
    }
}

impl Failure {
    pub fn new(class: Class, cause: impl Display) -> Self {
        Self { class, cause: cause.to_string(), status: None, retry_after: Duration::ZERO }
    }

    /// An answer of 200 that is not what was asked for.
    pub fn incoherent(what: impl Display) -> Self {
        let hint = "check the endpoint, and any proxy on the way";
        Self::new(Class::Suspect, format_args!("the store's answer makes no sense: {what}; {hint}"))
    }

    /// Reads an error response. Only its code and its words are kept: other elements echo the
    /// request, with its token.
    pub fn of_response(status: StatusCode, headers: &HeaderMap, body: &[u8]) -> Self {
        let mut code = header(headers, "x-ms-error-code").unwrap_or("").to_owned();
        let mut words = String::new();
        // The body may be empty or a proxy's page, and then the status must do.
        let _ = xml::walk(body, "Error", |element| {
            match element.name {
                "Code" => code = element.text.to_owned(),
                "Message" | "Details" => words += &format!(" {}", element.text.lines().next()?),
                _ => {}
            }
            Some(())
        });
        let class = classify(status.as_u16(), &code);
        let lead = match class {
            Class::Final(ErrorKind::NotFound) => "there is no such object: ",
            Class::Final(ErrorKind::Exists) => "it already exists: ",
            Class::Final(ErrorKind::Denied) => "access is denied: ",
            _ => "",
        };
        let code = if code.is_empty() { code } else { format!(" ({code})") };
        let cause = format!("{lead}the store answered {status}{code}{words}");
        Self { class, cause, status: Some(status), retry_after: retry_after(headers) }
    }
}

fn classify(status: u16, code: &str) -> Class {
    Class::Final(match (status, code) {
        (429 | 503, _) | (_, "SlowDown") => return Class::Throttled,
        (501 | 505, _) => ErrorKind::Invalid,
        // A copy that fails after it has begun says so in the body of a 200.
        (408 | 500.., _)
        | (200, "InternalError" | "ServiceUnavailable")
        | (_, "RequestTimeout" | "IncompleteBody")
        | (_, "ConditionalRequestConflict" | "OperationAborted") => return Class::Broken,
        (_, "InvalidObjectState" | "BlobArchived" | "BlobBeingRehydrated") => ErrorKind::Unreadable,
        (401 | 403 | 407, _) | (_, "ExpiredToken" | "InvalidToken") => ErrorKind::Denied,
        (_, "NoSuchBucket" | "ContainerNotFound" | "FilesystemNotFound") => ErrorKind::Invalid,
        (404, _) => ErrorKind::NotFound,
        // The only condition that is ever sent is that the object be absent.
        (412, _) | (_, "BlobAlreadyExists" | "PreconditionFailed") => ErrorKind::Exists,
        _ => ErrorKind::Invalid,
    })
}

fn retry_after(headers: &HeaderMap) -> Duration {
    let until = |date| Duration::try_from(jiff::Timestamp::now().duration_until(date)).ok();
    header(headers, "retry-after")
        .and_then(|value| match value.parse() {
            Ok(seconds) => Duration::try_from_secs_f64(seconds).ok(),
            Err(_) => until(http_date(value)?),
        })
        .unwrap_or_default()
}

/// The failures of one request so far.
#[derive(Default)]
pub(super) struct Backoff {
    pub failures: u32,
    /// When the current run of failures of one class began.
    run: Option<(Class, Instant)>,
    first: Option<Instant>,
}

impl Backoff {
    /// How long to wait before the next attempt, or `None` to give up.
    pub fn next_wait(&mut self, failure: &Failure, now: Instant) -> Option<Duration> {
        // One reset connection in the third minute of throttling must not end the wait.
        self.run.take_if(|(class, _)| *class != failure.class);
        let (class, began) = *self.run.get_or_insert((failure.class, now));
        let spent = now - *self.first.get_or_insert(now);
        let longest = FIRST_WAIT.as_secs_f64() * WAIT_GROWTH.powf(self.failures.into());
        let jittered = longest.min(LONGEST_WAIT.as_secs_f64()) * (0.5 + fastrand::f64() / 2.0);
        let wait = Duration::from_secs_f64(jittered).saturating_add(failure.retry_after);
        self.failures += 1;
        let in_time = now - began < class.patience()
            && spent.saturating_add(wait) < Class::Throttled.patience();
        in_time.then_some(wait)
    }

    /// What to add to the cause of the last failure.
    pub fn account(&self, failure: &Failure) -> String {
        let seconds = self.first.map_or(0, |first| first.elapsed().as_secs());
        let asked = match failure.retry_after.as_secs() {
            0 => String::new(),
            wait => format!("; it asks for a wait of {wait} s"),
        };
        format!(" (attempts: {}, over {seconds} s{asked})", self.failures)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn answered(status: u16, retry_after: &str) -> Failure {
        let headers =
            HeaderMap::from_iter([(http::header::RETRY_AFTER, retry_after.parse().unwrap())]);
        Failure::of_response(StatusCode::from_u16(status).unwrap(), &headers, b"")
    }

    /// Seconds until giving up, on a simulated clock.
    fn persistence(failure: impl Fn(u32) -> Failure) -> u64 {
        let (mut backoff, start) = (Backoff::default(), Instant::now());
        let mut now = start;
        while let Some(wait) = backoff.next_wait(&failure(backoff.failures), now) {
            now += wait;
        }
        (now - start).as_secs()
    }

    #[test]
    fn patience_depends_on_the_failure() {
        assert!((580..600).contains(&persistence(|_| answered(429, ""))));
        assert!((580..600).contains(&persistence(|n| answered([503, 500][n as usize % 2], ""))));
        assert!((120..140).contains(&persistence(|_| answered(500, ""))));
        assert!((4..8).contains(&persistence(|_| Failure::incoherent("HTML"))));
        assert_eq!(persistence(|_| answered(403, "")), 0);
        assert_eq!(persistence(|_| answered(503, "86400")), 0);
    }

    #[test]
    fn retry_after_is_seconds_or_a_date() {
        let soon = jiff::Timestamp::now() + Duration::from_secs(31);
        for value in ["30", &soon.strftime("%a, %d %b %Y %T GMT").to_string()] {
            let wait = Backoff::default().next_wait(&answered(429, value), Instant::now()).unwrap();
            assert!((29..=31).contains(&wait.as_secs()), "{value}: {wait:?}");
        }
    }

    #[test]
    fn an_error_keeps_its_code_and_message_only() {
        let body = b"<Error><Code>InvalidToken</Code><Message>Bad.</Message><Token-0>hunter2</Token-0></Error>";
        let failure = Failure::of_response(StatusCode::BAD_REQUEST, &HeaderMap::new(), body);
        assert_eq!(failure.class, Class::Final(ErrorKind::Denied));
        assert!(
            failure.cause.ends_with("400 Bad Request (InvalidToken) Bad."),
            "{}",
            failure.cause
        );
    }
}
