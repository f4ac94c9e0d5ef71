"""Main content and metadata on one core, beside trafilatura and Resiliparse.

Quality is scored if a `labels.jsonl` lies beside the folder of pages. Every contender reads the
same files, from bytes.
"""

import hashlib
import json
import re
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import pyarrow as pa
import trafilatura
from resiliparse.extract.html2text import extract_plain_text
from resiliparse.parse.encoding import detect_encoding
from resiliparse.parse.html import HTMLTree

import spark_trawl
from bench.harness import Bench, keep_to_one_core

Row = dict[str, Any]
# The label that each metadata value is held against.
LABELS = {"title": "title", "author": "author", "published": "date"}


def run(bench: Bench) -> None:
    keep_to_one_core()
    speed(bench)
    labels = bench.pages[0].parent.parent / "labels.jsonl"
    if labels.exists():
        with labels.open(encoding="utf-8") as lines:
            quality(bench, [json.loads(line) for line in lines])
    else:
        print("  Quality was not scored: there is no labels.jsonl beside the folder of pages.")


def speed(bench: Bench) -> None:
    folder = bench.corpus(bench.scaled(len(bench.pages)))
    pages = sorted(folder.iterdir())
    megabytes = sum(page.stat().st_size for page in pages) / 1e6

    def rate(name: str, job: Callable[[], object], runs: int | None = None) -> float:
        return bench.figure(name, megabytes / bench.time(name, job, runs), "MB/s")

    def each(extract: Callable[[bytes], object]) -> list[object]:
        return [extract(page.read_bytes()) for page in pages]

    trawl(folder, {"text": "::article"})
    ours = {
        field: rate(f"Trawl, {field}", partial(trawl, folder, {"value": field}))
        for field in ("::article", "::article(markdown)", "::metadata")
    }["::article"]
    peer = rate("Resiliparse, main content", partial(each, resiliparse_text))
    bench.at_least("::article against Resiliparse", ours / peer, 2)
    peer = rate("trafilatura", partial(each, trafilatura_text), runs=1)
    bench.figure("::article against trafilatura", ours / peer, "x")


def quality(bench: Bench, labels: list[Row]) -> None:
    folder = bench.pages[0].parent
    table = trawl(folder, {"text": "::article", "metadata": "::metadata"})
    ours = {
        row["path"].rsplit("/", 1)[1]: {"text": row["text"], **row["metadata"]}
        for row in table.to_pylist()
    }
    pages = {label["file"]: (folder / label["file"]).read_bytes() for label in labels}
    theirs = {name: trafilatura_row(page) for name, page in pages.items()}
    resiliparse = {name: {"text": resiliparse_text(page)} for name, page in pages.items()}

    for name, held_out in (("tuning", False), ("held-out", True)):
        part = [label for label in labels if is_held_out(label) == held_out]
        title = f"{len(part)} {name} pages"
        bench.figure(f"{title}, segment F1, Resiliparse", segment_f1(part, resiliparse), "")
        target = bench.figure(f"{title}, segment F1, trafilatura", segment_f1(part, theirs), "")
        bench.at_least(f"{title}, segment F1, Trawl", segment_f1(part, ours), target, "")
        for key in LABELS:
            target = bench.figure(
                f"{title}, {key} right, trafilatura", right(part, theirs, key), ""
            )
            bench.at_least(f"{title}, {key} right, Trawl", right(part, ours, key), target, "")


def is_held_out(label: Row) -> bool:
    """A third of the sites, which play no part in tuning. Do not look at their pages."""
    site = (urlsplit(label["url"]).hostname or label["file"]).removeprefix("www.")
    return hashlib.sha256(site.encode()).digest()[0] % 3 == 0


def segment_f1(labels: list[Row], rows: dict[str, Row]) -> float:
    """Over all pages, the passages that the text must hold against those that it must not."""
    found = wrong = 0
    for label in labels:
        text = collapse(rows[label["file"]]["text"] or "")
        hits = sum(collapse(passage) in text for passage in label["with"])
        found += hits
        wrong += len(label["with"]) - hits
        wrong += sum(collapse(passage) in text for passage in label["without"])
    return 2 * found / (2 * found + wrong)


def right(labels: list[Row], rows: dict[str, Row], key: str) -> int:
    """On how many pages with this label the value has the label's words."""

    def words(value: str | list[str] | None) -> list[str]:
        text = " ".join(value) if isinstance(value, list) else value or ""
        found = re.findall(r"\w+", text.casefold())
        return sorted(set(found) - {"and", "und", "by", "von"}) if key == "author" else found

    known = (label for label in labels if label.get(LABELS[key]))
    return sum(words(label[LABELS[key]]) == words(rows[label["file"]][key]) for label in known)


def collapse(text: str) -> str:
    return " ".join(text.split())


def trawl(folder: Path, fields: dict[str, str]) -> pa.Table:
    return pa.table(spark_trawl.scan(folder, fields=fields, numPartitions=1))


def resiliparse_text(page: bytes) -> str:
    tree = HTMLTree.parse_from_bytes(page, detect_encoding(page))
    return str(extract_plain_text(tree, main_content=True))


def trafilatura_text(page: bytes) -> str | None:
    text: str | None = trafilatura.extract(page, include_comments=False)
    return text


def trafilatura_row(page: bytes) -> Row:
    found = trafilatura.bare_extraction(page, include_comments=False, with_metadata=True)
    values = {key: getattr(found, label, None) for key, label in LABELS.items()}
    return {"text": trafilatura_text(page), **values}
