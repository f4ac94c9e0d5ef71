"""`rows=line` beside `spark.read.text`, on many small files and on one large one."""

import random
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import spark_trawl
import testkit.spark
from bench.harness import Bench

if TYPE_CHECKING:
    from pyspark.sql import DataFrame, SparkSession


def run(bench: Bench) -> None:
    lines = log_lines(100_000)
    count, size = bench.scaled(100_000), bench.scaled(2_000_000_000)
    small = small_files(bench.scratch / "small", lines, count)
    large = large_file(bench.scratch / "large.log", lines, size)
    warm_up = small_files(bench.scratch / "warm-up", lines, 2000)
    large_file(warm_up / "large.log", lines, 200_000_000)

    spark = testkit.spark.start({"spark.driver.memory": "4g"})
    for read in (trawl, text):
        totals(read(spark, warm_up))
    for label, path, target, peers in [
        (f"{count:,} small files", small, 2, [text, text_with_no_open_cost]),
        (f"one file of {size / 1e9:g} GB", large, 1, [text]),
    ]:
        answers: set[Any] = set()
        seconds = []
        for read in (trawl, *peers):
            load_into_cache(path)
            timed = partial(job, spark, read, path, answers)
            seconds.append(bench.time(f"{label}, {read.__doc__}", timed))
        if len(answers) != 1:
            raise AssertionError(f"the readers disagree on {label}: {answers}")
        bench.at_least(f"{label}, Trawl against spark.read.text", seconds[1] / seconds[0], target)
    spark.stop()


def load_into_cache(path: Path) -> None:
    """A file that was just written need not be cached, and the first reader would pay for that."""
    for file in path.iterdir() if path.is_dir() else [path]:
        with file.open("rb") as opened:
            while opened.read(1 << 20):
                pass


def job(spark: "SparkSession", read: Any, path: Path, answers: set[Any]) -> None:
    answers.add(totals(read(spark, path)))
    spark.conf.unset("spark.sql.files.openCostInBytes")


def trawl(spark: "SparkSession", path: Path) -> "DataFrame":
    """Trawl"""
    return spark_trawl.read(spark, str(path), rows="line")


def text(spark: "SparkSession", path: Path) -> "DataFrame":
    """spark.read.text"""
    return spark.read.text(str(path))


def text_with_no_open_cost(spark: "SparkSession", path: Path) -> "DataFrame":
    """spark.read.text with openCostInBytes=1"""
    spark.conf.set("spark.sql.files.openCostInBytes", "1")
    return text(spark, path)


def totals(rows: "DataFrame") -> tuple[int, ...]:
    """Hashes every line, so that neither reader can leave any unread."""
    return tuple(rows.selectExpr("count(*)", "sum(shiftright(xxhash64(value), 32))").collect()[0])


def log_lines(count: int) -> list[bytes]:
    """Lines of a web server's log, of about 100 bytes, some of them not ASCII."""
    chance = random.Random(1)
    words = ["news", "product", "search", "2024", "café", "images", "index.html", "api", "v2"]

    def line(size: int) -> str:
        client = f"10.0.{chance.randrange(256)}.{chance.randrange(256)}"
        path = "/".join(chance.choices(words, k=chance.randint(1, 8)))
        return f'{client} - - [01/Jun/2024:12:00:00 +0000] "GET /{path} HTTP/1.1" 200 {size}\n'

    return [line(n).encode() for n in range(count)]


def small_files(folder: Path, lines: list[bytes], count: int) -> Path:
    """Files of 20 lines each."""
    folder.mkdir()
    for n in range(count):
        start = n * 19 % (len(lines) - 20)
        (folder / f"{n:06}.log").write_bytes(b"".join(lines[start : start + 20]))
    return folder


def large_file(path: Path, lines: list[bytes], size: int) -> Path:
    block = b"".join(lines)
    with path.open("wb") as file:
        file.writelines([block] * max(1, round(size / len(block))))
    return path
