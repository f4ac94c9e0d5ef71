"""Local Spark, of the version in TRAWL_SPARK, with nothing but Trawl's jar added."""

import os
import subprocess
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from testkit import CACHE, DIST, ROOT

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

VERSION = os.environ.get("TRAWL_SPARK", "4.1.4")
HOME = CACHE / "spark" / VERSION / "pyspark"
JARS = f"{HOME}/jars/*"
SCALA = "2.12" if VERSION.startswith("3.") else "2.13"


def activate() -> None:
    """Makes this version the `pyspark` of this process and of its children."""
    folders = [str(HOME.parent), str(ROOT), str(ROOT / "python")]
    sys.path[:0] = folders
    os.environ.update(
        PYTHONPATH=os.pathsep.join(folders),
        PYSPARK_PYTHON=sys.executable,
        SPARK_HOME=str(HOME),
        SPARK_LOCAL_IP="127.0.0.1",
    )


def jar(scala: str = SCALA) -> str:
    """The packaged jar, by default for this version."""
    (path,) = DIST.glob(f"trawl_{scala}-*.jar")
    return str(path)


def compile_scala(
    sources: Iterable[Path], target: Path, class_path: Iterable[str], spark: str = JARS
) -> str:
    """Compiles into the jar `target`, with the Scala among Spark's jars."""
    jars = os.pathsep.join([*class_path, spark])
    compiler = ["java", "-XX:TieredStopAtLevel=1", "-cp", jars, "scala.tools.nsc.Main"]
    subprocess.run([*compiler, "-usejavacp", "-nowarn", "-d", target, *sources], check=True)
    return str(target)


def start(settings: Mapping[str, str] = {}) -> "SparkSession":
    """A `local[2]` session, with `settings` over the defaults."""
    from pyspark.sql import SparkSession

    defaults = {
        "spark.master": "local[2]",
        "spark.jars": jar(),
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.log.level": "ERROR",
        "spark.sql.session.timeZone": "UTC",
        "spark.sql.warehouse.dir": str(CACHE / "warehouse"),
    }
    return SparkSession.builder.config(map={**defaults, **settings}).getOrCreate()


def add_sql_function(spark: "SparkSession") -> None:
    """Gives a running session the `trawl_extract` that the extension gives a new one."""
    jvm: Any = spark._jvm
    jvm.trawl.spark.PythonApi.registerFunctions(spark._jsparkSession)
