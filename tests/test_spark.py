"""What the Spark plugin adds to the engine: columns, push-down, metrics, kills, secrets and SQL."""

import gzip
import json
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import date, datetime, timezone
from decimal import Decimal
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

import pytest
from pyspark.errors import IllegalArgumentException
from pyspark.sql import functions as F

from testkit.spark import add_sql_function

PAGE = """<h1>Café 🐟</h1><b>12.50</b><i>7</i><u>true</u><time>2024-05-06</time>
<ul><li><a href=a>one</a><li>two</ul><table><tr><td>1<td>2<tr><td>3<td>4</table>"""
FIELDS = {
    "title": "h1",
    "price": {"css": "b", "type": "decimal(30,2)"},
    "ratio": {"css": "b", "type": "double"},
    "count": {"css": "i", "type": "int"},
    "stocked": {"css": "u", "type": "boolean"},
    "day": {"css": "time", "type": "date"},
    "items": [{"css": "li", "fields": {"text": ":scope", "link": "a::attr(href)"}}],
    "list": {"css": "ul", "fields": {"links": ["a"], "first": "li"}},
    "cells": "table::table",
}
VALUES = {
    "title": "Café 🐟",
    "price": Decimal("12.50"),
    "ratio": 12.5,
    "count": 7,
    "stocked": True,
    "day": date(2024, 5, 6),
    "items": [{"text": "one", "link": "a"}, {"text": "two", "link": None}],
    "list": {"links": ["one"], "first": "one"},
    "cells": [["1", "2"], ["3", "4"]],
}
NO_VALUES = {**dict.fromkeys(VALUES), "items": []}


def trawl(spark, **options):
    return spark.read.format("trawl").options(**options)


def dicts(frame):
    return [row.asDict(recursive=True) for row in frame.collect()]


def plan(frame):
    return frame._jdf.queryExecution().toString()


@pytest.fixture
def pages(tmp_path):
    """Full and empty pages in turn, more than one byte of a validity bitmap covers."""
    for number in range(19):
        (tmp_path / f"{number:02}.html").write_text(PAGE if number % 3 else "")
    return str(tmp_path)


@pytest.fixture
def stocked(bucket):
    for number in range(10):
        bucket.put(f"p/{number}.html", f"<h1>{'x' * (number + 1)}</h1>".encode())
    return bucket


def test_files_come_as_binary_file_gives_them(spark, tmp_path):
    for name in ["a b%20.html", "中🐟.bin"]:
        (tmp_path / name).write_bytes(name.encode() + bytes(range(256)))
    ours = trawl(spark).load(str(tmp_path))
    theirs = spark.read.format("binaryFile").load(str(tmp_path / "a*"))
    assert ours.dtypes == theirs.dtypes
    first, second = sorted(ours.collect())
    assert [first] == theirs.collect()
    assert second.path == f"file:{tmp_path}/中🐟.bin"
    assert ours.count() == 2


def test_every_type_crosses_with_its_nulls(spark, pages):
    frame = trawl(spark, fields=json.dumps(FIELDS), numPartitions=1).load(pages)
    assert dicts(frame.drop("path")) == [VALUES if n % 3 else NO_VALUES for n in range(19)]

    pruned = frame.select("list.first", "items.link", "length", "charset")
    assert "cells" not in pruned._jdf.queryExecution().executedPlan().toString()
    assert tuple(pruned.collect()[1]) == ("one", ["a", None], len(PAGE.encode()), "UTF-8")


def test_values_that_spark_keeps_outlive_their_batch(spark, tmp_path):
    """Each batch overwrites the one before."""
    words = [f"{n * 7919 % 900:03}" for n in range(900)]
    for number, word in enumerate(words):
        (tmp_path / f"{number:03}").write_text(f"<h1>{word}</h1><p>{word}<!--{' ' * 9000}")
    fields = json.dumps({"word": "h1", "all": ["p"]})
    frame = trawl(spark, fields=fields, numPartitions=1).load(str(tmp_path))
    add_sql_function(spark)
    frame = frame.selectExpr("word", "all", f"trawl_extract(content, '{fields}').word again")
    for is_cached in False, True:
        rows = frame.select("*").cache() if is_cached else frame
        kept = rows.selectExpr("collect_list(word)", "collect_list(all[0])", "collect_list(again)")
        assert tuple(kept.first()) == (words, words, words)
        assert tuple(rows.selectExpr("first(word)", "max(all)").first()) == ("000", ["899"])
    rows.unpersist()
    echoed = frame.select("word", F.udf(lambda all: all[0])("all"))
    assert [tuple(row) for row in echoed.collect()] == [(word, word) for word in words]


