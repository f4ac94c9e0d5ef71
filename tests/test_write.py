"""Writing from real Spark. The commit's failures are tested in native/write."""

import csv
import gzip
import io
import json
import re
import subprocess
import sys
import threading
import zlib

import pytest

import testkit.spark

SPARK_4 = not testkit.spark.VERSION.startswith("3.")


def writer(df, mode=None, **options):
    return df.write.format("trawl").mode(mode).options(**options)


def files(folder):
    """Every file below `folder`, hidden ones too, with the ID in a part's name taken out."""
    paths = (path for path in folder.rglob("*") if path.is_file() or not any(path.iterdir()))
    names = ((str(path.relative_to(folder)), path) for path in paths)
    return {re.sub("-[0-9a-f]{32}", "", name): path.read_bytes() for name, path in names}


def one_member(data):
    inflater = zlib.decompressobj(31)
    text = inflater.decompress(data)
    assert inflater.eof and not inflater.unused_data
    return text


def test_partitions_become_one_gzip_member_that_every_reader_takes(spark, tmp_path):
    # Of the eight partitions, the first, the fourth and the last are empty.
    kept = "int(id / 10000) not in (0, 3, 7)"
    df = spark.range(0, 80_000, 1, 8).where(kept).selectExpr("concat(id, ' é ', sha1(string(id)))")
    lines = [row[0] for row in df.collect()]
    text = "".join(f"{line}\n" for line in lines).encode()
    out = tmp_path / "out.txt.gz"
    writer(df).save(str(out))

    assert list(files(tmp_path)) == ["out.txt.gz"]
    assert one_member(out.read_bytes()) == zlib.decompress(out.read_bytes(), 31) == text
    subprocess.run(["gzip", "-t", out], check=True)
    java = spark._jvm.java
    assert java.util.zip.GZIPInputStream(java.io.FileInputStream(str(out))).readAllBytes() == text
    assert [row.value for row in spark.read.text(str(out)).collect()] == lines

    out = tmp_path / "out.txt.zst"
    writer(df).save(str(out))
    assert subprocess.run(["zstd", "-dc", out], check=True, capture_output=True).stdout == text
    if testkit.spark.VERSION >= "4.1":  # Earlier ones need Hadoop's native library for zstd.
        assert [row.value for row in spark.read.text(str(out)).collect()] == lines


LEAVES = {
    "boolean": ["true", "false"],
    "tinyint": ["-128", "127"],
    "smallint": ["-32768", "32767"],
    "int": ["-2147483648", "2147483647"],
    "bigint": ["-9223372036854775808", "9223372036854775807"],
    "float": ["0.1", "3.4028235e38", "1.4e-45", "NaN", "-Infinity"],
    "double": ["0.1", "1.7976931348623157e308", "4.9e-324", "NaN", "Infinity"],
    "decimal(18,18)": ["-0.000000000000000001", "0.999999999999999999"],
    "decimal(38,2)": ["-" + "9" * 36 + ".99", "0.00", "1.28", "-1.29"],
    "string": ["", r"\"\\ \n\r\t\u0000\u001f é 中 😀 /"],
    "binary": ["", r"\u0000é"],
    "date": ["0001-01-01", "1582-10-10", "2024-02-29", "-0044-03-15", "+12345-01-01"],
    "timestamp": ["1800-01-01 00:00:00", "1969-12-31 23:59:59.999999", "2024-11-03 01:30:00.5"],
    "timestamp_ntz": ["0001-01-01 00:00:00", "2024-03-10 02:30:00.000001"],
    "interval year": ["-3"],
    "interval month": ["14"],
    "interval year to month": ["-178956970-8", "0-1"],
    "interval day": ["-4"],
    "interval hour to minute": ["26:05"],
    "interval minute to second": ["-0:01.5"],
    "interval second": ["100.000001"],
    "interval day to second": ["-106751991 04:00:54.775808", "0 00:00:00"],
}


