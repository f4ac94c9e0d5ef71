"""The Python package's shorthands for PySpark."""

import gzip
import subprocess
import sys

import pytest

import spark_trawl
import testkit.spark
from testkit import SAMPLE_PAGES, SAMPLE_TITLES


def test_jar_path_follows_the_installed_spark(spark):
    assert spark_trawl.jar_path() == spark.conf.get("spark.jars") == testkit.spark.jar()
    assert "trawl_2.12-" in spark_trawl.jar_path("2.12")


def test_read_and_extract_agree(spark):
    fields = {"title": "title", "links": ["a::url(href)"]}
    read = spark_trawl.read(spark, SAMPLE_PAGES, fields=fields, numPartitions=1).drop("path")
    assert [row.title for row in read.collect()] == SAMPLE_TITLES
    files = spark.read.format("binaryFile").load(str(SAMPLE_PAGES)).orderBy("path")
    extracted = files.select(spark_trawl.extract("content", fields).alias("page")).select("page.*")
    assert extracted.collect() == read.collect()


def test_whole_text_files_is_a_drop_in(spark, tmp_path):
    for name in "a.txt", "b.txt", "c.html":
        (tmp_path / name).write_text(f"{name}: 中 😀\r\n")
    globs = f"{tmp_path}/*.txt,{tmp_path}/c.html"
    pairs = spark_trawl.whole_text_files(spark.sparkContext, globs, 2)
    assert pairs.getNumPartitions() == 2
    assert sorted(pairs.collect()) == sorted(spark.sparkContext.wholeTextFiles(globs).collect())


def test_a_comma_in_a_list_or_a_path_is_part_of_a_name(spark, tmp_path):
    names = ["a, b.txt", "c{.txt", "d.txt"]
    for name in names:
        (tmp_path / name).write_text(name)

    def texts(paths):
        return sorted(spark_trawl.whole_text_files(spark.sparkContext, paths).values().collect())

    assert texts([str(tmp_path / name) for name in names]) == names
    assert texts(tmp_path / names[0]) == names[:1]


def test_save_as_single_text_file_spells_items_as_spark_does(spark, tmp_path):
    rdd = spark.sparkContext.parallelize([1, None, "é\nb", b"c", {"k": "v"}], 3)
    spark_trawl.save_as_single_text_file(rdd, tmp_path / "out.gz")
    assert (
        gzip.decompress((tmp_path / "out.gz").read_bytes()).decode()
        == "1\nNone\né\nb\nc\n{'k': 'v'}\n"
    )


@pytest.mark.slow
def test_under_spark_connect(tmp_path):
    program = f"""
import spark_trawl
from pyspark.sql import SparkSession
builder = SparkSession.builder.remote("local[2]").config("spark.jars", spark_trawl.jar_path())
builder.config("spark.connect.grpc.binding.address", "127.0.0.1")
spark = builder.config("spark.sql.extensions", "trawl.spark.TrawlExtensions").getOrCreate()
assert "connect" in type(spark).__module__
pages = spark_trawl.read(spark, {str(SAMPLE_PAGES)!r}, fields={{"title": "title"}}).orderBy("path")
assert [row.title for row in pages.collect()] == {SAMPLE_TITLES!r}
one = spark.sql("SELECT '<h1>a' html").select(spark_trawl.extract("html", {{"h": "h1"}}))
assert one.first()[0].h == "a"
"""
    subprocess.run([sys.executable, "-c", program], cwd=tmp_path, check=True)
