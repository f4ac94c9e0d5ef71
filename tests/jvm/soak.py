"""Runs 500 queries in one JVM, kills some at random, and prints what it holds early and late."""

import json
import random
import sys
import threading
from pathlib import Path

import testkit.spark
from testkit.bucket import Bucket

folder = Path(sys.argv[1])
for number in range(20):
    (folder / f"{number}.html").write_text(f"<h1>{number}</h1>" + "<p>some words</p>" * 3000)
options = "-Xcheck:jni -Xms700m -XX:+AlwaysPreTouch -XX:TieredStopAtLevel=1"
spark = testkit.spark.start(
    {
        "spark.driver.memory": "700m",
        "spark.driver.extraJavaOptions": options,
        "spark.log.level": "OFF",
        "spark.hadoop.fs.viewfs.mounttable.soak.link./mnt": f"file:{folder}",
    }
)
testkit.spark.add_sql_function(spark)
process = Path("/proc", str(spark._jvm.ProcessHandle.current().pid()))


def held():
    spark._jvm.System.gc()
    status = dict(line.split(":") for line in (process / "status").read_text().splitlines())
    return {
        "threads": int(status["Threads"]),
        "descriptors": len(list((process / "fd").iterdir())),
        "megabytes": int(status["RssAnon"].split()[0]) // 1024,
    }


chance = random.Random(1)
report = {"killed": 0}
with Bucket() as bucket:
    bucket.make_up("p/", 20, folder.iterdir(), "counters")
    bucket.set(latency_ms=30)
    reader = spark.read.format("trawl").options(fields='{"n": "h1"}', **bucket.options)
    for query in range(500):
        frame = reader.load(chance.choice([str(folder), "gs://data/p", "viewfs://soak/mnt"]))
        frame = frame.selectExpr("n", """trawl_extract(text, '{"n": "h1"}').n""")
        killer = threading.Timer(chance.uniform(0, 0.12), spark.sparkContext.cancelAllJobs)
        if chance.random() < 0.5:
            killer.start()
        try:
            rows = frame.collect()
            assert sorted((int(a), int(b)) for a, b in rows) == [(n, n) for n in range(20)]
        except Exception as error:
            if "cancelled" not in str(error):
                raise
            report["killed"] += 1
        killer.cancel()
        if query in (149, 499):
            report["early" if query == 149 else "late"] = held()
print(json.dumps(report))