def test_json_reads_back_for_every_type(spark, tmp_path):
    arrays = [
        "array(" + ", ".join(f"cast('{text}' as {kind})" for text in texts) + ", null)"
        for kind, texts in LEAVES.items()
        # Spark 3.5 hands no intervals to a source of this kind.
        if SPARK_4 or not kind.startswith("interval")
    ]
    if SPARK_4:
        document = {"b": [1, 300, 70000, 2**40, 1.5, 1e300, None], "é": {"": "x" * 70}, "e": []}
        wide = {f"k{n}": [True] * n for n in range(300)}
        variants = [
            f"parse_json('{json.dumps(v, ensure_ascii=False)}')" for v in (document, wide, 7)
        ]
        arrays += [f"array({', '.join(variants)}, null)", "array('a' collate utf8_lcase)"]
    # Each type as a field and as an item, which Spark lays out differently.
    columns = [f"{array} as a{n}" for n, array in enumerate(arrays)]
    columns += [f"get({array}, int(id)) as c{n}" for n, array in enumerate(arrays)]
    columns += [
        "map('k', array(named_struct('a b', id, 'n', string(null))), 'none', null) as `q\"uote`",
        "array(array(), array(id), null) as nested",
        "sequence(0, 70 * id) as long",
        "null as void",
    ]
    out = str(tmp_path / "all.jsonl")
    spark.conf.set("spark.sql.session.timeZone", "America/St_Johns")
    try:
        df = spark.range(0, 6, 1, 1).selectExpr(*columns)
        writer(df).save(out)
        back = spark.read.schema(df.schema).json(out, mode="FAILFAST")
        # As strings, since Python holds neither all of these values nor equal NaNs.
        strings = [f"string(`{name}`)" for name in df.columns]
        assert back.selectExpr(*strings).collect() == df.selectExpr(*strings).collect()
    finally:
        spark.conf.set("spark.sql.session.timeZone", "UTC")


def test_json_is_what_spark_writes(spark, tmp_path):
    from pyspark.ml.linalg import Vectors

    df = spark.createDataFrame([(Vectors.dense([1.5, 2]),)], ["udt"]).selectExpr(
        "udt",
        "map(1, 'a') as keys",
        "string(x'61ff62') as damaged",
        "int(null) as nothing",
        "cast('a' as char(2)) as chars",
        "timestamp'2020-01-02 03:04:05.123' as at",
    )
    for options in [{}, {"ignoreNullFields": "false"}]:
        df.write.json(str(tmp_path / "spark"), "overwrite", **options)
        writer(df, "overwrite", **options).save(str(tmp_path / "trawl.json"))
        theirs = b"".join(part.read_bytes() for part in (tmp_path / "spark").glob("part-*"))
        assert (tmp_path / "trawl.json").read_bytes() == theirs


def test_csv_has_one_header_and_no_formulas(spark, tmp_path):
    texts = ["=cmd|' /C calc'!A0", "-5", ' say "hi", twice\r\n', "a\\", "@x"]
    df = spark.createDataFrame([(text, -n) for n, text in enumerate(texts)], "`=a` string, n int")
    out = tmp_path / "out.csv.gz"
    writer(df).save(str(out))
    rows = list(csv.reader(io.StringIO(one_member(out.read_bytes()).decode(), newline="")))
    safe = ["'" + texts[0], *texts[1:4], "'@x"]
    assert rows == [["'=a", "n"], *([text, str(-n)] for n, text in enumerate(safe))]

    writer(df, "overwrite", escapeFormulas=False).save(str(out))
    back = spark.read.csv(str(out), df.schema, header=True, multiLine=True, escape='"').collect()
    # Spark's reader turns CRLF inside a cell into LF.
    assert back == [(text.replace("\r", ""), -n) for n, text in enumerate(texts)]


def test_folders_are_laid_out_as_spark_lays_them_out(spark, tmp_path):
    key = "array('a/../b', '', null, 'é %')[id % 4] as `k.k`"
    df = spark.range(0, 12, 1, 1).selectExpr("id", key, "date'2024-01-02' as day")
    df = df.sortWithinPartitions(df.id.desc())
    ours, theirs = tmp_path / "trawl", tmp_path / "spark"
    writer(df, maxRecordsPerFile=2, compression="gzip").partitionBy("day", "k.k").save(str(ours))
    df.write.partitionBy("day", "k.k").json(str(theirs))
    assert {p.relative_to(ours) for p in ours.glob("*/*")} == {
        p.relative_to(theirs) for p in theirs.glob("*/*")
    }
    found = files(ours)
    assert found.pop("_SUCCESS") == b""
    parts = [gzip.decompress(found[name]) for name in sorted(found) if "%2F" in name]
    assert parts == [b'{"id":8}\n{"id":4}\n', b'{"id":0}\n']
    read = [sorted(spark.read.json(str(folder)).collect()) for folder in (ours, theirs)]
    assert read[0] == read[1]


