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
from testkit import DIST, ROOT, SAMPLE_PAGES

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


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


@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, "python")], ids=lambda p: p.name)
def test_python_examples_run(page, spark, checkout):
    csv = checkout / "rows.csv"
    csv.write_text("a\n1\n")
    names = {"spark": spark, "json": json, "df": spark.range(3), "path": str(csv)}
    for block in blocks(page, "python"):
        # Buckets become folders, and names absolute, since the JVM has its own current folder.
        code = re.sub(r'"(gs://|s3a://|(?=examples/|\w+\.\w+\.gz"))', f'"{checkout}/', block)
        exec(code, names)
        for frame in {"pages", "logs"} & set(names):
            names[frame].collect()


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
