"""Shorthands for PySpark. Executors need the jar, but not this package."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from spark_trawl._options import Fields, PathLike, Paths, as_text, fields_json, path_list

if TYPE_CHECKING:
    from pyspark import RDD, SparkContext
    from pyspark.sql import Column, DataFrame, SparkSession


def read(
    spark: "SparkSession", *paths: Paths, fields: Fields | None = None, **options: object
) -> "DataFrame":
    """`spark.read.format("trawl")`, with the fields as a dict. It works under Spark Connect."""
    return spark.read.format("trawl").options(**as_text(fields, options)).load(path_list(paths))


def extract(column: "Column | str", fields: Fields, mode: str = "FAILFAST") -> "Column":
    """A struct of the fields of the HTML in a string or binary column."""
    from pyspark.sql import SparkSession
    from pyspark.sql.functions import call_function, lit

    spark = SparkSession.active()
    # Under Spark Connect there is no JVM here, and the server's extension has the function.
    if "_jsparkSession" in vars(spark):
        _jvm_api(spark.sparkContext).registerFunctions(spark._jsparkSession)
    return call_function("trawl_extract", column, lit(fields_json(fields)), lit(mode))


def whole_text_files(
    sc: "SparkContext", globs: Paths, partitions: int | None = None
) -> "RDD[tuple[str, str]]":
    """The (path, text) pairs of `sc.wholeTextFiles`, listed and fetched in the executors.

    A string may join paths by commas. In a list or a `Path`, a comma is part of a name.
    """
    from pyspark import RDD
    from pyspark.serializers import PairDeserializer, UTF8Deserializer

    paths = path_list([globs])
    given = paths[0] if isinstance(globs, str) else paths
    pairs = _jvm_api(sc).wholeTextFiles(sc._jsc, given, partitions or 0)
    text: Any = UTF8Deserializer()  # type: ignore[no-untyped-call]
    return RDD(pairs, sc, PairDeserializer(text, text))  # type: ignore[no-untyped-call]


def save_as_single_text_file(rdd: "RDD[Any]", path: PathLike) -> None:
    """`rdd.saveAsTextFile`, but to one file. A name that ends in .gz or .zst compresses it."""
    from pyspark.sql import SparkSession

    # Nested, so that it is pickled whole.
    def as_rows(items: Iterable[Any]) -> Iterable[tuple[str]]:
        return ((item.decode() if isinstance(item, bytes) else str(item),) for item in items)

    spark = SparkSession.builder.getOrCreate()
    lines = spark.createDataFrame(rdd.mapPartitions(as_rows), "value string", verifySchema=False)
    options = {"outputFormat": "text", "singleFile": "true", "strictText": "false"}
    lines.write.format("trawl").options(**options).save(*path_list([path]))


def _jvm_api(sc: "SparkContext") -> Any:
    from py4j.java_gateway import JavaPackage

    jvm: Any = sc._jvm
    api = jvm.trawl.spark.PythonApi
    if isinstance(api, JavaPackage):  # what py4j makes of any name that it cannot find
        raise RuntimeError("Spark lacks Trawl's jar: set spark.jars to spark_trawl.jar_path()")
    return api
