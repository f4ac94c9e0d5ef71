"""Lines and archives through Spark, on files that other tools wrote."""

import bz2
import gzip
import json
import os
import tarfile
import zipfile

import pytest

from spark_trawl import read

TITLE = json.dumps({"title": "h1"})


def test_lines_are_those_of_sparks_text_source(spark, tmp_path):
    ends = ["\n", "\r\n", "\r"]
    text = "".join(f"{n} {'é' * (n % 90)}{ends[n % 3]}" for n in range(40_000)).encode()
    (tmp_path / "large.txt").write_bytes(text)
    (tmp_path / "marked.txt").write_bytes(b"\xef\xbb\xbfone\n\nno end")
    (tmp_path / "members.gz").write_bytes(gzip.compress(b"a\nb") + gzip.compress(b"c\n"))
    (tmp_path / "small.bz2").write_bytes(bz2.compress(b"d\r\n"))

    lines = read(spark, tmp_path, rows="line", maxPartitionBytes="1m")

    assert lines.columns == ["path", "offset", "value"]
    assert lines.rdd.getNumPartitions() >= 4
    ours, sparks = (
        rows.select("value").collect() for rows in (lines, spark.read.text(str(tmp_path)))
    )
    assert sorted(ours) == sorted(sparks)


def test_one_large_file_beside_tiny_ones_is_split_evenly(spark, tmp_path):
    with (tmp_path / "large.txt").open("wb") as large:
        large.writelines([b"x" * 99_999 + b"\n"] * 2840)
    for name in ("a.txt", "z.txt"):
        (tmp_path / name).write_text("tiny\n")

    lines = read(spark, tmp_path, rows="line").selectExpr("spark_partition_id() as partition")
    counts = [row["count"] for row in lines.groupBy("partition").count().collect()]

    (tmp_path / "large.txt").unlink()
    assert len(counts) >= 3
    assert sum(counts) == 2842
    assert max(counts) <= 1.25 * sum(counts) / len(counts)


def test_entries_of_archives_that_python_wrote(spark, tmp_path):
    pages, archives = tmp_path / "pages", tmp_path / "archives"
    long_name = "中" * 60 + ".html"
    for folder in (pages, archives):
        folder.mkdir()
    (pages / "a.html").write_text("<h1>a</h1>")
    (pages / long_name).write_text("<h1>long</h1>")
    os.symlink("a.html", pages / "link.html")
    for name, form in [("gnu", tarfile.GNU_FORMAT), ("pax", tarfile.PAX_FORMAT)]:
        with tarfile.open(archives / name, "w:gz", format=form) as tar:
            tar.add(pages, ".")
    with zipfile.ZipFile(archives / "zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.write(pages / "a.html", "a.html")
        with archive.open(long_name, "w", force_zip64=True) as member:
            member.write(b"<h1>long</h1>")

    rows = read(spark, archives, rows="entry", fields=TITLE).collect()

    found = [(row.entry.removeprefix("./"), row.title, row.status) for row in rows]
    assert found == [("a.html", "a", None), (long_name, "long", None)] * 3
    with pytest.raises(Exception, match="rows=entry"):
        read(spark, archives, fields=TITLE).collect()

    (archives / "zip").write_bytes((archives / "zip").read_bytes()[:-30])
    bad = read(spark, archives, rows="entry", mode="PERMISSIVE").where("error is not null")
    assert [row.path for row in bad.collect()] == [f"file:{archives}/zip"]
