"""Trawl in JVMs of their own: the Scala API, loading, panics, HDFS and a long life."""

import gzip
import json
import os
import shutil
import subprocess
import sys
from functools import partial
from pathlib import Path

import pytest

from testkit import ROOT
from testkit.spark import HOME, JARS, compile_scala, jar
from testkit.writes import check_writes

SOURCES = ROOT / "tests" / "jvm"
QUICK = "-XX:TieredStopAtLevel=1"


def run(*command, timeout=300):
    done = subprocess.run(command, capture_output=True, text=True, timeout=timeout, cwd=ROOT)
    assert done.returncode == 0, done.stdout + done.stderr[-5000:]
    assert "WARNING in native method" not in done.stdout
    return done.stdout.splitlines()


def java(class_path, *arguments, spark=JARS):
    return ["java", QUICK, "-Xcheck:jni", "-cp", os.pathsep.join([spark, *class_path]), *arguments]


def compile_programs(folder, trawl, spark):
    return compile_scala(SOURCES.glob("*.scala"), folder / "programs.jar", [trawl], spark)


def gradle(*arguments):
    script = 'source scripts/common.sh && run_gradle --no-daemon "$@"'
    run("bash", "-c", script, "scripts/test", *arguments)


def submit(programs, main, *arguments, settings, source=None):
    flags = [f"--conf={name}={value}" for name, value in settings.items()]
    return run(
        *(HOME / "bin" / "spark-submit", "--master=local[2]", "--conf=spark.ui.enabled=false"),
        *(f"--driver-java-options={QUICK} -Xcheck:jni", source or f"--jars={jar()}", *flags),
        *(f"--class={main}", programs, *arguments),
    )


@pytest.fixture(scope="module")
def programs(tmp_path_factory):
    return compile_programs(tmp_path_factory.mktemp("scala"), jar(), JARS)


@pytest.fixture(scope="module")
def probe():
    """The option that loads native/ffi/examples/probe.rs in place of the library."""
    examples = ROOT / os.environ.get("CARGO_TARGET_DIR", "target") / "debug" / "examples"
    library = examples / ("libprobe.dylib" if sys.platform == "darwin" else "libprobe.so")
    if not library.exists():
        pytest.skip("the probe is built by `cargo test -p trawl-ffi`")
    return f"-Dspark.trawl.library.path={library}"


@pytest.fixture(scope="module")
def hdfs(tmp_path_factory):
    gradle("minicluster")
    command = ["java", QUICK, "-cp", f"{ROOT}/build/minicluster/*", SOURCES / "MiniHdfs.java"]
    pipe = subprocess.PIPE
    with subprocess.Popen(
        [*command, tmp_path_factory.mktemp("hdfs")], stdin=pipe, stdout=pipe, text=True
    ) as server:
        yield next(line.strip() for line in server.stdout if line.startswith("hdfs://"))


def check_scala_api(launch, folder):
    """`launch` runs ScalaApi on the folder, with the settings that it is given."""
    for name in ["a", "b", "c", "d, e"]:
        (folder / f"{name}.html").write_text(f"<p>{name}")
    settings = {
        "spark.sql.extensions": "trawl.spark.TrawlExtensions",
        "spark.sql.warehouse.dir": folder / "warehouse",
    }
    printed = launch(settings=settings)
    assert printed[-4:] == ["sql x", "partitions 3", "comma <p>d, e", "extracted a b c"]
    assert (folder / "plain.txt").read_text() == "<p>a\n<p>b\n<p>c\n"
    paths = gzip.decompress((folder / "packed").read_bytes()).decode().split()
    assert paths == [f"file:{folder}/{name}.html" for name in "abc"]


@pytest.mark.spark
def test_the_scala_api_and_a_main_that_never_stops_spark(programs, tmp_path):
    check_scala_api(partial(submit, programs, "ScalaApi", tmp_path), tmp_path)


@pytest.mark.slow
def test_the_oldest_spark_with_scala_2_13(tmp_path):
    gradle("oldestSpark")
    trawl, spark = jar("2.13"), f"{ROOT}/build/oldestSpark/*"
    class_path = [compile_programs(tmp_path, trawl, spark), trawl]

    def launch(settings):
        settings = {**settings, "spark.master": "local[2]", "spark.ui.enabled": "false"}
        flags = [f"-D{name}={value}" for name, value in settings.items()]
        flags.append("--add-opens=java.base/sun.nio.ch=ALL-UNNAMED")  # as spark-submit would
        return run(*java(class_path, *flags, "ScalaApi", tmp_path, spark=spark))

    check_scala_api(launch, tmp_path)


