"""The jars and the library that come with the package."""

import os
from importlib.util import find_spec
from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent


def find(pattern: str) -> Path:
    """A file of the wheel or, in a checkout, of its dist folder."""
    for folder in _PACKAGE / "bundled", _PACKAGE.parent.parent / "dist":
        for path in folder.glob(pattern):
            return path
    raise FileNotFoundError(
        f"spark_trawl has no {pattern}: install it with pip, or run scripts/build in its checkout"
    )


def jar_path(scala: str | None = None) -> str:
    """The jar for `spark.jars` or `--jars`.

    `scala` is "2.12" or "2.13". It defaults to that of the Spark that PySpark would start.
    """
    scala = scala or _installed_scala()
    if scala not in ("2.12", "2.13"):
        raise ValueError(f"Trawl has jars for Scala '2.12' and '2.13', not for {scala!r}")
    return str(find(f"trawl_{scala}-*.jar"))


def _installed_scala() -> str:
    pyspark = find_spec("pyspark")
    homes = [os.environ.get("SPARK_HOME"), *(pyspark and pyspark.submodule_search_locations or [])]
    for home in filter(None, homes):
        for jar in Path(home, "jars").glob("spark-core_*.jar"):
            return jar.name.removeprefix("spark-core_").split("-")[0]
    raise FileNotFoundError(
        "No Spark was found in SPARK_HOME or in the pyspark package: "
        "install pyspark, or give the cluster's Scala version, as in jar_path('2.13')"
    )
