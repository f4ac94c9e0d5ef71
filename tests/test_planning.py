"""Paths, push-down and partitions, as Spark shows them. The rules themselves are tested in Rust."""

import datetime
import gzip

import pytest
from pyspark.sql import functions

from spark_trawl import read


@pytest.fixture
def crawl(bucket, tmp_path):
    """60,000 keys: more than the driver lists by itself."""
    bodies = [tmp_path / str(length) for length in (10, 3000, 200_000)]
    for body in bodies:
        body.write_bytes(b"x" * int(body.name))
    bucket.make_up("crawl/", 60_000, bodies, "counters")
    return bucket


def test_executors_list_a_large_bucket_into_even_partitions(spark, crawl):
    files = read(spark, "gs://data/crawl/*", numPartitions=5, **crawl.options)
    totals = [functions.sum("length"), functions.count_distinct("path")]
    rows = files.withColumn("part", functions.spark_partition_id()).groupBy("part").agg(*totals)
    _, sizes, counts = zip(*rows.collect(), strict=True)
    assert (len(counts), sum(counts)) == (5, 60_000)
    assert max(sizes) <= 1.25 * sum(sizes) / 5
    stats = crawl.take_stats()
    assert stats["gets"] == 0
    assert stats["lists"] <= 3 * 60 + 5


def test_a_limit_or_a_filter_spares_listing_and_fetching(spark, crawl):
    files = read(spark, "gs://data/crawl", **crawl.options)
    assert len(files.limit(3).collect()) == 3
    assert crawl.take_stats()["lists"] <= 2
    some = files.where(files.path.startswith("gs://data/crawl/page-0005001")).where("length < 99")
    assert [row.content for row in some.collect()] == [b"x" * 10] * 4
    stats = crawl.take_stats()
    assert (stats["lists"], stats["gets"]) == (1, 4)


def test_a_plan_leaves_out_new_files_and_notices_lost_ones(spark, crawl):
    lengths = read(spark, "gs://data/crawl", **crawl.options).select("length")
    rows = lengths._jdf.queryExecution().toRdd()
    assert rows.getNumPartitions() > 0
    crawl.put("crawl/page-00059000.new", b"")
    assert rows.count() == 60_000
    for n in range(50_000, 60_000, 500):
        crawl.delete(f"crawl/page-{n:08}.html")
    with pytest.raises(Exception, match="ignoreMissingFiles"):
        rows.count()


def test_paths_are_spelt_as_binary_file_spells_them_and_load_again(spark, tmp_path):
    for name in ["a, b.html", "a%20b.html", "a#1", "中.html", "x[1].html", "x1.html"]:
        (tmp_path / name).write_text(name)
    theirs = spark.read.format("binaryFile").load(str(tmp_path)).collect()
    assert sorted(read(spark, str(tmp_path)).collect()) == sorted(theirs)
    assert sorted(read(spark, [row.path for row in theirs]).collect()) == sorted(theirs)
    with pytest.raises(Exception, match=r"matches nothing: .*\*\.htm"):
        read(spark, f"{tmp_path}/*.htm")


def test_partition_columns_of_a_manifests_files(spark, tmp_path):
    names = ["day=2024-03-01/n=1/a", "day=2024-03-02/n=02/b", "loose"]
    for name in names:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(name)
    (tmp_path / "paths.gz").write_bytes(gzip.compress("\r\n".join(names).encode("utf-8-sig")))
    files = read(spark, f"{tmp_path}/paths.gz", manifest=True, partitionColumns="day date, n int")
    later = files.where("day > '2024-03-01' or n is null").select("day", "n")
    assert list(map(tuple, later.collect())) == [(datetime.date(2024, 3, 2), 2), (None, None)]
