# Fields of every page, to one gzip file, from sparklyr.
#   Rscript extract.R trawl_2.13-VERSION.jar 'gs://data/*' gs://results/pages.jsonl.gz
library(sparklyr)
arguments <- commandArgs(trailingOnly = TRUE)

config <- spark_config()
config$sparklyr.jars.default <- arguments[1]
sc <- spark_connect(master = "local", config = config)

fields <- '{"title": "title", "links": ["a::url(href)"]}'
# Without memory = FALSE, sparklyr reads and caches every page at once.
pages <- spark_read_source(
  sc, "pages", arguments[2],
  source = "trawl", options = list(fields = fields), memory = FALSE
)
spark_write_source(pages, "trawl", options = list(path = arguments[3]))
spark_disconnect(sc)
