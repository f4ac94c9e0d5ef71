"""The reference fields through each interface, on few, tiny, ordinary and huge pages.

Give it pages that nothing was tuned to, such as a documentation package's, with `--pages`.
"""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pyarrow

import spark_trawl
import testkit.spark
from bench import peers
from bench.harness import Bench
from testkit import REFERENCE_FIELDS

Job = Callable[[Path], object]

# Spark's own readers take minutes over more files than this, so they are timed on this many, and
# their time is multiplied up.
MOST_FOR_SPARK = 50_000


def run(bench: Bench) -> None:
    pages = [page.read_bytes() for page in bench.pages if page.suffix == ".html"]
    text = b"".join(pages)
    tiny = [page[start:][:1000] for page in pages for start in [page.find(b"<p>", len(page) // 2)]]
    ordinary = [text[start : start + 200_000] for start in range(0, len(text) - 200_000, 200_000)]
    huge = (text * (50_000_000 // len(text) + 1))[:50_000_000]
    inputs = [
        ("files", 10, pages[:10]),
        ("pages of 200 KB", bench.scaled(4000), [as_utf8(page) for page in ordinary]),
        ("pages of 50 MB", max(2, bench.scaled(8)), [as_utf8(huge)]),
        ("files of 1 KB", bench.scaled(1_000_000), [as_utf8(t) for t in tiny if len(t) == 1000]),
    ]
    spark = testkit.spark.start({"spark.driver.memory": "8g"})
    with_spark, without = in_spark(spark, bench.scratch), on_one_machine(bench.scratch)
    warm_up = bench.corpus(1000, pages)
    for jobs in with_spark.values():
        for job in jobs * 3:
            job(warm_up)

    for name, count, bodies in inputs:
        print(f" {count:,} {name}")
        folder = bench.corpus(count, bodies)
        share = min(1, MOST_FOR_SPARK / count)
        fewer = folder if share == 1 else bench.corpus(MOST_FOR_SPARK, bodies)
        runs = 10 if count == 10 else 1
        peer_seconds: dict[Job, float] = {}
        for way, (ours, peer) in (with_spark | without).items():
            seconds = bench.time(f"{way}: Trawl", lambda: ours(folder), runs)  # noqa: B023
            given, part = (fewer, share) if way in with_spark else (folder, 1)
            if peer not in peer_seconds:
                label = "  peer" if part == 1 else f"  peer, on {MOST_FOR_SPARK:,} files"
                peer_seconds[peer] = bench.time(label, lambda: peer(given), runs) / part  # noqa: B023
            bench.at_least("  ratio", peer_seconds[peer] / seconds, 1 if count == 10 else 2)
    spark.stop()


def as_utf8(cut: bytes) -> bytes:
    """Drops the character that a cut has split."""
    return cut.decode(errors="ignore").encode()


def in_spark(spark: Any, scratch: Path) -> dict[str, tuple[Job, Job]]:
    out = str(scratch / "out")

    def through_sql(pages: Path) -> None:
        options = "OPTIONS (path {path}, fields {fields})"
        view = f"CREATE OR REPLACE TEMPORARY VIEW pages USING trawl {options}"
        path, fields = (repr(text) for text in (str(pages), json.dumps(REFERENCE_FIELDS)))
        spark.sql(view.format(path=path, fields=fields))
        writer = spark.sql("SELECT * FROM pages").write.format("trawl").mode("overwrite")
        writer.save(out, compression="gzip")

    def spark_peer(pages: Path) -> None:
        peers.spark_peer(spark, str(pages), out)

    def drain(rows: Any) -> None:
        rows.write.format("noop").mode("overwrite").save()

    def contents(pages: Path) -> Any:
        return spark_trawl.read(spark, pages).select("path", "content")

    extracted = spark_trawl.extract("content", REFERENCE_FIELDS)
    return {
        "PySpark": (lambda pages: peers.trawl_job(spark, str(pages), out), spark_peer),
        "SQL": (through_sql, spark_peer),
        "trawl_extract against mapInArrow": (
            lambda pages: drain(contents(pages).select("path", extracted)),
            lambda pages: drain(peers.parse_in_python(contents(pages))),
        ),
        "bytes against binaryFile": (
            lambda pages: drain(contents(pages)),
            lambda pages: drain(peers.binary_files(spark, str(pages))),
        ),
    }


def on_one_machine(scratch: Path) -> dict[str, tuple[Job, Job]]:
    return {
        "the program": (
            lambda pages: peers.trawl_program(pages, "-o", scratch / "out.jsonl.gz"),
            lambda pages: peers.pool_peer(pages, scratch / "pool"),
        ),
        "scan": (
            lambda pages: pyarrow.table(spark_trawl.scan(pages, fields=REFERENCE_FIELDS)),
            peers.pool_table,
        ),
    }
