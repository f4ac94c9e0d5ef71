"""The reference job in Trawl, and in the best of the other tools."""

import gzip
import json
from collections.abc import Iterable, Iterator, Mapping
from multiprocessing import get_context
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pyarrow as pa
import turbohtml

import spark_trawl
from testkit import REFERENCE_FIELDS

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

_TEXTS = pa.list_(pa.string())
_FIELDS = pa.struct(
    [(name, _TEXTS if isinstance(v, list) else pa.string()) for name, v in REFERENCE_FIELDS.items()]
)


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


def spark_peer(spark: "SparkSession", pages: str, out: str, open_cost: int = 1) -> None:
    """`binaryFile`, turbohtml in `mapInArrow`, and Spark's JSON writer."""
    from pyspark.sql.pandas.types import from_arrow_schema

    schema = pa.schema([("path", pa.string()), *_FIELDS])

    def parse(batches: Iterable[Any]) -> Iterator[Any]:
        for batch in batches:
            files = zip(batch["path"].to_pylist(), batch["content"].to_pylist(), strict=True)
            rows = [{"path": path, **extract(page)} for path, page in files]
            yield pa.RecordBatch.from_pylist(rows, schema)

    spark.conf.set("spark.sql.files.openCostInBytes", str(open_cost))
    files = spark.read.format("binaryFile").load(pages).select("path", "content")
    rows = files.mapInArrow(parse, from_arrow_schema(schema))
    rows.write.mode("overwrite").json(out, compression="gzip")
    spark.conf.unset("spark.sql.files.openCostInBytes")


def pool_peer(pages: Path, out: Path) -> None:
    """Two Python processes with turbohtml and `gzip`."""
    files = sorted(path for path in pages.rglob("*") if path.is_file())
    out.mkdir(exist_ok=True)
    half = len(files) // 2
    with get_context("fork").Pool(2) as pool:
        pool.starmap(_write_part, [(files[:half], out / "0.gz"), (files[half:], out / "1.gz")])


def _write_part(files: list[Path], part: Path) -> None:
    with gzip.open(part, "wt", 6, encoding="utf-8") as out:
        for path in files:
            row = {"path": str(path), **extract(path.read_bytes())}
            out.write(json.dumps(row, ensure_ascii=False) + "\n")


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
