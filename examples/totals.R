# Sums columns by key over any number of CSV files. Only the totals reach R.
#   Rscript totals.R trawl_2.13-VERSION.jar 'gs://data/sales/*.csv'
library(sparklyr)
library(dplyr, warn.conflicts = FALSE)
arguments <- commandArgs(trailingOnly = TRUE)

config <- spark_config()
config$sparklyr.jars.default <- arguments[1]
sc <- spark_connect(master = "local", config = config)

lines <- spark_read_source(
  sc, "lines", arguments[2],
  source = "trawl", options = list(rows = "line"), memory = FALSE
)
totals <- lines |>
  filter(offset > 0, value != "") |> # each file's header is at offset 0
  transmute(sale = from_csv(value, "shop STRING, units LONG, cents LONG", map("mode", "FAILFAST"))) |>
  transmute(shop = sql("sale.shop"), units = sql("sale.units"), cents = sql("sale.cents")) |>
  group_by(shop) |>
  summarise(units = sum(units, na.rm = TRUE), cents = sum(cents, na.rm = TRUE)) |>
  arrange(shop) |>
  collect()
cat(sprintf("%s %.0f %.0f\n", totals$shop, totals$units, totals$cents), sep = "")
spark_disconnect(sc)
