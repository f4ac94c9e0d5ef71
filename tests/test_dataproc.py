"""The init action, on a made-up node whose `gcloud` and metadata are shell scripts."""

import hashlib
import os
import shutil
import subprocess
from pathlib import Path

import pytest

import testkit.spark
from testkit import DIST, ROOT, SAMPLE_PAGES, SAMPLE_TITLES, titles_in


class Node:
    def __init__(self, folder):
        self.folder = folder
        self.home = folder / "spark"
        self.jars = self.home / "jars"
        self.release = folder / "bucket" / "trawl"
        for made in self.jars, self.release, folder / "bin":
            made.mkdir(parents=True)
        self.program("get_metadata_value", f'cat "{folder}/${{1#attributes/}}"')
        self.program("gcloud", f'[ "$1 $2" = "storage cp" ] && cp "{folder}"/${{3#gs://}} "$4"')

    def program(self, name, line):
        path = self.folder / "bin" / name
        path.write_text(f"#!/bin/sh\n{line}\n")
        path.chmod(0o755)

    def initialize(self, **metadata):
        for key, value in metadata.items():
            (self.folder / f"trawl-{key}").write_text(str(value))
        path = f"{self.folder}/bin:{os.environ['PATH']}"
        environment = {"PATH": path, "SPARK_HOME": str(self.home)}
        script = ROOT / "scripts" / "dataproc-init.sh"
        return subprocess.run([script], env=environment, capture_output=True, text=True)

    def installed(self):
        return sorted(path.name for path in self.jars.iterdir() if "trawl" in path.name)


@pytest.fixture
def node(tmp_path):
    return Node(tmp_path)


def with_spark(node, version):
    (node.jars / f"spark-core_{version}.jar").touch()
    for scala in "2.12", "2.13":
        (node.release / f"trawl_{scala}-1.0.jar").write_text(scala)


@pytest.mark.parametrize("version", ["2.12-3.5.3", "2.13-3.5.1", "2.13-4.1.2"])
@pytest.mark.parametrize("local", [False, True])
def test_picks_the_jar_replaces_older_ones_and_runs_twice(node, version, local):
    with_spark(node, version)
    (node.jars / "trawl_2.12-0.9.jar").touch()
    sums = ":".join(hashlib.sha256(text).hexdigest().upper() for text in (b"2.12", b"2.13"))
    for _ in range(2):
        done = node.initialize(url=node.release if local else "gs://bucket/trawl/", sha256=sums)
        assert done.returncode == 0, done.stderr
        assert node.installed() == [f"trawl_{version[:4]}-1.0.jar"]


@pytest.mark.parametrize(
    ("version", "metadata", "cause"),
    [
        ("2.12-3.5.3", {}, "trawl-url"),
        ("2.12-3.3.2", {"url": "gs://bucket/trawl"}, "too old"),
        ("2.12-3.5.3", {"url": "gs://bucket/elsewhere"}, "could not fetch"),
        ("2.12-3.5.3", {"url": "gs://bucket/trawl/trawl_2.13-1.0.jar"}, "Scala 2.12"),
        ("2.12-3.5.3", {"url": "gs://bucket/trawl", "sha256": "0" * 64}, "SHA-256"),
    ],
)
def test_a_failure_names_its_cause_and_keeps_the_old_jar(node, version, metadata, cause):
    with_spark(node, version)
    (node.jars / "trawl_2.12-0.9.jar").touch()
    done = node.initialize(**metadata)
    assert done.returncode != 0
    assert cause in done.stderr
    assert node.installed() == ["trawl_2.12-0.9.jar"]


def test_spark_runs_the_main_job_from_the_initialized_node(node, tmp_path):
    for name in "bin", "python":
        shutil.copytree(testkit.spark.HOME / name, node.home / name)
    for jar in (testkit.spark.HOME / "jars").iterdir():
        (node.jars / jar.name).symlink_to(jar)
    for jar in DIST.glob("*.jar"):
        shutil.copy(jar, node.release)
    assert node.initialize(url="gs://bucket/trawl").returncode == 0
    assert node.installed() == [Path(testkit.spark.jar()).name]

    submit = [node.home / "bin" / "spark-submit", ROOT / "examples" / "extract.py"]
    environment = {**os.environ, "SPARK_HOME": str(node.home)}
    out = tmp_path / "pages.jsonl.gz"
    subprocess.run([*submit, SAMPLE_PAGES, out], env=environment, check=True)
    assert titles_in(out) == SAMPLE_TITLES
