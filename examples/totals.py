"""Sums columns by key over any number of CSV files. Only the totals reach the driver.

spark-submit --jars trawl_2.13-VERSION.jar totals.py 'gs://data/sales/*.csv'
"""

import sys

from pyspark.sql import SparkSession
from pyspark.sql.functions import from_csv

spark = SparkSession.builder.getOrCreate()
lines = spark.read.format("trawl").option("rows", "line").load(sys.argv[1])
records = lines.where("offset > 0 AND value != ''")  # each file's header is at offset 0
columns = "shop STRING, units LONG, cents LONG"
sales = records.select(from_csv("value", columns, {"mode": "FAILFAST"}).alias("sale"))
totals = sales.select("sale.*").groupBy("shop").sum("units", "cents").orderBy("shop")
for shop, units, cents in totals.collect():
    print(shop, units, cents)
