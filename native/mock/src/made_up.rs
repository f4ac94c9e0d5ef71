//! Key spaces like those that crawlers leave.

use fastrand::Rng;
use serde::Deserialize;

/// How made-up keys are spelt.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Shape {
    /// `page-00000042.html`
    Counters,
    /// `42.html`
    Numbers,
    /// 32 random hex digits and `.html`
    Hashes,
    /// `www.kodela.com_miru-tesa-42.html`, with Zipf's share of the pages for each site
    Sites,
    /// `2024/07/19/kodela.com/42.html`
    Deep,
}

/// The same `count` keys on every call, in order.
pub(crate) fn keys(prefix: &str, shape: Shape, count: usize) -> Vec<Box<str>> {
    let random = &mut Rng::with_seed(7);
    let sites: Vec<_> = (0..5000).map(|_| site(random)).collect();
    let key = |n: usize| {
        let site = &sites[(sites.len() as f64).powf(random.f64()) as usize - 1];
        match shape {
            Shape::Counters => format!("{prefix}page-{n:08}.html"),
            Shape::Numbers => format!("{prefix}{n}.html"),
            Shape::Hashes => format!("{prefix}{:032x}.html", random.u128(..)),
            Shape::Sites => format!("{prefix}{site}_{}-{}-{n}.html", word(random), word(random)),
            Shape::Deep => {
                let (month, day) = (random.u8(1..=12), random.u8(1..=28));
                format!("{prefix}2024/{month:02}/{day:02}/{site}/{n}.html")
            }
        }
    };
    let mut keys: Vec<_> = (0..count).map(key).map(String::into_boxed_str).collect();
    keys.sort_unstable();
    keys
}

fn site(random: &mut Rng) -> String {
    let host = if random.bool() { "www." } else { "" };
    format!("{host}{}.{}", word(random), ["com", "com", "org", "de"][random.usize(..4)])
}

fn word(random: &mut Rng) -> String {
    let letters = 2 * random.usize(2..=4);
    let mut pick = |from: &[u8]| char::from(from[random.usize(..from.len())]);
    (0..letters).map(|n| pick(if n % 2 == 0 { b"bcdfghklmnprstvz" } else { b"aeiou" })).collect()
}
