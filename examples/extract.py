"""The main job: fields of every page, to one gzip file.

spark-submit --jars trawl_2.13-VERSION.jar extract.py 'gs://data/*' gs://results/pages.jsonl.gz
"""

import json
import sys

from pyspark.sql import SparkSession

pages, output = sys.argv[1:]
fields = {
    "title": "title",
    "description": "meta[name=description]::attr(content)",
    "headings": ["h1, h2"],
    "links": ["a[href]::attr(href)"],
    "paragraphs": ["p"],
}

spark = SparkSession.builder.getOrCreate()
rows = spark.read.format("trawl").option("fields", json.dumps(fields)).load(pages)
rows.write.format("trawl").mode("overwrite").save(output)

rows.show(5, truncate=100, vertical=True)
print(f"The rows are in {output}")
