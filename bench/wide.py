"""Each interface beside its peers, on few, tiny, ordinary and huge pages.

Give it pages that nothing was tuned to, such as a documentation package's, with `--pages`.
"""

import json
import shutil
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow

import spark_trawl
import testkit.spark
from bench import peers
from bench.harness import Bench
from testkit import REFERENCE_FIELDS

Job = Callable[[Path], object]

JSOUP = "org/jsoup/jsoup/1.24.1/jsoup-1.24.1.jar"


class Contest(NamedTuple):
    ours: dict[str, Job]
    peers: dict[str, Job]
    # Peers that would take many minutes are timed on this many files at most, and what that takes
    # beyond their time on ten files is multiplied up.
    most: int = 1_000_000


def run(bench: Bench) -> None:
    pages = [page.read_bytes() for page in bench.pages if page.suffix == ".html"]
    jars, sources = [testkit.spark.jar(), peers.maven_jar(JSOUP)], Path(__file__).parent
    jars += [testkit.spark.compile_scala(sources.glob("*.scala"), bench.scratch / "jobs.jar", jars)]
    spark = testkit.spark.start({"spark.driver.memory": "8g", "spark.jars": ",".join(jars)})
    out = bench.scratch / "out"

    def run_once(job: Job, folder: Path) -> None:
        job(folder)
        out.unlink() if out.is_file() else shutil.rmtree(out, ignore_errors=True)

    contests = in_spark(spark, str(out)) + on_one_machine(out)
    warm_up = bench.corpus(1000, pages)
    for contest in contests:
        for job in [*contest.ours.values(), *contest.peers.values()] * 3:
            run_once(job, warm_up)

    on_ten: dict[Job, float] = {}
    for name, count, bodies in inputs(bench, pages):
        print(f" {count:,} {name}")
        folder = bench.corpus(count, bodies)
        runs = 10 if count == 10 else bench.runs if count < 50_000 else 1
        for contest in contests:
            fewer = bench.corpus(contest.most, bodies) if count > contest.most else None
            seconds = []
            for label, peer in contest.peers.items():
                if fewer:
                    label = f"{label}, on {contest.most:,} files"
                    took = bench.time(label, partial(run_once, peer, fewer), runs)
                    took = on_ten[peer] + (took - on_ten[peer]) * count / contest.most
                else:
                    took = bench.time(label, partial(run_once, peer, folder), runs)
                on_ten.setdefault(peer, took)
                seconds.append(took)
            for label, ours in contest.ours.items():
                took = bench.time(f"Trawl, {label}", partial(run_once, ours, folder), runs)
                bench.at_least("  against the best", min(seconds) / took, 1 if count == 10 else 2)
    spark.stop()


def inputs(bench: Bench, pages: list[bytes]) -> list[tuple[str, int, list[bytes]]]:
    """A name, a count of files, and the bodies that they take in turn."""
    text = b"".join(pages)
    tiny = [page[start:][:1000] for page in pages for start in [page.find(b"<p>", len(page) // 2)]]
    ordinary = [text[start : start + 200_000] for start in range(0, len(text) - 200_000, 200_000)]
    huge = (text * (50_000_000 // len(text) + 1))[:50_000_000]
    return [
        ("files", 10, pages[:10]),
        ("pages of 200 KB", bench.scaled(4000), [as_utf8(page) for page in ordinary]),
        ("pages of 50 MB", max(2, bench.scaled(8)), [as_utf8(huge)]),
        ("files of 1 KB", bench.scaled(1_000_000), [as_utf8(t) for t in tiny if len(t) == 1000]),
    ]


def as_utf8(cut: bytes) -> bytes:
    """Drops the character that a cut has split."""
    return cut.decode(errors="ignore").encode()


def in_spark(spark: Any, out: str) -> list[Contest]:
    fields = json.dumps(REFERENCE_FIELDS)
    scala = spark._jvm.Jobs(spark._jsparkSession, fields)
    extracted = spark_trawl.extract("content", REFERENCE_FIELDS)

    def through_sql(pages: Path) -> None:
        options = f"OPTIONS (path {str(pages)!r}, fields {fields!r})"
        spark.sql(f"CREATE OR REPLACE TEMPORARY VIEW pages USING trawl {options}")
        spark.sql("SELECT * FROM pages").write.format("trawl").save(out, compression="gzip")

    def drain(rows: Any) -> None:
        scala.drain(rows._jdf)

    def contents(pages: Path) -> Any:
        return spark_trawl.read(spark, pages).select("path", "content")

    def binary(pages: Path) -> Any:
        return peers.binary_files(spark, str(pages))

    reference = Contest(
        {
            "Scala": lambda pages: scala.reference(str(pages), out),
            "PySpark": lambda pages: peers.trawl_job(spark, str(pages), out),
            "SQL": through_sql,
        },
        {
            "binaryFile, turbohtml": lambda pages: peers.spark_peer(spark, str(pages), out),
            "binaryFile, jsoup": lambda pages: scala.referenceWithJsoup(binary(pages)._jdf, out),
        },
        most=50_000,
    )
    extract = Contest(
        {
            "trawl_extract in Scala": lambda pages: scala.extract(contents(pages)._jdf),
            "extract in PySpark": lambda pages: drain(contents(pages).select("path", extracted)),
        },
        {
            "turbohtml in mapInArrow": lambda pages: drain(peers.parse_in_python(contents(pages))),
            "jsoup in map": lambda pages: scala.extractWithJsoup(contents(pages)._jdf),
        },
    )
    content = Contest(
        {"content alone": lambda pages: drain(contents(pages))},
        {"binaryFile": lambda pages: drain(binary(pages))},
        most=50_000,
    )
    texts = Contest(
        {"trawlTextFiles": lambda pages: scala.trawlTextFiles(str(pages))},
        {"wholeTextFiles": lambda pages: scala.wholeTextFiles(str(pages))},
        most=1000,
    )
    one_file = Contest(
        {"saveAsSingleTextFile": lambda pages: scala.saveAsSingleTextFile(str(pages), out)},
        {"repartition(1).saveAsTextFile": lambda pages: scala.saveAsTextFile(str(pages), out)},
    )
    return [reference, extract, content, texts, one_file]


def on_one_machine(out: Path) -> list[Contest]:
    def program(pages: Path) -> None:
        peers.trawl_program(pages, "-o", out / "pages.jsonl.gz")

    def scan(pages: Path) -> None:
        pyarrow.table(spark_trawl.scan(pages, fields=REFERENCE_FIELDS))

    return [
        Contest({"the program": program}, {"pool": lambda pages: peers.pool_peer(pages, out)}),
        Contest({"scan": scan}, {"pool, to Arrow": peers.pool_table}),
    ]
