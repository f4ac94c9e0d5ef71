//! The speed of each stage on one core: `cargo bench -p trawl-html --bench stages -- [FOLDER]`.

use std::hint::black_box;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use trawl_html::{Hints, Matches, Parser, Selector, SelectorSet, Want, decode};

/// The reference job's selectors, and the attribute that each takes in place of the text.
const FIELDS: [(&str, Want, Option<&str>); 5] = [
    ("title", Want::First, None),
    ("meta[name=description]", Want::First, Some("content")),
    ("h1, h2", Want::All, None),
    ("a[href]", Want::All, Some("href")),
    ("p", Want::All, None),
];
const STAGES: [&str; 4] = ["decoding", "parsing", "matching", "values"];
const ROUNDS: usize = 10;

fn main() -> std::io::Result<()> {
    let folder = std::env::args().skip(1).find(|argument| !argument.starts_with('-'));
    let shared = || Some(trawl_mock::test_data("web-pages")?.join("pages"));
    let Some(folder) = folder.map(PathBuf::from).or_else(shared) else { return Ok(()) };
    let pages = std::fs::read_dir(folder)?.map(|entry| std::fs::read(entry?.path()));
    let pages = pages.collect::<Result<Vec<_>, _>>()?;

    let set = SelectorSet::new(FIELDS.map(|(css, want, _)| (Selector::parse(css).unwrap(), want)));
    let (mut parser, mut matches, mut out) = (Parser::new(), Matches::default(), String::new());
    let rounds = (0..ROUNDS).map(|_| {
        let mut spent = [Duration::ZERO; STAGES.len()];
        for page in &pages {
            let mut last = Instant::now();
            let mut end = |stage: usize| {
                let now = Instant::now();
                spent[stage] += now - std::mem::replace(&mut last, now);
            };
            let (text, _) = decode(page, &Hints::default());
            end(0);
            let document = parser.parse(&text).unwrap();
            end(1);
            set.select(&document, None, &mut matches);
            end(2);
            out.clear();
            for (index, (_, _, attribute)) in FIELDS.into_iter().enumerate() {
                for &node in matches.of(index) {
                    match attribute {
                        Some(name) => out.extend(document.attr(node, name)),
                        None => document.write_text(node, &mut out),
                    }
                }
            }
            black_box(&out);
            end(3);
        }
        spent
    });
    let best = rounds.min_by_key(|spent| spent.iter().sum::<Duration>()).unwrap();

    let megabytes = pages.iter().map(Vec::len).sum::<usize>() as f64 / 1e6;
    println!("{} pages, {megabytes:.1} MB, best of {ROUNDS} rounds", pages.len());
    for (stage, time) in STAGES.into_iter().zip(best).chain([("all", best.iter().sum())]) {
        let seconds = time.as_secs_f64();
        println!("{stage:10}{:8.1} ms{:8.0} MB/s", seconds * 1e3, megabytes / seconds);
    }
    Ok(())
}
