"""Hadoop's settings reach the stores, from the driver and from tasks."""

import os
import socket
import subprocess

import pytest

from testkit import CACHE

SECRET = "hunter2hunter2"


@pytest.fixture
def minio(tmp_path):
    """The address of a MinIO server with the private bucket `data`."""
    program = CACHE / "minio/bin/minio"
    if not program.exists():
        pytest.skip("MinIO is not in .cache")
    (tmp_path / "disk/data").mkdir(parents=True)
    with socket.create_server(("127.0.0.1", 0)) as probe:
        address = f"127.0.0.1:{probe.getsockname()[1]}"
    variables = {
        "PATH": os.environ["PATH"],
        "HOME": str(tmp_path),
        "MINIO_ROOT_USER": "tester",
        "MINIO_ROOT_PASSWORD": SECRET,
        "MINIO_UPDATE": "off",
        "MINIO_BROWSER": "off",
    }
    command = [program, "server", "--address", address, tmp_path / "disk"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen(command, env=variables, text=True, **pipes) as server:
        try:
            assert any(line.startswith("API: http") for line in server.stdout)
            yield f"http://{address}"
        finally:
            server.kill()


def test_a_private_bucket_is_written_and_read_with_hadoops_identity(spark, minio):
    hadoop = spark.sparkContext._jsc.hadoopConfiguration()
    settings = {"endpoint": minio, "access.key": "tester", "secret.key": SECRET}
    for name, value in settings.items():
        hadoop.set(f"fs.s3a.bucket.data.{name}", value)
    try:
        rows = spark.range(0, 1000, numPartitions=3).selectExpr("string(id)")
        rows.write.format("trawl").save("s3a://data/out/all.txt.gz")
        reader = spark.read.format("trawl").option("rows", "line")
        lines = reader.load("s3a://data/out/*")
        assert [row.value for row in lines.collect()] == [str(number) for number in range(1000)]
        assert SECRET not in lines._jdf.queryExecution().toString()

        reader.option("fs.s3a.bucket.data.secret.key", "hunter3hunter3")
        with pytest.raises(Exception, match=r"denied.*fs\.s3a\.bucket\.data\.access\.key") as error:
            reader.load("s3a://data/out/*").collect()
        assert "hunter" not in str(error.value)
    finally:
        for name in settings:
            hadoop.unset(f"fs.s3a.bucket.data.{name}")
