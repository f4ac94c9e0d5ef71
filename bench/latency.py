"""The reference job from a bucket that answers slowly, beside Daft and Hadoop's connector."""

import os
from collections.abc import Callable
from functools import partial

import spark_trawl
import testkit.spark
from bench import peers
from bench.harness import Bench
from testkit.bucket import Bucket

CONNECTOR = "com/google/cloud/bigdataoss/gcs-connector/3.1.22/gcs-connector-3.1.22-shaded.jar"
SLOW = {"latency_ms": 50, "list_latency_ms": 50}


def run(bench: Bench) -> None:
    with Bucket() as bucket:
        # The connector reads a file at a time, so it gets fewer.
        many, few = bench.scaled(20_000), bench.scaled(1000)
        bucket.make_up("many/", many, bench.pages, "counters")
        bucket.make_up("few/", few, bench.pages, "counters")
        ours = in_spark(bench, bucket, many, few)

        os.environ.update(DO_NOT_TRACK="true", DAFT_ANALYTICS_ENABLED="0", DAFT_PROGRESS_BAR="0")
        out = bench.scratch / "daft.jsonl.gz"
        peers.daft_peer(bucket.endpoint, "few/", out, 64)
        daft = [
            bench.time(
                f"Daft, {many:,} pages at 50 ms, {connections} connections a thread",
                partial(peers.daft_peer, bucket.endpoint, "many/", out, connections),
                runs=1,
            )
            for connections in (64, 256)
        ]
        bench.at_least("Trawl against Daft at its best", min(daft) / ours, 2)


def in_spark(bench: Bench, bucket: Bucket, many: int, few: int) -> float:
    spark = testkit.spark.start(
        {
            "spark.driver.memory": "4g",
            "spark.driver.extraClassPath": peers.maven_jar(CONNECTOR),
            "spark.hadoop.fs.gs.impl": "com.google.cloud.hadoop.fs.gcs.GoogleHadoopFileSystem",
            "spark.hadoop.fs.gs.auth.type": "UNAUTHENTICATED",
            "spark.hadoop.fs.gs.storage.root.url": f"{bucket.endpoint}/",
        }
    )
    out = str(bench.scratch / "out")
    all_pages = partial(peers.trawl_job, spark, "gs://data/many/", out)
    all_pages()
    quick = bench.time(f"Trawl, {many:,} pages at no latency", all_pages)
    bucket.set(**SLOW)
    slow = bench.time(f"Trawl, {many:,} pages at 50 ms", all_pages)
    bench.at_least("speed kept at 50 ms", 100 * quick / slow, 80, "%")

    sc, pages = spark.sparkContext, "gs://data/few/"
    lengths = set()
    jobs: dict[str, tuple[Callable[[], None], Callable[[], None]]] = {
        "the reference job": (
            lambda: peers.trawl_job(spark, pages, out),
            lambda: peers.spark_peer(spark, pages, out),
        ),
        "whole text files and len": (
            lambda: lengths.add(
                len(spark_trawl.whole_text_files(sc, pages).values().map(len).collect())
            ),
            lambda: lengths.add(len(sc.wholeTextFiles(pages).values().map(len).collect())),
        ),
    }
    for name, (ours, peer) in jobs.items():
        bucket.set()
        ours()
        peer()
        bucket.set(**SLOW)
        seconds = bench.time(f"{name}, {few:,} pages at 50 ms: Trawl", ours)
        seconds = bench.time("  Spark, through Hadoop's connector", peer, runs=1) / seconds
        bench.at_least("  Trawl against Spark", seconds, 10)
    spark.stop()
    if lengths != {few}:
        raise AssertionError(f"{few} files gave {lengths} rows")
    return slow
