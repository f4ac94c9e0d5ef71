"""`spark_trawl.scan` and the C interface under it."""

import gzip
import os
import subprocess
from decimal import Decimal

import duckdb
import polars
import pyarrow
import pytest

from spark_trawl import scan
from testkit import DIST, ROOT, SAMPLE_PAGES, SAMPLE_TITLES

FIELDS = {"title": "title", "price": {"css": ".price", "type": "decimal(10,2)"}, "h": ["h2"]}
PRICES = [Decimal("24.90"), Decimal("1049.50"), Decimal("3200")]


def test_one_scan_serves_pyarrow_polars_and_duckdb():
    pages = scan(SAMPLE_PAGES, fields=FIELDS)
    table = pyarrow.table(pages)
    assert table.column_names == ["path", *FIELDS]
    assert table["title"].to_pylist() == SAMPLE_TITLES
    assert polars.DataFrame(pages)["price"].to_list() == PRICES
    assert duckdb.sql("SELECT sum(price), sum(len(h)) FROM pages").fetchall() == [(sum(PRICES), 1)]


def test_options_take_python_values():
    files = sorted(SAMPLE_PAGES.iterdir())
    pages = scan(files, extraColumns=["text", "charset"], includeHidden=True, charset=None)
    assert pyarrow.table(pages)["charset"].to_pylist() == ["windows-1252", "UTF-8", "Shift_JIS"]


def test_a_path_that_is_not_utf_8(tmp_path):
    path = tmp_path / os.fsdecode("中文.html".encode("gbk"))
    path.write_text("x")
    assert pyarrow.table(scan(path)) == pyarrow.table(scan(tmp_path))


def test_errors_name_their_cause(tmp_path):
    with pytest.raises(ValueError, match="object"):
        scan(tmp_path, fields=["hp"])  # as a dict, this would be {"h": "p"}
    with pytest.raises(ValueError, match="did you mean charset"):
        scan(tmp_path, encoding="gbk")
    with pytest.raises(ValueError, match="nowhere"):
        scan(tmp_path / "nowhere")
    (tmp_path / "cut.html").write_bytes(gzip.compress(b"<p>a")[:-6])
    with pytest.raises(Exception, match=r"cut\.html.*PERMISSIVE"):
        pyarrow.table(scan(tmp_path, fields=FIELDS))


def test_a_failed_stream_never_comes_to_a_clean_end(tmp_path):
    (tmp_path / "cut.html").write_bytes(gzip.compress(b"<p>a")[:-6])
    reader = pyarrow.RecordBatchReader.from_stream(scan(tmp_path, fields=FIELDS))
    for _ in range(2):
        with pytest.raises(pyarrow.ArrowException, match=r"cut\.html"):
            reader.read_next_batch()


def test_fetches_only_as_it_is_read_and_stops_when_dropped(bucket):
    bucket.make_up("p/", 200_000, [SAMPLE_PAGES / "kettle.html"], "counters")
    pages = scan("gs://data/p/", **bucket.options)
    assert bucket.take_stats()["gets"] == 0
    reader = pyarrow.RecordBatchReader.from_stream(pages)
    assert not any(bucket.take_stats().values())  # the path is not checked again
    assert reader.read_next_batch()["path"][0].as_py() == "gs://data/p/page-00000000.html"
    reader.close()
    assert bucket.take_stats()["gets"] < 200_000


def test_the_c_example(tmp_path):
    program = tmp_path / "count"
    includes = ["-I", ROOT / "native" / "ffi" / "include", "-I", pyarrow.get_include()]
    link = ["-L", DIST, "-ltrawl", f"-Wl,-rpath,{DIST}"]
    source = ROOT / "examples" / "count.c"
    subprocess.run(["cc", "-Wall", "-Werror", *includes, source, *link, "-o", program], check=True)
    request = f'{{"paths": ["{SAMPLE_PAGES}"]}}'
    assert subprocess.check_output([program, request], text=True) == "3 rows\n"
    refused = subprocess.run([program, "{}"], capture_output=True, text=True)
    assert refused.returncode == 1 and "paths" in refused.stderr
