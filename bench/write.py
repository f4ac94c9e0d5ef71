"""Writing 1 GB of real extracted text as gzipped JSON Lines, beside Spark's own writer."""

import json
import shutil
from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

import testkit.spark
from bench.harness import Bench, PeakMemory

if TYPE_CHECKING:
    from pyspark.sql import DataFrame

PARTITIONS = 8

SETTINGS = {
    **PeakMemory.fixed_heap("3g"),
    "spark.sql.inMemoryColumnarStorage.compressed": "false",
    "spark.sql.inMemoryColumnarStorage.batchSize": "500",
}


class Result(NamedTuple):
    seconds: float
    size: int
    growth: float


def run(bench: Bench) -> None:
    spark = testkit.spark.start(SETTINGS)
    pages = spark.read.format("trawl").option("fields", json.dumps({"text": "body"}))
    texts = pages.load(str(bench.corpus(len(bench.pages)))).select("path", "text").collect()
    size = sum(len((row.text or "").encode()) for row in texts)
    copies = max(1, round(bench.scaled(10**9) / size / PARTITIONS))
    bench.figure("extracted text", size * copies * PARTITIONS / 1e6, "MB")

    def cached(copies: int) -> "DataFrame":
        """Each partition has every page, `copies` times over, so that no copy is near another."""
        once = spark.createDataFrame(texts, "path string, text string").hint("broadcast")
        rows = spark.range(0, copies * PARTITIONS, 1, PARTITIONS).crossJoin(once).drop("id").cache()
        rows.count()
        return rows

    small, full = cached(1), cached(copies)
    out = bench.scratch / "out"

    def measure(label: str, write: "Callable[[DataFrame], None]") -> Result:
        def job(df: "DataFrame") -> None:
            shutil.rmtree(out, ignore_errors=True)
            write(df)

        memory = PeakMemory(spark)
        job(small)  # also the warm-up
        small_peak = memory.growth()
        seconds = bench.time(label, lambda: job(full))
        growth = memory.growth() - small_peak
        return Result(seconds, sum(path.stat().st_size for path in out.glob("*.gz")), growth)

    def compare(what: str, ours: Result, theirs: Result, target: float) -> None:
        bench.at_least(f"{what}: speed against Spark's", theirs.seconds / ours.seconds, target)
        bench.at_most(f"{what}: size against Spark's", ours.size / theirs.size, 1.07)
        bench.at_most(f"{what}: more memory for {copies} times the rows", ours.growth, 64, "MiB")

    def spark_json(df: "DataFrame") -> None:
        df.write.json(str(out), compression="gzip")

    ours = measure("Trawl, parts", lambda df: df.write.save(str(out), "trawl", compression="gzip"))
    compare("parts", ours, measure("Spark, parts", spark_json), 2)
    ours = measure("Trawl, one file", lambda df: df.write.save(f"{out}/one.jsonl.gz", "trawl"))
    theirs = measure("Spark, repartition(1)", lambda df: spark_json(df.repartition(1)))
    compare("one file", ours, theirs, 4)
    spark.stop()