def test_save_modes(spark, tmp_path):
    def save(mode, *keys):
        df = spark.range(1).selectExpr(f"'{mode}' as value", f"explode(array{keys}) as key")
        writer(df, mode, outputFormat="text").partitionBy("key").save(str(tmp_path / "out"))
        parts = (tmp_path / "out").glob("*/*")
        return sorted(f"{part.parent.name} {part.read_text().strip()}" for part in parts)

    assert save(None, 1, 2) == ["key=1 None", "key=2 None"]
    with pytest.raises(Exception, match="already exists"):
        save(None, 1, 2)
    assert save("ignore", 3, 4) == ["key=1 None", "key=2 None"]
    assert save("append", 2, 3) == ["key=1 None", "key=2 None", "key=2 append", "key=3 append"]
    spark.conf.set("spark.sql.sources.partitionOverwriteMode", "dynamic")
    try:
        assert save("overwrite", 2, 3) == ["key=1 None", "key=2 overwrite", "key=3 overwrite"]
    finally:
        spark.conf.unset("spark.sql.sources.partitionOverwriteMode")
    assert save("overwrite", 4, 5) == ["key=4 overwrite", "key=5 overwrite"]


@pytest.mark.parametrize("name", ["out", "out.txt.gz"])
def test_an_overwrite_whose_job_fails_leaves_the_old_output(spark, tmp_path, name):
    out = str(tmp_path / name)
    writer(spark.range(3).selectExpr("string(id)"), outputFormat="text").save(out)
    before = files(tmp_path)
    df = spark.range(0, 4, 1, 4).selectExpr("if(id = 3, 'two\\nlines', 'one line') as value")
    with pytest.raises(Exception, match=r"holds a line break.*outputFormat=json"):
        writer(df, "overwrite", outputFormat="text").save(out)
    assert files(tmp_path) == before


def test_an_overwrite_of_what_the_query_reads_is_refused(spark, tmp_path):
    folder = tmp_path / "in put"
    (folder / "deep").mkdir(parents=True)
    (folder / "a.txt").write_text("precious\n")
    (folder / "deep" / "b.txt").write_text("also\n")
    (tmp_path / "link").symlink_to(folder)
    (tmp_path / "links").mkdir()
    (tmp_path / "links" / "a.txt").symlink_to(folder / "a.txt")
    path, before = str(folder), files(folder)

    def trawl(path):
        return spark.read.format("trawl").load(path).select("path")

    def frame(rdd):
        return spark.createDataFrame(rdd.map(repr), "string")

    sc = spark.sparkContext
    spark.read.text(path).createOrReplaceTempView("precious")
    queries = [
        trawl(path),
        trawl(f"{tmp_path}/*/a.txt"),
        trawl(str(tmp_path / "link")),
        spark.read.format("binaryFile").load(f"{path}/deep"),
        spark.read.text(str(tmp_path / "link")),
        spark.sql("select (select max(value) from precious) as last"),
        frame(sc.textFile(f"{path}/*.txt")),
        frame(sc.textFile(f"{tmp_path}/link/a.txt")),
        frame(sc.textFile(f"{tmp_path}/links")),
        frame(sc.wholeTextFiles(f"{tmp_path}/links/*.txt")),
        frame(sc.binaryFiles(f"{tmp_path}/link")),
        frame(spark.read.text(path).rdd),
        frame(trawl(path).rdd),
    ]
    for query in queries:
        with pytest.raises(Exception, match="the query reads from it"):
            writer(query, "overwrite").save(path)
    with pytest.raises(Exception, match="the query reads from it"):
        writer(trawl(path), "overwrite").save(f"{path}/a.txt")
    assert files(folder) == before

    # Spark's text source reads one level, so this folder is not its input.
    writer(spark.read.text(path), "overwrite", outputFormat="text").save(f"{path}/deep")
    assert b"".join(files(folder / "deep").values()) == b"precious\n"


@pytest.mark.slow
def test_an_overwrite_of_what_a_hive_table_links_to_is_refused(tmp_path):
    for folder in "data", "links":
        (tmp_path / folder).mkdir()
    (tmp_path / "data" / "a.txt").write_text("precious\n")
    (tmp_path / "link").symlink_to("data")
    (tmp_path / "links" / "a.txt").symlink_to("../data/a.txt")
    # Hive must be chosen when the JVM starts.
    program = f"""
import pytest, testkit.spark
spark = testkit.spark.start({{"spark.sql.catalogImplementation": "hive"}})
for name in "data", "link", "links":
    spark.sql(f"create table {{name}} (a string) using hive location '{tmp_path}/{{name}}'")
    writer = spark.table(name).write.format("trawl").mode("overwrite")
    with pytest.raises(Exception, match="the query reads from it"):
        writer.save("data")
writer.save("copy.txt")
"""
    subprocess.run([sys.executable, "-c", program], cwd=tmp_path, check=True)
    assert files(tmp_path / "data") == {"a.txt": b"precious\n"}
    assert (tmp_path / "copy.txt").read_text() == "precious\n"


