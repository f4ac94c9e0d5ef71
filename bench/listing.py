"""Listing and planning through Spark: on a slow bucket, on a huge one, and on disk."""

import math
import os
import time
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pyspark.sql import functions

import testkit.spark
from bench.harness import Bench, PeakMemory
from testkit.bucket import Bucket

if TYPE_CHECKING:
    from pyspark.sql import DataFrame, SparkSession

PAGE_KEYS = 1000
PAGE_MS = 200
FILE_COST = 16 << 10
SHAPES = ("counters", "hashes", "sites")


def run(bench: Bench) -> None:
    spark = testkit.spark.start(
        {
            **PeakMemory.fixed_heap("512m"),
            # Adaptive execution would run a query's first stage while it is being planned.
            "spark.sql.adaptive.enabled": "false",
            "spark.sql.shuffle.partitions": "2",
        }
    )
    driver_memory(bench, spark, bench.scaled(10_000_000))
    for shape in SHAPES:
        slow_bucket(bench, spark, shape, bench.scaled(1_000_000), faster=20)
    for shape in SHAPES:
        slow_bucket(bench, spark, shape, 10_000, faster=1)
    disk(bench, spark)
    spark.stop()


def load(spark: "SparkSession", bucket: Bucket) -> "DataFrame":
    return spark.read.format("trawl").options(**bucket.options).load("gs://data/crawl/*")


def plan(query: "DataFrame") -> None:
    """Makes the query's partitions, which running it then uses."""
    query._jdf.queryExecution().toRdd().getNumPartitions()


def by_partition(files: "DataFrame") -> "DataFrame":
    work = functions.sum(files.length + FILE_COST).alias("work")
    rows = functions.count("*").alias("files")
    return files.groupBy(functions.spark_partition_id()).agg(work, rows)


def slow_bucket(bench: Bench, spark: "SparkSession", shape: str, count: int, faster: int) -> None:
    label = f"{count:,} {shape}"
    pages = math.ceil(count / PAGE_KEYS)
    with Bucket() as bucket:
        bucket.make_up("crawl/", count, bench.pages, shape)
        bucket.set(list_latency_ms=PAGE_MS)
        start = time.perf_counter()
        query = by_partition(load(spark, bucket))
        plan(query)
        seconds = bench.figure(f"{label}, load and plan", time.perf_counter() - start, "s")
        bucket.set()
        partitions = query.collect()
        lists = bucket.take_stats()["lists"]
    if (found := sum(partition.files for partition in partitions)) != count:
        raise AssertionError(f"{label}: {found:,} files were read")
    bench.at_least(f"{label}, against a serial listing", pages * PAGE_MS / 1000 / seconds, faster)
    bench.figure(f"{label}, list requests with {len(partitions):,} partitions", lists, "requests")
    bench.at_most(f"{label}, less one each, to the least", (lists - len(partitions)) / pages, 3)
    works = [partition.work for partition in partitions]
    bench.at_most(f"{label}, most work to the mean", max(works) * len(works) / sum(works), 1.25)


def driver_memory(bench: Bench, spark: "SparkSession", count: int) -> None:
    heaps, peaks, memory = [], [], PeakMemory(spark)
    for keys in (100_000, count):
        with Bucket() as bucket:
            bucket.make_up("crawl/", keys, bench.pages, "counters")
            query = load(spark, bucket).groupBy().count()
            start = time.perf_counter()
            if (found := query.collect()[0][0]) != keys:
                raise AssertionError(f"{found:,} of {keys:,} keys were counted")
            bench.figure(f"{keys:,} keys, counted", time.perf_counter() - start, "s")
            # A read of the pages themselves keeps its partitions for as long as it lives.
            pages = load(spark, bucket)
            plan(pages)
            heaps.append(bench.figure(f"{keys:,} keys, live heap", live_heap(spark), "MB"))
            peaks.append(memory.growth())
    bench.at_most("growth of the 512 MB driver's live heap", heaps[1] - heaps[0], 20, "MB")
    bench.figure(
        "growth of its peak memory off the heap, with both executors", peaks[1] - peaks[0], "MiB"
    )


def live_heap(spark: "SparkSession") -> float:
    jvm: Any = spark._jvm
    runtime = jvm.java.lang.Runtime.getRuntime()
    runtime.gc()
    return float(runtime.totalMemory() - runtime.freeMemory()) / 1e6


def disk(bench: Bench, spark: "SparkSession") -> None:
    def planned(source: str, folder: Path) -> None:
        plan(spark.read.format(source).load(str(folder)))

    few, some, many = (small_files(bench, n) for n in (10, 20_000, bench.scaled(1_000_000)))
    for source in ("trawl", "binaryFile") * 20:
        planned(source, few)
    ours, theirs = (
        bench.time(f"10 files on disk, load and plan, {source}", partial(planned, source, few), 20)
        for source in ("trawl", "binaryFile")
    )
    bench.at_least("10 files on disk, Trawl against binaryFile", theirs / ours, 1)
    for source in ("trawl", "binaryFile"):
        bench.time(f"20,000 files on disk, load and plan, {source}", partial(planned, source, some))
    bench.time(f"{many.name} files on disk, load and plan, trawl", partial(planned, "trawl", many))


def small_files(bench: Bench, count: int) -> Path:
    """One folder of `count` files, most of them links, which are quick to make."""
    folder = bench.scratch / f"{count:,}"
    folder.mkdir(exist_ok=True)
    for n in range(len(os.listdir(folder)), count):
        path = f"{folder}/page-{n:08}.html"
        if n % 100 == 0:
            Path(path).write_bytes(b"<p>" * (n % 997 + 1))
        else:
            os.link(f"{folder}/page-{n - n % 100:08}.html", path)
    return folder
