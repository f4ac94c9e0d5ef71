"""Native memory while a faulty bucket feeds a quick consumer, and then a slow one."""

import time
from collections.abc import Iterable, Iterator
from typing import Any

import spark_trawl
import testkit.spark
from bench.harness import Bench, PeakMemory
from testkit import REFERENCE_FIELDS
from testkit.bucket import Bucket

ALLOWED_MB = 256 + 64 + 2 * 16  # the default maxMemory, the allowance, and two tasks


def run(bench: Bench) -> None:
    count = bench.scaled(20_000)
    spark = testkit.spark.start(PeakMemory.fixed_heap("1g"))
    # The JVM compiles its own code before the measure starts.
    for _ in range(3):
        spark.range(200_000).selectExpr("string(id) a").distinct().rdd.count()

    def dawdle(rows: Iterable[Any]) -> Iterator[Any]:
        for row in rows:
            time.sleep(0.001)
            yield row.path

    memory = PeakMemory(spark)
    with Bucket() as bucket:
        bucket.make_up("p/", count, bench.pages, "hashes")
        bucket.set(latency_ms=50, list_latency_ms=50, fail_rate=0.2, cut_rate=0.05)
        pages = spark_trawl.read(spark, "gs://data/p/", fields=REFERENCE_FIELDS, **bucket.options)
        expected = [f"gs://data/{key}" for key in bucket.keys()]

        def quick() -> None:
            rows = pages.selectExpr("path", "length(content) = length", "hash(*)").collect()
            if [row[0] for row in rows if row[1]] != expected:
                raise AssertionError("a file did not arrive exactly once and whole")

        def slow() -> None:
            if pages.rdd.mapPartitions(dawdle).collect() != expected:
                raise AssertionError("a file did not arrive exactly once")

        for name, job in ("quick", quick), ("slow", slow):
            bench.time(f"{count:,} pages, 20% failing and 5% cut, a {name} consumer", job, runs=1)
            bench.at_most(
                "  growth outside the heap, the JVM's too", memory.growth(), ALLOWED_MB, "MiB"
            )
    spark.stop()
