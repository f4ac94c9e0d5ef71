"""The reference job in Trawl, and in the best of the other tools."""

import gzip
import json
import os
import subprocess
from collections.abc import Callable, Iterable, Iterator, Mapping
from multiprocessing import get_context
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar
from urllib.request import urlretrieve

import pyarrow as pa
import turbohtml

import spark_trawl
from testkit import CACHE, PROGRAM, REFERENCE_FIELDS

if TYPE_CHECKING:
    from pyspark.sql import DataFrame, SparkSession

T = TypeVar("T")

CORES = os.cpu_count() or 1

_TEXTS = pa.list_(pa.string())
_SCHEMA = pa.schema(
    (name, _TEXTS if isinstance(spec, list) else pa.string())
    for name, spec in {"path": "", **REFERENCE_FIELDS}.items()
)


def maven_jar(path: str) -> str:
    """The jar at this path of Maven Central, fetched once."""
    jar = CACHE / path.rsplit("/", 1)[1]
    if not jar.exists():
        fetched, _ = urlretrieve(f"https://repo.maven.apache.org/maven2/{path}", f"{jar}.part")
        os.replace(fetched, jar)
    return str(jar)


def trawl_program(*arguments: str | Path) -> None:
    command = [str(PROGRAM), "extract", "--quiet", "--fields", json.dumps(REFERENCE_FIELDS)]
    subprocess.run([*command, *arguments], check=True, stdout=subprocess.DEVNULL)


def trawl_job(spark: "SparkSession", pages: str, out: str, store: Mapping[str, str] = {}) -> None:
    rows = spark_trawl.read(spark, pages, fields=REFERENCE_FIELDS, **store)
    rows.write.format("trawl").options(compression="gzip", **store).mode("overwrite").save(out)


def fields_of(document: Any) -> dict[str, Any]:
    """The five reference fields of a turbohtml document."""
    title = document.select_one("title")
    description = document.select_one("meta[name=description][content]")
    return {
        "title": None if title is None else _text(title),
        "description": None if description is None else description.attr("content"),
        "headings": [_text(heading) for heading in document.select("h1, h2")],
        "links": [link.attr("href") for link in document.select("a[href]")],
        "paragraphs": [_text(paragraph) for paragraph in document.select("p")],
    }


def extract(page: bytes) -> dict[str, Any]:
    return fields_of(turbohtml.parse(page, positions=False))


def _text(element: Any) -> str:
    return " ".join(element.text.split())


def spark_peer(spark: "SparkSession", pages: str, out: str) -> None:
    """`binaryFile`, turbohtml in `mapInArrow`, and Spark's JSON writer."""
    rows = parse_in_python(binary_files(spark, pages))
    rows.write.mode("overwrite").json(out, compression="gzip")


def binary_files(spark: "SparkSession", pages: str) -> "DataFrame":
    """Without this setting, small files make thousands of partitions. Trawl ignores it."""
    spark.conf.set("spark.sql.files.openCostInBytes", "1")
    return spark.read.format("binaryFile").load(pages).select("path", "content")


def parse_in_python(files: "DataFrame") -> "DataFrame":
    from pyspark.sql.pandas.types import from_arrow_schema

    def parse(batches: Iterable[Any]) -> Iterator[Any]:
        for batch in batches:
            pages = zip(batch["path"].to_pylist(), batch["content"].to_pylist(), strict=True)
            rows = [{"path": path, **extract(page)} for path, page in pages]
            yield pa.RecordBatch.from_pylist(rows, _SCHEMA)

    return files.mapInArrow(parse, from_arrow_schema(_SCHEMA))


def in_pool(work: Callable[..., T], tasks: Iterable[tuple[Any, ...]]) -> list[T]:
    """A Python process for each core, since the program and `scan` take them all too."""
    with get_context("fork").Pool(CORES) as pool:
        return pool.starmap(work, tasks, 1)


def shares(pages: Path) -> list[list[str]]:
    files = sorted(entry.path for entry in os.scandir(pages))
    return [files[len(files) * n // CORES : len(files) * (n + 1) // CORES] for n in range(CORES)]


def pool_peer(pages: Path, out: Path, level: int = 6) -> None:
    """A pool with turbohtml and `gzip`."""
    out.mkdir(exist_ok=True)
    in_pool(_write_part, [(files, out / f"{n}.gz", level) for n, files in enumerate(shares(pages))])


def pool_table(pages: Path) -> Any:
    """The same pool, giving an Arrow table."""
    return pa.concat_tables(in_pool(_table_of, zip(shares(pages))))


def _rows(files: list[str]) -> Iterator[dict[str, Any]]:
    for path in files:
        with open(path, "rb", buffering=0) as page:
            yield {"path": path, **extract(page.read())}


def _table_of(files: list[str]) -> Any:
    return pa.Table.from_pylist(list(_rows(files)), _SCHEMA)


def _write_part(files: list[str], part: Path, level: int) -> None:
    with gzip.open(part, "wt", level, encoding="utf-8") as out:
        out.writelines(json.dumps(row, ensure_ascii=False) + "\n" for row in _rows(files))


def daft_peer(endpoint: str, prefix: str, out: Path, connections: int) -> None:
    """Daft with a turbohtml function. It reads the mock bucket as S3, which Daft lets one aim."""
    import daft

    s3 = daft.io.S3Config(
        endpoint_url=endpoint,
        region_name="us-east-1",
        anonymous=True,
        use_ssl=False,
        max_connections=connections,
    )
    config = daft.io.IOConfig(s3=s3)

    @daft.func(return_dtype=daft.DataType.string())  # type: ignore[untyped-decorator]
    def parse(path: str, page: bytes) -> str:
        return json.dumps({"path": path, **extract(page)}, ensure_ascii=False) + "\n"

    files = daft.from_glob_path(f"s3://data/{prefix}*", io_config=config)
    pages = daft.col("path").download(max_connections=connections, io_config=config)
    rows = files.select(parse(daft.col("path"), pages).alias("line"))
    with gzip.open(out, "wt", 6, encoding="utf-8") as lines:
        for batch in rows.to_arrow_iter():
            lines.writelines(batch["line"].to_pylist())
