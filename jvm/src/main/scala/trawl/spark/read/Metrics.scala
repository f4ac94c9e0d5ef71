package trawl.spark.read

import java.util.Locale

import org.apache.spark.sql.connector.metric.{CustomMetric, CustomTaskMetric}

import trawl.spark.Json

/** The library's metrics, for the Spark UI. */
private[read] object Metrics {
  lazy val table: Vector[CustomMetric] =
    Json.items(Json.parse(new PlanNative().metricTable())).map { metric =>
      val (name, label) = (metric.get("name").asText, metric.get("label").asText)
      metric.get("unit").asText match {
        case "bytes" => new BytesMetric(name, label)
        case "nanos" => new TimeMetric(name, label)
        case _       => new CountMetric(name, label)
      }
    }

  def forTask(totals: Array[Long]): Array[CustomTaskMetric] =
    Array.tabulate(totals.length)(i => new TaskTotal(table(i).name, totals(i)))
}

/** The total of all of a task's readers so far. */
private final class TaskTotal(override val name: String, override val value: Long)
    extends CustomTaskMetric {

  /** Overrides a method that Spark 4.2 added, which would sum the reports of a task's readers. */
  def mergeWith(other: CustomTaskMetric): CustomTaskMetric =
    if (other.value > value) other else this
}

/** The UI makes a nameless instance of a metric's class to print its total. */
private[spark] abstract class SumMetric(override val name: String, override val description: String)
    extends CustomMetric {
  protected def show(total: Long): String

  override def aggregateTaskMetrics(totals: Array[Long]): String = show(totals.sum)
}

private[spark] final class CountMetric(id: String, label: String) extends SumMetric(id, label) {
  def this() = this("", "")
  protected def show(total: Long): String = "%,d".formatLocal(Locale.ROOT, total)
}

private[spark] final class BytesMetric(id: String, label: String) extends SumMetric(id, label) {
  def this() = this("", "")
  protected def show(total: Long): String =
    if (total < (1 << 20)) "%,d B".formatLocal(Locale.ROOT, total)
    else "%,.1f MiB".formatLocal(Locale.ROOT, total.toDouble / (1 << 20))
}

private[spark] final class TimeMetric(id: String, label: String) extends SumMetric(id, label) {
  def this() = this("", "")
  protected def show(total: Long): String = "%,.3f s".formatLocal(Locale.ROOT, total.toDouble / 1e9)
}
