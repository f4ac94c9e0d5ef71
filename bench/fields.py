"""Fields on one core: each kind beside turbohtml and selectolax, many at once, and hostile pages.

Every contender reads the same files, from bytes. The peers stop at Python objects, and need not
build Arrow arrays, resolve against a canonical link, or leave scripts out of their text.
"""

import json
import re
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import urljoin

import pyarrow as pa
import turbohtml
from selectolax.lexbor import LexborHTMLParser

import spark_trawl
from bench import peers
from bench.harness import Bench, keep_to_one_core
from testkit import PROGRAM, REFERENCE_FIELDS

BASE = "https://example.com/a/b"
YEAR = re.compile(r"\b(20[0-9][0-9])\b")
LEVEL_4 = "li:nth-child(odd) > a:not([rel]), div:has(> h2) p, h2 ~ p"


@dataclass
class Kind:
    """One kind of field, and the same work on each peer's document, if the peer can do it."""

    name: str
    fields: dict[str, Any]
    turbohtml: Callable[[Any], object]
    selectolax: Callable[[Any], object] | None = None


def collapse(text: str) -> str:
    return " ".join(text.split())


def year(text: str | None) -> int | None:
    return int(found[1]) if (found := YEAR.search(text or "")) else None


def absolute(href: str | None) -> str | None:
    try:
        return urljoin(BASE, href)
    except ValueError:
        return href


def turbohtml_urls(document: Any) -> object:
    document.resolve_links(BASE)
    return [link.attr("href") for link in document.select("a[href]")]


def selectolax_reference(tree: Any) -> object:
    title, description = tree.css_first("title"), tree.css_first("meta[name=description]")
    return (
        title and collapse(title.text()),
        description and description.attrs.get("content"),
        [collapse(heading.text()) for heading in tree.css("h1, h2")],
        [link.attrs.get("href") for link in tree.css("a[href]")],
        [collapse(paragraph.text()) for paragraph in tree.css("p")],
    )


KINDS = [
    Kind("the five reference fields", REFERENCE_FIELDS, peers.fields_of, selectolax_reference),
    Kind(
        "first match",
        {"f": "h1"},
        lambda d: (h1 := d.select_one("h1")) and collapse(h1.text),
        lambda d: (h1 := d.css_first("h1")) and collapse(h1.text()),
    ),
    Kind(
        "all matches",
        {"f": ["p"]},
        lambda d: [collapse(p.text) for p in d.select("p")],
        lambda d: [collapse(p.text()) for p in d.css("p")],
    ),
    Kind(
        "Level 4 selectors",
        {"f": [LEVEL_4]},
        lambda d: [collapse(match.text) for match in d.select(LEVEL_4)],
        lambda d: [collapse(match.text()) for match in d.css(LEVEL_4)],
    ),
    Kind(
        "::attr",
        {"f": ["a::attr(href)"]},
        lambda d: [a.attr("href") for a in d.select("a[href]")],
        lambda d: [a.attrs.get("href") for a in d.css("a[href]")],
    ),
    Kind(
        "::url",
        {"f": ["a::url(href)"]},
        turbohtml_urls,
        lambda d: [absolute(a.attrs.get("href")) for a in d.css("a[href]")],
    ),
    Kind(
        "::text",
        {"f": ["p::text"]},
        lambda d: d.xpath("//p/text()"),
        lambda d: [p.text(deep=False) for p in d.css("p")],
    ),
    Kind(
        "::html",
        {"f": "body::html"},
        lambda d: (body := d.select_one("body")) and body.html,
        lambda d: d.body and d.body.html,
    ),
    Kind(
        "::markdown",
        {"f": "body::markdown"},
        lambda d: (body := d.select_one("body")) and body.to_markdown(),
    ),
    Kind("::table", {"f": ["table::table"]}, lambda d: d.tables()),
    Kind(
        "regex and type",
        {"f": [{"css": "p", "regex": YEAR.pattern, "type": "int"}]},
        lambda d: [(text := p.re_first(YEAR)) and int(text) for p in d.select("p")],
        lambda d: [year(p.text()) for p in d.css("p")],
    ),
    Kind(
        "records",
        {"f": [{"css": "li", "fields": {"name": "a", "link": "a::attr(href)"}}]},
        lambda d: [
            (a := li.select_one("a")) and (collapse(a.text), a.attr("href"))
            for li in d.select("li")
        ],
        lambda d: [
            (a := li.css_first("a")) and (collapse(a.text()), a.attrs.get("href"))
            for li in d.css("li")
        ],
    ),
]

# First matches, so that the output is small. Each line is a set of five, and the first is the base.
FIFTY = """
title; h1; .author; meta[name=description]::attr(content); article time::attr(datetime)
h2; .date; #comments h3; meta[property='og:title']::attr(content); link[rel=canonical]::attr(href)
h3; .title; #footer a; meta[property='og:image']::attr(content); header img::attr(src)
h4; .price; #sidebar h2; meta[name=keywords]::attr(content); nav li:first-child > a
figcaption; .byline; .post .entry-title; [itemprop=name]; a[rel=next]::attr(href)
blockquote; .tags a; #content p; [itemprop=datePublished]::attr(content); html::attr(lang)
th; .breadcrumb li:last-child; main h1 + p; a[href^='mailto:']::attr(href); form::attr(action)
label; .caption; .comment .fn; iframe::attr(src); ul.menu > li:nth-child(2)
cite; .summary; div.teaser h2 a; button[type=submit]; p:has(> strong)
address; .copyright; span.category; input[name=s]::attr(placeholder); dl dt ~ dd
"""

