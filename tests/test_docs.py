"""The manual: its examples run, and its links lead somewhere."""

import gzip
import io
import json
import os
import re
import subprocess
import tarfile

import pyarrow
import pytest

import spark_trawl
import testkit.spark
from testkit import DIST, ROOT, SAMPLE_PAGES

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]

# What spark-shell has defined, and the `rdd` that the manual takes as given.
SHELL = """class Example{number}(spark: org.apache.spark.sql.SparkSession) {{
  import org.apache.spark.sql.functions._
  import spark.implicits._
  val sc = spark.sparkContext
  val rdd = sc.parallelize(1 to 3)
  {code}
}}
"""


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


def pages_with(language):
    return [pytest.param(page, id=page.name) for page in PAGES if blocks(page, language)]


def examples(page, language, folder):
    """Buckets become folders, and names absolute, since the JVM has its own current folder."""
    place = r"""gs://|s3a://|(?<=")(?=examples/|\w+\.\w+\.gz")"""
    return [re.sub(place, f"{folder}/", block) for block in blocks(page, language)]


@pytest.fixture
def checkout(tmp_path, monkeypatch):
    """A current folder with the sample pages, and with what the examples' buckets hold."""
    page = (SAMPLE_PAGES / "kettle.html").read_bytes()
    with tarfile.open(tmp_path / "archive", "w") as archive:
        member = tarfile.TarInfo("a.html")
        member.size = len(page)
        archive.addfile(member, io.BytesIO(page))
    files = {
        "data/pages/a.html": page,
        "data/logs/a.log": b"one\ntwo\n",
        "data/crawl/a.warc.gz": gzip.compress((tmp_path / "archive").read_bytes()),
        "crawl/2024-01/day=2024-03-01/site=a/a.html": page,
        "crawl/extra/b.html": page,
        "commoncrawl/crawl-data/CC-MAIN-2024-10/warc.paths.gz": gzip.compress(b"a.html\n"),
        "commoncrawl/a.html": page,
    }
    for name, content in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(content)
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.mark.parametrize("page", pages_with("python"))
def test_python_examples_run(page, spark, checkout):
    csv = checkout / "rows.csv"
    csv.write_text("a\n1\n")
    names = {"spark": spark, "json": json, "df": spark.range(3), "path": str(csv)}
    for code in examples(page, "python", checkout):
        exec(code, names)
        for frame in {"pages", "logs"} & set(names):
            names[frame].collect()


@pytest.mark.parametrize("page", pages_with("sql"))
def test_sql_examples_run(page, spark, checkout):
    testkit.spark.add_sql_function(spark)
    for statement in "".join(examples(page, "sql", checkout)).rstrip(";\n").split(";\n"):
        rows = spark.sql(statement)
        if rows.columns:
            assert [row.title for row in rows.collect()] == ["Stove kettle"]


def test_scala_examples_run(spark, checkout):
    """They are compiled and run in the session's JVM, which spares starting a shell."""
    codes = [code for page in PAGES for code in examples(page, "scala", checkout)]
    source = "".join(SHELL.format(number=n, code=code) for n, code in enumerate(codes))
    (checkout / "Examples.scala").write_text(source)
    jvm = spark._jvm

    def array(kind, *items):
        made = spark.sparkContext._gateway.new_array(kind, len(items))
        made[:] = items
        return made

    flags = ["-usejavacp", "-cp", testkit.spark.jar(), "-d", str(checkout)]
    compiler = jvm.scala.tools.nsc.MainClass()
    assert compiler.process(array(jvm.String, *flags, f"{checkout}/Examples.scala"))
    folder = array(jvm.java.net.URL, jvm.java.net.URL(f"{checkout.as_uri()}/"))
    loader = jvm.java.net.URLClassLoader(folder, jvm.Thread.currentThread().getContextClassLoader())
    for number in range(len(codes)):
        (run,) = loader.loadClass(f"Example{number}").getConstructors()
        run.newInstance(array(jvm.Object, spark._jsparkSession))
    assert gzip.decompress((checkout / "results" / "lines").read_bytes()) == b"1\n2\n3\n"
    assert (checkout / "results" / "titles.txt").read_text() == "Stove kettle\n"


def test_the_programs_examples_run(checkout):
    script = "".join(blocks(ROOT / "docs" / "program.md", "sh"))
    environment = {"PATH": f"{DIST}:{os.environ['PATH']}"}
    printed = subprocess.check_output(["sh", "-ec", script], env=environment, text=True)
    assert '"Stove kettle"' in printed
    assert gzip.decompress((checkout / "pages.jsonl.gz").read_bytes()).count(b"\n") == 3


def test_the_example_of_fields_is_valid():
    (spec,) = blocks(ROOT / "docs" / "fields.md", "json")
    rows = pyarrow.table(spark_trawl.scan(SAMPLE_PAGES, fields=spec))
    assert rows["title"][1].as_py() == "Stove kettle"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(), flags=re.DOTALL)
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / file if file else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
