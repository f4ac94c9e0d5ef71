"""The jobs of `wide`: each way to use Trawl, and its peers."""

import json
import subprocess
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow
import turbohtml

import spark_trawl
from bench import archives, article, lines, peers
from testkit import REFERENCE_FIELDS

Job = Callable[[Path], object]


class Contest(NamedTuple):
    ours: dict[str, Job]
    peers: dict[str, Job]
    # Peers that would take many minutes are timed on this many files at most, and what that takes
    # beyond their time on ten files is multiplied up.
    most: int = 1_000_000
    # Makes what the jobs read from a folder of pages.
    prepare: Callable[[Path], Path] = Path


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

    def keep_starts(pages: Path) -> Path:
        scala.keepStarts(str(pages))
        return pages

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
        {"saveAsSingleTextFile": lambda _: scala.saveAsSingleTextFile(out)},
        {
            "repartition(1).saveAsTextFile": lambda _: scala.saveAsTextFile(out),
            "saveAsTextFile, then joined": lambda _: scala.saveAndJoin(out),
        },
        prepare=keep_starts,
    )
    by_line = Contest(
        {"rows=line": lambda pages: lines.totals(lines.trawl(spark, pages))},
        {"spark.read.text": lambda pages: lines.totals(lines.text_with_no_open_cost(spark, pages))},
        most=50_000,
    )
    return [reference, extract, content, texts, one_file, by_line]


def on_one_machine(out: Path) -> list[Contest]:
    def program(pages: Path) -> None:
        peers.trawl_program(pages, "-o", out / "pages.jsonl.gz")

    def scan(pages: Path, fields: Any = REFERENCE_FIELDS, **options: str) -> int:
        return len(pyarrow.table(spark_trawl.scan(pages, fields=fields, **options)))

    def each(extract: Callable[[bytes], object], pages: Path) -> int:
        return sum(map(len, peers.in_pool(values, [(extract, own) for own in peers.shares(pages)])))

    def each_member(tars: Path) -> int:
        return sum(map(len, peers.in_pool(member_rows, zip(tars.iterdir()))))

    return [
        Contest({"the program": program}, {"pool": lambda pages: peers.pool_peer(pages, out)}),
        Contest({"scan": scan}, {"pool, to Arrow": lambda pages: len(peers.pool_table(pages))}),
        Contest(
            {"scan, ::markdown": partial(scan, fields={"text": "body::markdown"})},
            {"pool, turbohtml's Markdown": partial(each, markdown)},
        ),
        Contest(
            {"scan, ::article": partial(scan, fields={"text": "::article"})},
            {"pool, Resiliparse": partial(each, article.resiliparse_text)},
            most=50_000,
        ),
        Contest(
            {"scan, rows=entry": partial(scan, rows="entry")},
            {"pool, tarfile": each_member},
            most=50_000,
            prepare=as_tars,
        ),
    ]


def values(extract: Callable[[bytes], object], files: list[str]) -> list[object]:
    return [extract(Path(file).read_bytes()) for file in files]


def markdown(page: bytes) -> object:
    return turbohtml.parse(page, positions=False).select_one("body").to_markdown()


def member_rows(tar: Path) -> list[object]:
    return [columns | peers.extract(page) for columns, page in archives.read_tar(tar)]


def as_tars(pages: Path) -> Path:
    """A tar for each core."""
    tars = pages.with_suffix(".tars")
    tars.mkdir()
    for n, files in enumerate(peers.shares(pages)):
        command = ["tar", "--hard-dereference", "-C", pages, "-cf", tars / f"{n}.tar", "-T", "-"]
        names = "\n".join(Path(file).name for file in files)
        subprocess.run(list(map(str, command)), input=names, text=True, check=True)
    return tars