# A page is its start, then its unit many times over.
HOSTILE: list[tuple[str, str, str, Any]] = [
    ("deep lists", "", "<ul><li>x", "body"),
    ("deep lists as Markdown", "", "<ul><li>x", "body::markdown"),
    ("deep formatting", "", "<b>x", "body"),
    ("deep, descendants", "", "<div>x", ["section div div::attr(id)"]),
    ("deep, :has", "", "<div>x", ["div:has(p)::attr(id)"]),
    ("wide, :nth-child", "<ul>", "<li>x</li>", ["li:nth-child(3n), li:nth-last-of-type(2n)"]),
    ("wide, ~", "<ul>", "<li>x</li>", ["li.first ~ li"]),
    ("wide, :has", "<ul>", "<li>x</li>", ["li:has(~ li.last), ul:has(> .last) li"]),
    ("wide, records", "<dl>", "<dt>k<dd>v", [{"css": "dt", "fields": {"v": "+ dd"}}]),
    ("colspans", "<table>", "<tr><td colspan=20>x", "table::table"),
    (
        "huge colspans, over the limit",
        "<table>",
        "<tr><td colspan=99999999 rowspan=9>x",
        "table::table",
    ),
]

# Run by a small process, since a child's peak memory starts at that of its parent.
MEASURE = """
import resource, subprocess, sys
assert subprocess.call(sys.argv[2:], stdout=subprocess.DEVNULL) == int(sys.argv[1])
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(used.ru_utime + used.ru_stime, used.ru_maxrss)
"""


def run(bench: Bench) -> None:
    keep_to_one_core()
    pages = bench.corpus(bench.scaled(len(bench.pages)))
    bench.figure("pages", sum(page.stat().st_size for page in pages.iterdir()) / 1e6, "MB")
    trawl(pages, REFERENCE_FIELDS)
    for kind in KINDS:
        against_peers(bench, pages, kind)
    many_fields(bench, pages)
    for name, start, unit, field in HOSTILE:
        mode = "PERMISSIVE" if name.endswith("over the limit") else "FAILFAST"
        small, large = (
            cost(bench, start + unit * bench.scaled(n), field, mode) for n in (50_000, 500_000)
        )
        bench.at_most(f"{name}: time at ten times the size", large[0] / small[0], 15)
        bench.at_most(f"{name}: memory at ten times the size", large[1] / small[1], 15)


def trawl(pages: Path, fields: dict[str, Any]) -> None:
    for _ in pa.RecordBatchReader.from_stream(
        spark_trawl.scan(pages, fields=fields, numPartitions=1)
    ):
        pass


def peer(pages: Path, parse: Callable[[bytes], Any], extract: Callable[[Any], object]) -> None:
    for page in pages.iterdir():
        extract(parse(page.read_bytes()))


def against_peers(bench: Bench, pages: Path, kind: Kind) -> None:
    ours = bench.time(f"{kind.name}: Trawl", partial(trawl, pages, kind.fields))
    contenders: list[tuple[str, Callable[[bytes], Any], Any]] = [
        ("turbohtml", partial(turbohtml.parse, positions=False), kind.turbohtml),
        ("selectolax", partial(LexborHTMLParser, encoding=True), kind.selectolax),
    ]
    best = min(
        bench.time(f"{kind.name}: {name}", partial(peer, pages, parse, extract))
        for name, parse, extract in contenders
        if extract
    )
    bench.at_least(f"{kind.name}: against the faster peer", best / ours, 2)


def many_fields(bench: Bench, pages: Path) -> None:
    selectors = [css.strip() for css in re.split("[;\n]", FIFTY.strip())]
    few, many = (
        bench.time(f"{n} fields", partial(trawl, pages, {f"f{i}": selectors[i] for i in range(n)}))
        for n in (5, 50)
    )
    bench.at_most("50 fields against 5", many / few, 2)


def cost(bench: Bench, html: str, field: object, mode: str) -> tuple[float, float]:
    """The processor time and peak memory of the program on one page."""
    page = bench.scratch / "hostile.html"
    page.write_text(html)
    fields = json.dumps({"f": field})
    program = [
        str(PROGRAM),
        "extract",
        str(page),
        "--quiet",
        "--fields",
        fields,
        f"--option=mode={mode}",
    ]
    status = "3" if mode == "PERMISSIVE" else "0"  # 3 says that a file was bad
    command = [sys.executable, "-S", "-c", MEASURE, status, *program]
    runs = [subprocess.check_output(command).split() for _ in range(bench.runs)]
    return min(float(seconds) for seconds, _ in runs), min(float(memory) for _, memory in runs)
