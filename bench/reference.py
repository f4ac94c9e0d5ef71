"""The reference job on disk: in Spark beside the Spark peer, and as a program beside the pool."""

import gzip
import json
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import turbohtml

import testkit.spark
from bench import peers
from bench.harness import Bench


def run(bench: Bench) -> None:
    count = bench.scaled(20_000)
    pages = bench.corpus(count)
    bench.figure(f"{count:,} pages", sum(p.stat().st_size for p in pages.iterdir()) / 1e6, "MB")
    as_a_program(bench, pages)
    in_spark(bench, pages)


def as_a_program(bench: Bench, pages: Path) -> None:
    out = bench.scratch / "program.jsonl.gz"
    ours = bench.time("trawl extract", lambda: peers.trawl_program(pages, "-o", out))
    peer = bench.time("pool peer", lambda: peers.pool_peer(pages, bench.scratch / "pool"))
    bench.at_least("the program against the pool peer", peer / ours, 2.5)
    quick = partial(peers.pool_peer, pages, bench.scratch / "pool", level=3)
    bench.figure("  against it", bench.time("pool peer at level 3", quick) / ours, "x")
    page = sorted(bench.pages, key=lambda path: path.stat().st_size)[len(bench.pages) // 2]
    one = bench.time(
        "trawl extract, one page of median size", lambda: peers.trawl_program(page), runs=50
    )
    bench.at_most("the answer for one page", one * 1000, 20, "ms")


def in_spark(bench: Bench, pages: Path) -> None:
    spark = testkit.spark.start({"spark.driver.memory": "4g"})
    our_parts, peer_parts = bench.scratch / "trawl", bench.scratch / "peer"
    warm_up = str(bench.corpus(bench.scaled(2000)))
    peers.trawl_job(spark, warm_up, str(our_parts))
    peers.spark_peer(spark, warm_up, str(peer_parts))
    ours = bench.time("Trawl in Spark", lambda: peers.trawl_job(spark, str(pages), str(our_parts)))
    peer = bench.time("Spark peer", lambda: peers.spark_peer(spark, str(pages), str(peer_parts)))
    bench.at_least("Trawl against the Spark peer", peer / ours, 4)
    spark.conf.set("zlib.compress.level", "THREE")
    quick = partial(peers.spark_peer, spark, str(pages), str(peer_parts))
    bench.figure("  against it", bench.time("Spark peer at level 3", quick) / ours, "x")
    spark.stop()

    parts = [part.read_bytes() for part in our_parts.glob("part-*")]
    at_level_6 = sum(len(gzip.compress(gzip.decompress(part), 6)) for part in parts)
    bench.at_most("output size against zlib at level 6", sum(map(len, parts)) / at_level_6, 1.07)
    check_rows(bench, our_parts, peer_parts)


def check_rows(bench: Bench, our_parts: Path, peer_parts: Path) -> None:
    """The peer takes in scripts, styles, templates and frames, so a row may differ by those."""
    ours, peer = (sorted(digests(parts)) for parts in (our_parts, peer_parts))
    if [path for path, _ in ours] != [path for path, _ in peer]:
        raise AssertionError("Trawl and the Spark peer gave rows for different paths")
    differing = set(ours) - set(peer)
    bench.figure("rows that differ from the peer's", len(differing), "rows")
    wrong = [path for path, found in differing if found != digest(without_code(path))]
    bench.at_most("of which not by those elements", len(wrong), 0, "rows")
    for path in sorted(wrong)[:5]:
        print(f"    {bench.pages[int(Path(path).stem) % len(bench.pages)]}")


def digests(parts: Path) -> Iterator[tuple[str, int]]:
    for part in parts.glob("part-*"):
        with gzip.open(part) as lines:
            yield from ((row["path"], digest(row)) for row in map(json.loads, lines))


def digest(row: dict[str, Any]) -> int:
    """Leaves out the white space of texts, since the peer puts none between blocks."""
    texts = [[row.get("title") or ""], row["headings"], row["paragraphs"]]
    squeezed = (tuple("".join(text.split()) for text in column) for column in texts)
    return hash((row.get("description"), tuple(row["links"]), *squeezed))


def without_code(path: str) -> dict[str, Any]:
    document = turbohtml.parse(Path(path.removeprefix("file:")).read_bytes())
    for element in document.select("script, style, template, iframe, noembed, noframes"):
        element.decompose()
    return peers.fields_of(document)