def test_a_schema_sets_types_and_times_take_the_session_zone(spark, pages):
    reader = trawl(spark, fields='{"n": "i", "at": "time"}').schema("n smallint, at timestamp")
    frame = reader.load(f"{pages}/01.html").select("n", F.unix_seconds("at"))
    spark.conf.set("spark.sql.session.timeZone", "JST")
    try:
        row = frame.first()
    finally:
        spark.conf.set("spark.sql.session.timeZone", "UTC")
    assert tuple(row) == (7, datetime(2024, 5, 5, 15, tzinfo=timezone.utc).timestamp())


def test_a_query_takes_its_own_session_though_another_is_active(spark, pages):
    other = spark.newSession()
    other.conf.set("spark.sql.session.timeZone", "Asia/Tokyo")
    fields = '{"at": {"css": "time", "type": "timestamp"}}'
    trawl(spark, fields=fields).load(f"{pages}/01.html").createOrReplaceGlobalTempView("shared")
    midnight = datetime(2024, 5, 5, 15, tzinfo=timezone.utc).timestamp()
    own = trawl(other, fields=fields).load(f"{pages}/01.html")
    for frame in own, other.table("global_temp.shared"):
        assert frame.select(F.unix_seconds("at")).first()[0] == midnight


def test_mistakes_fail_at_load_with_the_message_alone(spark, pages):
    with pytest.raises(IllegalArgumentException, match="^unknown option 'feilds'; did you mean"):
        trawl(spark, feilds="{}").load(pages)
    with pytest.raises(IllegalArgumentException, match="nowhere"):
        trawl(spark).load(f"{pages}/nowhere")
    with pytest.raises(IllegalArgumentException, match='No FileSystem for scheme "nosuch"'):
        trawl(spark).load("nosuch://host/a")
    with pytest.raises(Exception, match=r"TrawlException: file:\S+\.html: .*mode=PERMISSIVE"):
        trawl(spark, fields='{"n": {"css": "h1", "type": "int"}}').load(pages).collect()


@pytest.mark.parametrize(
    "condition, kept, fetched",
    [
        ("length > 16", 3, 3),
        ("length in (10, 11, null) or path like '%9.html'", 3, 3),
        ("not (path like 'gs://data/p/1%' or path like '%p/2%') and length <= 13", 2, 2),
        ("modificationTime > '2000-01-01' and path = 'gs://data/p/4.html'", 1, 1),
        ("modificationTime < '2000-01-01'", 0, 0),
        (" or ".join(f"length = {n}" for n in range(18, 200)), 2, 2),
        ("title = 'xx' and length < 15", 1, 5),
        ("title = 'xx' or length < 11", 2, 10),
    ],
    ids=range(8),
)
def test_filters_on_the_listing_prevent_the_fetch(spark, stocked, condition, kept, fetched):
    frame = trawl(spark, fields='{"title": "h1"}', **stocked.options).load("gs://data/p/")
    stocked.take_stats()
    assert len(frame.where(condition).collect()) == kept
    assert stocked.take_stats()["gets"] == fetched


def test_counting_fetches_nothing_and_a_limit_lists_little(spark, bucket, pages, tmp_path):
    bucket.make_up("big/", 50_000, [tmp_path / "01.html"], "hashes")
    frame = trawl(spark, **bucket.options).load("gs://data/big/")
    bucket.take_stats()
    assert frame.count() == 50_000
    stats = bucket.take_stats()
    assert stats["gets"] == 0 and stats["lists"] <= 2 * 50
    assert frame.where("path < 'gs://data/big/'").count() == 0
    assert trawl(spark).load(pages).selectExpr("count(*)").head(2)[0][0] == 19
    lines = trawl(spark, rows="line").load(pages)
    assert lines.count() == 2 * 12

    few = frame.where("length > 0").limit(3)
    assert "PushedLimit: 3" in plan(few)
    assert len(few.collect()) == 3
    stats = bucket.take_stats()
    assert stats["gets"] < 20 and stats["lists"] < 5


def test_a_small_read_is_broadcast_and_listed_once(spark, stocked):
    files = trawl(spark, **stocked.options).load("gs://data/p/").select(F.col("length").alias("id"))
    stocked.take_stats()
    joined = spark.range(10**7).join(files, "id")
    assert "BroadcastHashJoin" in plan(joined)
    assert sorted(row.id for row in joined.collect()) == list(range(10, 20))
    assert stocked.take_stats()["lists"] == 1


