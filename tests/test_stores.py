"""Hadoop's settings reach the stores, from the driver and from tasks."""

import base64
import email.utils
import hmac
import http.client
import os
import socket
import subprocess

import pytest

from testkit import CACHE
from testkit.writes import check_writes

SECRET = "hunter2hunter2"
AZURE_KEY = base64.b64encode(SECRET.encode()).decode()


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


@pytest.fixture
def azurite(tmp_path):
    """The address of the account `tester`, which has the private container `data`."""
    program = CACHE / "azurite/node_modules/.bin/azurite-blob"
    if not program.exists():
        pytest.skip("Azurite is not in .cache")
    command = [program, "--disableTelemetry", "--silent", "--inMemoryPersistence"]
    command += ["--blobHost", "127.0.0.1", "--blobPort", "0"]
    variables = {"PATH": os.environ["PATH"], "AZURITE_ACCOUNTS": f"tester:{AZURE_KEY}"}
    pipe = subprocess.PIPE
    with subprocess.Popen(command, env=variables, cwd=tmp_path, text=True, stdout=pipe) as server:
        try:
            ready = next(line for line in server.stdout if "successfully listens" in line)
            address = ready.strip().rpartition("http://")[2]
            create_container(address)
            yield f"http://{address}/tester"
        finally:
            server.kill()


def create_container(address):
    headers = {"x-ms-date": email.utils.formatdate(usegmt=True), "x-ms-version": "2023-11-03"}
    # Shared Key signs the verb, eleven standard headers, Azure's own, and the resource.
    signed = ["PUT", *[""] * 11, *(f"{name}:{value}" for name, value in headers.items())]
    signed += ["/tester/tester/data", "restype:container"]
    signature = hmac.digest(SECRET.encode(), "\n".join(signed).encode(), "sha256")
    headers["Authorization"] = f"SharedKey tester:{base64.b64encode(signature).decode()}"
    connection = http.client.HTTPConnection(address)
    connection.request("PUT", "/tester/data?restype=container", headers=headers)
    assert connection.getresponse().status == 201
    connection.close()


def test_every_kind_of_write_works_on_s3(spark, minio):
    keys = {"fs.s3a.access.key": "tester", "fs.s3a.secret.key": SECRET}
    check_writes(spark, "s3a://data/out", endpoint=minio, **keys)


def test_every_kind_of_write_works_on_azure(spark, azurite):
    host = "tester.dfs.core.windows.net"
    spark.conf.set(f"fs.azure.account.key.{host}", AZURE_KEY)
    try:
        check_writes(spark, f"abfss://data@{host}/out", endpoint=azurite)
    finally:
        spark.conf.unset(f"fs.azure.account.key.{host}")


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