def test_each_class_loader_loads_a_copy_and_leaves_no_file(programs, tmp_path):
    printed = run(*java([programs], f"-Djava.io.tmpdir={tmp_path}", "TwoLoaders", jar()))
    assert printed == ["own exception true: the task has ended"] * 4
    assert not list(tmp_path.iterdir())


def test_a_failed_load_names_its_cause_and_its_mend_on_every_try(programs, tmp_path):
    for option, words in [
        (f"-Djava.io.tmpdir={tmp_path}/none", ["NoSuchFile", "spark.trawl.library.tmpdir"]),
        (f"-Dspark.trawl.library.path={tmp_path}/none", ["cannot read", "library.path"]),
        ("-Dos.arch=sparc", ["no native library for", "sparc", "spark.trawl.library.path"]),
    ]:
        printed = run(*java([programs], option, "TwoLoaders", jar()))
        assert [all(word in line for word in words) for line in printed] == [True] * 4, printed


@pytest.mark.slow
def test_a_folder_that_cannot_run_code(programs, tmp_path):
    if not shutil.which("unshare") or subprocess.run(["unshare", "-rm", "true"]).returncode:
        pytest.skip("mounting a noexec folder needs a namespace")
    folder = tmp_path / "noexec"
    folder.mkdir()
    mounted = ["unshare", "-rm", "sh", "-c", 'mount -t tmpfs -o noexec none "$0" && "$@"', folder]

    def load(*options):
        return run(
            *mounted, *java([programs], f"-Djava.io.tmpdir={folder}", *options, "TwoLoaders", jar())
        )

    assert ["noexec, set spark.trawl.library.tmpdir" in line for line in load()] == [True] * 4
    assert set(load(f"-Dspark.trawl.library.tmpdir={tmp_path}")) == {
        "own exception true: the task has ended"
    }


def test_a_panic_is_an_exception(programs, probe):
    report = "a bug in Trawl stopped the work; please report it: on purpose, 2"
    failure = f"Failure(trawl.spark.TrawlException: {report})"
    assert run(*java([programs, jar()], probe, "trawl.spark.Panic")) == [failure] * 2


@pytest.mark.slow
def test_the_published_jar_loads_by_packages(programs, tmp_path):
    gradle("publishToMavenLocal", f"-Dmaven.repo.local={tmp_path}/maven")
    # With these settings Ivy knows no other repository.
    (tmp_path / "ivy.xml").write_text(
        f"""<ivysettings><settings defaultResolver="local"/><resolvers>
        <ibiblio name="local" m2compatible="true" root="file://{tmp_path}/maven/"/>
        </resolvers></ivysettings>"""
    )
    ivy = {"spark.jars.ivy": tmp_path / "ivy", "spark.jars.ivySettings": tmp_path / "ivy.xml"}
    package = "trawl:" + Path(jar()).stem.replace("-", ":", 1)
    launch = partial(submit, programs, "ScalaApi", tmp_path, source=f"--packages={package}")
    check_scala_api(lambda settings: launch(settings={**ivy, **settings}), tmp_path)


@pytest.mark.slow
def test_hdfs_keeps_the_store_contract(programs, probe, hdfs):
    printed = run(*java([programs, jar()], probe, "trawl.spark.Contract", f"{hdfs}/contract"))
    assert printed[-1] == "kept"


@pytest.mark.slow
def test_every_kind_of_write_works_on_hdfs(spark, hdfs):
    check_writes(spark, f"{hdfs}/writes")


@pytest.mark.slow
def test_hdfs_is_used_as_the_user_who_asks(programs, hdfs):
    *_, alice, owner, bob = submit(
        programs, "TwoUsers", settings={"spark.hadoop.fs.defaultFS": hdfs}
    )
    assert alice == f"alice reads 300001 lines of {hdfs}/user/alice/ids.csv"
    assert owner == "owner alice"
    assert bob.startswith("bob Failure(") and "Permission denied: user=bob" in bob


@pytest.mark.slow
def test_500_queries_with_kills_leave_nothing_behind(tmp_path):
    report = json.loads(run(sys.executable, SOURCES / "soak.py", tmp_path, timeout=1800)[-1])
    print(report)
    assert report["killed"] >= 20
    # The pool of Hadoop's threads comes and goes, and the JVM still compiles.
    for name, slack in {"threads": 30, "descriptors": 30, "megabytes": 60}.items():
        assert report["late"][name] <= report["early"][name] + slack, report
