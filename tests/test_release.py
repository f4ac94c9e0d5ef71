"""What `scripts/build` releases, used from outside the checkout."""

import json
import os
import re
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

import testkit.spark
from testkit import CACHE, DIST, ROOT, SAMPLE_PAGES, SAMPLE_TITLES, titles_in

pytestmark = pytest.mark.release

MAIN_JOB = """
import sys, pyarrow, spark_trawl
from pyspark.sql import SparkSession
assert spark_trawl.jar_path().startswith(sys.prefix)
spark = SparkSession.builder.config("spark.jars", spark_trawl.jar_path()).getOrCreate()
pages = spark_trawl.read(spark, sys.argv[1], fields={"title": "title"})
pages.write.format("trawl").save("pages.jsonl.gz")
assert pyarrow.table(spark_trawl.scan(sys.argv[1])).num_rows == 3
"""


def library(machine, folder):
    with zipfile.ZipFile(testkit.spark.jar()) as jar:
        (name,) = [name for name in jar.namelist() if f"linux-{machine}/lib" in name]
        return Path(jar.extract(name, folder))


@pytest.mark.parametrize("machine", ["x86_64", "aarch64"])
def test_the_library_needs_no_glibc_after_2_28(machine, tmp_path):
    needs = subprocess.check_output(["readelf", "-V", library(machine, tmp_path)], text=True)
    assert max(map(int, re.findall(r"GLIBC_2\.(\d+)", needs))) <= 28


# qemu64 has nothing newer than SSE3, and the Cortex-A53 nothing newer than ARMv8.0.
@pytest.mark.parametrize(("machine", "cpu"), [("x86_64", "qemu64"), ("aarch64", "cortex-a53")])
def test_the_library_runs_on_the_plainest_processor(machine, cpu, tmp_path, web_pages):
    import pyarrow

    from spark_trawl import scan

    found = library(machine, tmp_path)
    compiler = [sys.executable, "-m", "ziglang", "cc", f"--target={machine}-linux-gnu.2.28"]
    includes = ["-I", ROOT / "native" / "ffi" / "include", "-I", pyarrow.get_include()]
    sources = [ROOT / "examples" / "count.c", "-L", found.parent, "-ltrawl"]
    subprocess.run([*compiler, *includes, *sources, "-o", tmp_path / "count"], check=True)
    emulator = [f"qemu-{machine}-static", "-cpu", cpu, "-L", f"/usr/{machine}-linux-gnu"]
    emulator += ["-E", f"LD_LIBRARY_PATH={found.parent}"]
    pages = f"{web_pages}/*.de.*"
    request = json.dumps({"paths": [pages], "options": {"fields": '{"p": ["p"]}'}})
    counted = subprocess.check_output([*emulator, tmp_path / "count", request], text=True)
    assert counted == f"{pyarrow.table(scan(pages)).num_rows} rows\n"

    # The program holds the same engine, and shows the values.
    program = ROOT / "target" / f"{machine}-unknown-linux-gnu" / "release" / "trawl"
    job = ["extract", pages, "--field=body=body::markdown", '--field=links=["a::attr(href)"]']
    emulated = subprocess.check_output([*emulator, program, *job])
    assert emulated == subprocess.check_output([DIST / "trawl", *job])


@pytest.mark.parametrize("source", ["wheel", "git", "folder"])
def test_pip_installs_a_package_that_runs_the_main_job(source, tmp_path):
    clone, venv = tmp_path / "clone", tmp_path / "venv" / "bin"
    subprocess.run(["git", "clone", "--quiet", ROOT, clone], check=True)
    subprocess.run([sys.executable, "-m", "venv", venv.parent], check=True)
    wanted = {"wheel": next(DIST.glob("*.whl")), "git": f"git+file://{ROOT}", "folder": "."}
    environment = {
        **os.environ,
        "PYTHONPATH": str(testkit.spark.HOME.parent),
        "PYSPARK_PYTHON": str(venv / "python"),
        "CARGO_TARGET_DIR": str(CACHE / "pip-target"),  # spares building each dependency again
    }
    subprocess.run(
        [venv / "pip", "install", wanted[source]], cwd=clone, env=environment, check=True
    )
    job = [venv / "python", "-c", MAIN_JOB, SAMPLE_PAGES]
    subprocess.run(job, cwd=tmp_path, env=environment, check=True)
    assert titles_in(tmp_path / "pages.jsonl.gz") == SAMPLE_TITLES
    assert len(subprocess.check_output([venv / "trawl", "ls", SAMPLE_PAGES]).splitlines()) == 3