def test_the_ui_shows_metrics_summed_over_the_readers_of_a_task(spark, stocked):
    stocked.put("p/_SUCCESS", b"")
    options = {"fields": '{"n": {"css": "h1", "type": "int"}}', "mode": "PERMISSIVE"}
    frame = trawl(spark, numPartitions=3, **options, **stocked.options).load("gs://data/p")
    frame.coalesce(1).collect()

    spark._jsc.sc().listenerBus().waitUntilEmpty()
    store = spark._jsparkSession.sharedState().statusStore()
    execution = store.executionsList().last()
    values, metrics = store.executionMetrics(execution.executionId()), execution.metrics()
    shown = {
        metric.name(): values.apply(metric.accumulatorId())
        for metric in map(metrics.apply, range(metrics.size()))
        if values.contains(metric.accumulatorId())
    }
    expected = {"files read": "10", "files skipped": "1", "bad files": "10", "bytes read": "145 B"}
    assert expected.items() <= shown.items()
    assert int(shown["requests"]) >= 10 and shown["time parsing"].endswith(" s")


@pytest.mark.parametrize("stalled", ["reading", "listing"])
def test_a_killed_task_stops_though_the_store_does_not_answer(spark, bucket, tmp_path, stalled):
    (tmp_path / "page").write_text(PAGE)
    bucket.make_up("big/", 80_000 if stalled == "listing" else 10, [tmp_path / "page"], "hashes")
    frame = trawl(spark, **bucket.options).load("gs://data/big/")
    bucket.set(list_latency_ms=200)

    def running_tasks():
        spark._jsc.sc().listenerBus().waitUntilEmpty()
        (local,) = spark._jsc.sc().statusTracker().getExecutorInfos()
        return local.numRunningTasks()

    def wait_until(condition, seconds):
        deadline = time.monotonic() + seconds
        while not condition():
            assert time.monotonic() < deadline
            time.sleep(0.02)

    if stalled == "reading":
        frame._jdf.queryExecution().toRdd().getNumPartitions()
        bucket.set(latency_ms=60_000)
    with ThreadPoolExecutor() as threads:
        query = threads.submit(frame.collect)
        wait_until(running_tasks, 30)
        bucket.set(latency_ms=60_000, list_latency_ms=60_000)
        time.sleep(0.5)
        spark.sparkContext.cancelAllJobs()
        wait_until(lambda: not running_tasks(), 30)
        assert "cancelled" in str(query.exception())


def test_a_python_udf_under_a_limit_survives_the_early_close(spark, bucket, tmp_path):
    (tmp_path / "page").write_text(PAGE * 100)
    bucket.make_up("big/", 5000, [tmp_path / "page"], "counters")
    frame = trawl(spark, **bucket.options).load("gs://data/big/")
    sizes = frame.select(F.udf(lambda text: len(text), "int")("text").alias("size"))
    for _ in range(2):
        assert sizes.where("size > 0").limit(1).collect()[0].size == len(PAGE) * 100


def test_no_secret_reaches_a_plan_or_an_error(spark, stocked):
    secret = {"fs.s3a.access.key": "dummy", "fs.s3a.secret.key": "hunter2-hunter2"}
    frame = trawl(spark, **secret, **stocked.options).load("gs://data/p/").where("length > 0")
    execution = frame._jdf.queryExecution()
    shown = [plan(frame), execution.optimizedPlan().toJSON(), execution.toRdd().toDebugString()]
    stocked.delete("p/3.html")
    with pytest.raises(Exception, match="gone") as error:
        frame.collect()
    assert not any("hunter2" in text for text in [*shown, str(error.value)])


def test_a_secret_that_hadoop_quotes_is_hidden(spark):
    settings = {"fs.quoting.secret": "hunter2", "fs.quoting.impl": "hunter2"}
    with pytest.raises(Exception, match=r"\*\*\*") as error:
        trawl(spark, **settings).load("quoting://host/a")
    assert "hunter2" not in str(error.value)


