"""A million pages of 200 KB from a bucket at 50 ms, to one gzip file, with a 1 GB driver."""

import gzip
import json
from functools import partial
from pathlib import Path

import pyarrow

import spark_trawl
import testkit.spark
from bench import peers
from bench.harness import Bench, PeakMemory
from testkit import REFERENCE_FIELDS
from testkit.bucket import Bucket


def run(bench: Bench) -> None:
    pages = averaging(200_000, bench.pages)
    bench.figure(f"{len(pages)} distinct pages, of mean size", mean_size(pages) / 1000, "KB")
    spark = testkit.spark.start(PeakMemory.fixed_heap("1g"))
    out = bench.scratch / "pages.jsonl.gz"
    seconds, growth = [], []
    memory = PeakMemory(spark)
    with Bucket() as bucket:
        bucket.set(latency_ms=50, list_latency_ms=50)
        for count in bench.scaled(100_000), bench.scaled(1_000_000):
            bucket.make_up(f"{count}/", count, pages, "hashes")
            job = partial(peers.trawl_job, spark, f"gs://data/{count}/*", str(out), bucket.options)
            seconds.append(bench.time(f"{count:,} pages", job, runs=1))
            growth.append(bench.figure("  growth outside the heap", memory.growth(), "MiB"))
            bench.figure("  list requests", bucket.take_stats()["lists"], "")
            bench.figure("  output", out.stat().st_size / 1e9, "GB")
        keys = [key for key in bucket.keys() if key.startswith(f"{count}/")]
    spark.stop()
    bench.at_most("the whole job", seconds[1] / 60, 10 * bench.scale, "minutes")
    bench.at_most("time for ten times the pages", seconds[1] / seconds[0], 11)
    bench.at_most("more memory for ten times the pages", growth[1] - growth[0], 64, "MiB")
    check_every_row(out, keys, pages)
    bench.figure("rows checked", len(keys), "")


def mean_size(pages: list[Path]) -> float:
    return sum(page.stat().st_size for page in pages) / len(pages)


def averaging(size: int, pages: list[Path]) -> list[Path]:
    """Leaves out the smallest pages until the rest average `size`, or half are gone."""
    kept = sorted(pages, key=lambda page: page.stat().st_size)
    while mean_size(kept) < size and len(kept) > len(pages) / 2:
        del kept[0]
    return sorted(kept)


def check_every_row(out: Path, keys: list[str], pages: list[Path]) -> None:
    """The first copy of a page is compared with a read from disk, and the rest with the first."""
    on_disk = pyarrow.table(spark_trawl.scan(pages, fields=REFERENCE_FIELDS)).to_pylist()
    by_name = {row.pop("path"): row for row in on_disk}
    first_copies: list[bytes] = []
    with gzip.open(out) as lines:
        for n, (key, line) in enumerate(zip(keys, lines, strict=True)):
            path, values = line.split(b",", 1)
            if n < len(pages):
                row, page = json.loads(line), pages[n]
                if {name: row.get(name) for name in REFERENCE_FIELDS} != by_name[f"file:{page}"]:
                    raise AssertionError(f"the row of {key} is not that of {page}")
                first_copies.append(values)
            start = f'{{"path":"gs://data/{key}"'.encode()
            if (path, values) != (start, first_copies[n % len(pages)]):
                raise AssertionError(f"the row of {key} is wrong")