def test_observers_and_caches_learn_of_a_write(spark, tmp_path):
    from pyspark.sql import Observation, functions

    out, seen = str(tmp_path / "out"), Observation()
    writer(spark.range(1)).save(out)
    cached = spark.read.json(out).cache()
    assert cached.count() == 1
    writer(spark.range(3).observe(seen, functions.count("*").alias("rows")), "overwrite").save(out)
    assert spark.read.json(out).count() == 3
    cached.unpersist()
    # `get` would wait for ever if the write were not reported.
    waiter = threading.Thread(target=lambda: seen.get, daemon=True)
    waiter.start()
    waiter.join(60)
    assert not waiter.is_alive()
    assert seen.get == {"rows": 3}


def test_a_retried_task_adds_its_rows_once(spark, tmp_path):
    def rows(index, _):
        from pyspark import TaskContext

        yield from ([f"{index} {n} {'x' * 1000}"] for n in range(1000))
        if index == 1 and TaskContext.get().attemptNumber() == 0:
            raise RuntimeError("the first attempt fails after it has staged rows")

    rdd = spark.sparkContext.parallelize([], 2).mapPartitionsWithIndex(rows)
    writer(spark.createDataFrame(rdd, "value string")).save(str(tmp_path / "out.txt"))
    expected = "".join(f"{index} {n} {'x' * 1000}\n" for index in (0, 1) for n in range(1000))
    assert files(tmp_path) == {"out.txt": expected.encode()}


def test_a_flaky_bucket_gets_whole_output_and_no_leftovers(spark, bucket):
    df = spark.range(0, 4000, 1, 40)
    expected = "".join(f'{{"id":{n}}}\n' for n in range(4000)).encode()
    bucket.set(fail_rate=0.03)
    writer(df, **bucket.options).save("gs://data/r/one.jsonl.gz")
    writer(df.coalesce(2), **bucket.options).save("gs://data/r/parts")
    bucket.set()
    one, success, *parts = bucket.keys()
    assert (one, success) == ("r/one.jsonl.gz", "r/parts/_SUCCESS")
    assert one_member(bucket.get(one)) == b"".join(map(bucket.get, parts)) == expected
    assert bucket.open_uploads() == 0


def test_mistakes_are_refused_before_anything_is_written(spark, tmp_path):
    df = spark.range(1)
    for name, query, options, message in [
        ("o.txt", df, {}, "cast 'id', or use outputFormat=json"),
        ("o.csv", df.selectExpr("array(id) as ids"), {}, "nested column 'ids'"),
        ("o", df.select("id", "id"), {}, "two columns are named 'id'"),
        ("o", df.selectExpr("make_interval(1) as i"), {}, "interval"),
        ("o", df, {"singelFile": True}, "did you mean singleFile"),
        ("o.json", df, {"mode": "append"}, "cannot append to the single file"),
        ("o", df, {"fs.azure.account.key.a": "hunter2"}, "spark.hadoop.fs.azure.account.key.a"),
    ]:
        with pytest.raises(Exception, match=message) as refusal:
            writer(query, **options).save(str(tmp_path / name))
        assert "hunter2" not in str(refusal.value)
    assert files(tmp_path) == {}
    # Spark hides this one by itself.
    writer(df, **{"fs.s3a.secret.key": "hunter2"}).save(str(tmp_path / "o.json"))


def test_an_rdd_is_saved_with_and_without_a_codec_class(spark, tmp_path):
    jvm = spark._jvm
    rdd = spark._jsc.parallelize([1, "two\nlines", None], 4).rdd()
    loader = jvm.Thread.currentThread().getContextClassLoader()
    helpers = loader.loadClass("trawl.spark.write.TextFiles$").getField("MODULE$").get(None)

    def save(name, codec=None):
        codec = codec and loader.loadClass(f"org.apache.hadoop.io.compress.{codec}")
        helpers.saveAsSingleTextFile(rdd, str(tmp_path / name), jvm.scala.Option.apply(codec))
        return (tmp_path / name).read_bytes()

    text = b"1\ntwo\nlines\nnull\n"
    assert save("plain") == one_member(save("a.gz")) == one_member(save("b", "GzipCodec")) == text
    with pytest.raises(Exception, match="use GzipCodec or ZStandardCodec"):
        save("c", "BZip2Codec")