def test_credentials_come_from_hadoops_key_store(spark, tmp_path):
    setting, path = "hadoop.security.credential.provider.path", f"localjceks://file{tmp_path}/keys"
    hadoop = spark._jvm.org.apache.hadoop
    configuration = hadoop.conf.Configuration()
    configuration.set(setting, path)
    (keys,) = hadoop.security.alias.CredentialProviderFactory.getProviders(configuration)
    for name, value in {"fs.s3a.access.key": "STORED", "fs.s3a.secret.key": "hunter2"}.items():
        characters = spark.sparkContext._gateway.new_array(spark._jvm.char, len(value))
        characters[:] = list(value)
        keys.createCredentialEntry(name, characters)
    keys.flush()
    signatures = []
    # With no other provider, a failure here cannot fall back on the machine's own identity.
    provider = "org.apache.hadoop.fs.s3a.SimpleAWSCredentialsProvider"
    reader = trawl(spark, **{"fs.s3a.aws.credentials.provider": provider})

    class Refusing(BaseHTTPRequestHandler):
        def do_GET(self):
            signatures.append(self.headers["Authorization"])
            self.send_error(403)

        do_HEAD = do_GET

    with HTTPServer(("127.0.0.1", 0), Refusing) as server:
        Thread(target=server.serve_forever).start()
        spark.conf.set(setting, path)
        try:
            with pytest.raises(Exception, match="403"):
                reader.option("endpoint", f"http://127.0.0.1:{server.server_port}").load(
                    "s3a://b/k"
                )
        finally:
            spark.conf.unset(setting)
            server.shutdown()
    assert signatures and all("Credential=STORED/" in signature for signature in signatures)


def test_a_table_needs_spark_4(spark, pages):
    spark.sql(f"""create table kept using trawl comment 'pages' tblproperties (team = 'crawl')
                  options (path '{pages}', fields '{{"t": "h1"}}')""")
    try:
        if spark.version.startswith("3."):
            with pytest.raises(Exception, match="(?i)not a valid|does not allow|data.?source"):
                spark.table("kept").collect()
        else:
            assert spark.table("kept").where("t = 'Café 🐟'").count() == 12
    finally:
        spark.sql("drop table kept")


def test_sql_views_and_trawl_extract(spark, pages):
    add_sql_function(spark)
    spark.sql(f"""create or replace temporary view pages using trawl
                  options (path '{pages}/0[01].html', extraColumns 'text')""")
    for column in ["text", "content"]:
        query = f"select trawl_extract({column}, :fields) as page from pages order by path"
        frame = spark.sql(query, args={"fields": json.dumps(FIELDS)})
        assert dicts(frame) == [{"page": NO_VALUES}, {"page": VALUES}]
    assert spark.sql("""select trawl_extract('<p>a', '{"p": "p"}').p""").first()[0] == "a"
    assert spark.sql("""select trawl_extract(null, '{"p": "p"}')""").first()[0] is None


def test_trawl_extract_on_stored_bytes_and_bad_pages(spark):
    add_sql_function(spark)
    latin = gzip.compress(b"<meta charset=latin1><p>caf\xe9<b>1")
    frame = spark.createDataFrame([(latin,), (b"<p>a<b>x",), (latin[:-9],), (None,)], "page binary")
    fields = F.lit('{"p": "p::text", "n": {"css": "b", "type": "int"}}')

    def extract(*arguments):
        return [
            row[0] for row in frame.select(F.call_function("trawl_extract", *arguments)).collect()
        ]

    good, unconverted, cut, absent = extract("page", fields, F.lit("permissive"))
    assert (tuple(good), absent) == (("café", 1, None), None)
    assert (unconverted.p, unconverted.n) == ("a", None) and "x" in unconverted.error
    assert cut.p is None and "truncated" in cut.error
    with pytest.raises(Exception, match="'PERMISSIVE' as the third argument"):
        extract("page", fields)
    for arguments, message in [
        (("page", F.lit('{"a": "//h1"}')), "XPath"),
        (("page", F.col("page").cast("string")), "fields must be a constant string"),
        ((F.lit(1), fields), "page must be a string or binary, not int"),
    ]:
        with pytest.raises(Exception, match=message):
            extract(*arguments)


def test_another_scheme_is_read_and_written_through_hadoop(spark, tmp_path):
    view = {"fs.viewfs.mounttable.test.link./mnt": f"file:{tmp_path}"}
    large = bytes(range(256)) * 5000
    (tmp_path / "in" / "deep").mkdir(parents=True)
    (tmp_path / "in" / "a b%20.bin").write_bytes(large)
    (tmp_path / "in" / "deep" / "empty").touch()
    frame = trawl(spark, **view).load("viewfs://test/mnt/in")
    assert {row.path: row.content for row in frame.collect()} == {
        "viewfs://test/mnt/in/a b%20.bin": large,
        "viewfs://test/mnt/in/deep/empty": b"",
    }
    for rows in [3, 2]:
        writer = spark.range(rows).write.format("trawl").options(**view).mode("overwrite")
        writer.save("viewfs://test/mnt/out/ids.csv")
    assert (tmp_path / "out" / "ids.csv").read_text().split() == ["id", "0", "1"]
    assert [path.name for path in (tmp_path / "out").glob("[!.]*")] == ["ids.csv"]
