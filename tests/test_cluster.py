"""A standalone cluster on loopback: a master, and two workers of two cores each."""

import gzip
import json
import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager

import pytest

import testkit.spark
from testkit import SAMPLE_PAGES

pytestmark = pytest.mark.slow

# Reads the bucket when told to, and then prints when and where each task ran.
APPLICATION = """
import json, sys, urllib.request
import spark_trawl, testkit.spark
master, cores, endpoint, out = sys.argv[1:]
spark = testkit.spark.start({
    "spark.master": master, "spark.cores.max": cores, "spark.executor.cores": "1",
    "spark.executor.memory": "600m", "spark.ui.enabled": "true", "spark.ui.port": "0",
    "spark.scheduler.minRegisteredResourcesRatio": "1",
})
options = {"endpoint": endpoint, "anonymous": True, "numPartitions": 12}
pages = spark_trawl.read(spark, "gs://data/p/", fields={"title": "title"}, **options)
print("ready", flush=True)
input()
pages.write.format("trawl").save(out)
sc = spark.sparkContext
sc._jsc.sc().listenerBus().waitUntilEmpty()
url = f"{sc.uiWebUrl}/api/v1/applications/{sc.applicationId}/stages?details=true"
stages = json.load(urllib.request.urlopen(url))
tasks = [task for stage in stages for task in stage["tasks"].values()]
print(json.dumps([[task["executorId"], task["status"]] for task in tasks]))
"""


@contextmanager
def running(*command, **arguments):
    """A process, and all that it starts."""
    with subprocess.Popen(command, start_new_session=True, **arguments) as process:
        try:
            yield process
        finally:
            subprocess.run(["pkill", "-KILL", "-s", str(process.pid)])


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = str(probe.getsockname()[1])
    master = f"spark://127.0.0.1:{port}"
    environment = {**os.environ, "SPARK_SCALA_VERSION": testkit.spark.SCALA}
    environment["SPARK_MASTER_OPTS"] = "-Dspark.master.rest.enabled=false"

    def daemon(name, *arguments):
        launcher = testkit.spark.HOME / "bin" / "spark-class"
        local = ["--host", "127.0.0.1", "--webui-port", "0"]
        name = f"org.apache.spark.deploy.{name}"
        return stack.enter_context(running(launcher, name, *local, *arguments, env=environment))

    with ExitStack() as stack:
        daemon("master.Master", "--port", port)
        size = ["--cores", "2", "--memory", "2g"]
        folders = [tmp_path_factory.mktemp("worker") for _ in range(2)]
        workers = [daemon("worker.Worker", *size, "--work-dir", at, master) for at in folders]
        yield master, workers


def application(cluster, cores, bucket, out):
    command = [sys.executable, "-c", APPLICATION, cluster[0], str(cores), bucket.endpoint, out]
    return running(*command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


def start(*applications):
    for started in applications:
        assert started.stdout.readline() == "ready\n"
    for started in applications:
        print(file=started.stdin, flush=True)


def tasks_of(started, bucket, out):
    tasks = json.loads(started.stdout.readline())
    with gzip.open(out) as lines:
        paths = [json.loads(line)["path"] for line in lines]
    assert paths == [f"gs://data/{key}" for key in bucket.keys()]
    return tasks


@pytest.fixture
def pages(bucket):
    bucket.make_up("p/", 6000, SAMPLE_PAGES.iterdir(), "hashes")
    bucket.set(latency_ms=300)
    return bucket


def test_two_applications_run_at_once_within_their_cores(cluster, pages, tmp_path):
    outs = {cores: tmp_path / f"{cores}.jsonl.gz" for cores in (1, 2)}
    with ExitStack() as stack:
        both = {n: stack.enter_context(application(cluster, n, pages, outs[n])) for n in outs}
        start(*both.values())
        # Each has staged rows while neither has published.
        while len({path.parent for path in tmp_path.glob(".trawl-*/**/*") if path.is_file()}) < 2:
            assert not any(out.exists() for out in outs.values())
            time.sleep(0.05)
        for cores, started in both.items():
            assert len({executor for executor, _ in tasks_of(started, pages, outs[cores])}) == cores


def test_a_killed_executor_costs_no_row_and_doubles_none(cluster, pages, tmp_path):
    out = tmp_path / "out.jsonl.gz"
    with application(cluster, 2, pages, out) as started:
        start(started)
        fetched = 0
        while fetched < 2200 and started.poll() is None:
            fetched += pages.take_stats()["gets"]
            time.sleep(0.02)
        workers = ",".join(str(worker.pid) for worker in cluster[1])
        newest = ["pgrep", "-n", "-s", workers, "-f", "CoarseGrainedExecutorBackend"]
        os.kill(int(subprocess.check_output(newest)), signal.SIGKILL)
        assert "FAILED" in [status for _, status in tasks_of(started, pages, out)]
    assert list(tmp_path.iterdir()) == [out]
