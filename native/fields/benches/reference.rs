//! The five reference fields, from bytes, on one core: Trawl against `scraper`.
//!
//! `TRAWL_PAGES` names a folder of pages to use in place of the test data.

use std::hint::black_box;
use std::path::PathBuf;

use criterion::{Criterion, SamplingMode, Throughput, criterion_group, criterion_main};
use jiff::tz::TimeZone;
use scraper::{ElementRef, Html, Selector};
use trawl_fields::{Extractor, Fields, Hints};

const FIELDS: &str = r#"{
    "title": "title", "description": "meta[name=description]::attr(content)", "headings": ["h1, h2"],
    "links": ["a[href]::attr(href)"], "paragraphs": ["p"]
}"#;
const PAGES_PER_BATCH: usize = 256;

fn reference(criterion: &mut Criterion) {
    let folder = std::env::var_os("TRAWL_PAGES").map(PathBuf::from);
    let Some(folder) = folder.or_else(|| Some(trawl_mock::test_data("web-pages")?.join("pages")))
    else {
        return;
    };
    let pages: Vec<Vec<u8>> = std::fs::read_dir(folder)
        .unwrap()
        .map(|entry| std::fs::read(entry.unwrap().path()).unwrap())
        .collect();

    let mut group = criterion.benchmark_group("reference");
    group.sample_size(10).sampling_mode(SamplingMode::Flat);
    group.throughput(Throughput::BytesDecimal(pages.iter().map(|page| page.len() as u64).sum()));
    group.bench_function("trawl", |bencher| {
        let mut extractor = Extractor::new(&Fields::parse(FIELDS).unwrap(), TimeZone::UTC);
        bencher.iter(|| {
            for batch in pages.chunks(PAGES_PER_BATCH) {
                for page in batch {
                    extractor.append_bytes(page, &Hints::default(), None).unwrap();
                }
                black_box(extractor.finish());
            }
        });
    });
    group.bench_function("scraper", |bencher| {
        let selectors = ["title", "meta[name=description]", "h1, h2", "a[href]", "p"]
            .map(|css| Selector::parse(css).unwrap());
        bencher.iter(|| pages.iter().for_each(|page| with_scraper(page, &selectors)));
    });
    group.finish();
}

/// `scraper` takes only text, so it borrows Trawl's decoding, and it leaves white space as it is.
fn with_scraper(page: &[u8], [title, description, headings, links, paragraphs]: &[Selector; 5]) {
    let html = Html::parse_document(&trawl_html::decode(page, &Hints::default()).0);
    let text = |element: ElementRef| element.text().collect::<String>();
    black_box((
        html.select(title).next().map(text),
        html.select(description).find_map(|meta| meta.attr("content")),
        html.select(headings).map(text).collect::<Vec<_>>(),
        html.select(links).filter_map(|link| link.attr("href")).collect::<Vec<_>>(),
        html.select(paragraphs).map(text).collect::<Vec<_>>(),
    ));
}

criterion_group!(benches, reference);
criterion_main!(benches);
