"""The examples, run as their first lines say."""

import os
import random
import subprocess

import pytest

import testkit.spark
from testkit import CACHE, ROOT, SAMPLE_PAGES, SAMPLE_TITLES, titles_in


def run_example(name, *arguments, cwd):
    script = ROOT / "examples" / name
    if name.endswith(".R"):
        if not (CACHE / "r").exists():
            pytest.skip("R is not in .cache/r")
        command = [CACHE / "r" / "bin" / "Rscript", script, testkit.spark.jar()]
    else:
        submit = testkit.spark.HOME / "bin" / "spark-submit"
        command = [submit, "--jars", testkit.spark.jar(), script]
    environment = {**os.environ, "SPARK_VERSION": testkit.spark.VERSION}
    return subprocess.check_output([*command, *arguments], cwd=cwd, env=environment, text=True)


@pytest.mark.slow
def test_sparklyr_reads_pages_and_writes_one_file(tmp_path):
    run_example("extract.R", SAMPLE_PAGES, tmp_path / "pages.jsonl.gz", cwd=tmp_path)
    assert titles_in(tmp_path / "pages.jsonl.gz") == SAMPLE_TITLES


@pytest.mark.parametrize("name", ["totals.py", pytest.param("totals.R", marks=pytest.mark.slow)])
def test_totals_over_thousands_of_csv_files(name, tmp_path):
    rng = random.Random(1)
    totals = {shop: [0, 0] for shop in ("east", "north, upper", "west")}
    for n in range(3000):
        lines = [rng.choice(["", "\ufeff"]) + "shop,units,cents"]
        for shop in rng.choices(list(totals), k=n % 5):
            units, cents = rng.randrange(100), rng.randrange(10_000)
            totals[shop][0] += units
            totals[shop][1] += cents
            lines.append(f'"{shop}",{units},{cents}')
        text = rng.choice(["\n", "\r\n"]).join(lines + [""] * (n % 3))
        (tmp_path / f"{n}.csv").write_bytes(text.encode())
    printed = run_example(name, f"{tmp_path}/*.csv", cwd=tmp_path)
    assert printed.splitlines()[-3:] == [f"{shop} {u} {c}" for shop, (u, c) in totals.items()]
