package trawl.spark.read

import java.util.OptionalLong

import com.fasterxml.jackson.databind.JsonNode
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.connector.expressions.aggregate.{Aggregation, CountStar}
import org.apache.spark.sql.connector.metric.CustomMetric
import org.apache.spark.sql.connector.read._
import org.apache.spark.sql.sources.Filter
import org.apache.spark.sql.types.{LongType, StructType}

import trawl.spark.Json

/** Gathers what one query pushes down. */
private final class TrawlScanBuilder(request: Request, all: StructType)
    extends SupportsPushDownRequiredColumns
    with SupportsPushDownFilters
    with SupportsPushDownAggregates
    with SupportsPushDownLimit {
  private val native = new PlanNative
  private var columns: Option[StructType] = None
  private var filters = Array.empty[(Filter, JsonNode)]
  private var limit: Option[Int] = None
  private var counting = false

  override def pruneColumns(required: StructType): Unit = columns = Some(required)

  /** What the library takes it applies exactly, so Spark can go on to push a limit. */
  override def pushFilters(offered: Array[Filter]): Array[Filter] = {
    filters = for {
      filter <- offered
      json <- Filters.toJson(filter) if native.isExact(request.json, json.toString)
    } yield (filter, json)
    offered.filterNot(pushedFilters().contains)
  }

  override def pushedFilters(): Array[Filter] = filters.map(_._1)

  /** Planning counts the files anyway, so `count()` needs no tasks that list them again. */
  override def supportCompletePushDown(aggregation: Aggregation): Boolean =
    aggregation.groupByExpressions.isEmpty && native.countsRows(request.json) &&
      aggregation.aggregateExpressions.map(_.isInstanceOf[CountStar]).toList == List(true)

  override def pushAggregation(aggregation: Aggregation): Boolean = {
    counting = supportCompletePushDown(aggregation)
    if (counting) columns = Some(new StructType)
    counting
  }

  override def pushLimit(rows: Int): Boolean = {
    // After a count, the limit is on its one row and not on the files.
    if (!counting) limit = Some(rows)
    !counting
  }

  override def build(): Scan = {
    val pushed = Json.array(filters.toList.map(_._2)).toString
    val json =
      native.scan(request.json, columns.getOrElse(all).json, pushed, limit.fold(-1L)(_.toLong))
    val description = s"Trawl ${request.summary}, " +
      s"PushedFilters: [${pushedFilters().mkString(", ")}]${limit.fold("")(", PushedLimit: " + _)}"
    val scan = new TrawlScan(request, json, description, isFinal = columns.nonEmpty)
    if (counting) new CountScan(scan) else scan
  }
}

private final class CountScan(files: TrawlScan) extends LocalScan {
  override def readSchema(): StructType = new StructType().add("count", LongType, nullable = false)

  override def rows(): Array[InternalRow] =
    Array(InternalRow(files.estimateStatistics().numRows.getAsLong))
}

/**
 * One query's read. Spark asks for its partitions several times, and it lists once.
 *
 * @param json
 *   the library's `Scan`. It holds secrets, so no class that keeps it prints its fields.
 * @param isFinal
 *   false for a scan that Spark builds before pushing down, only to ask for its size
 */
private final class TrawlScan(
    request: Request,
    private val json: String,
    override val description: String,
    isFinal: Boolean
) extends SupportsReportStatistics
    with Batch {

  override val readSchema: StructType = Json.schema(Json.parse(json).get("schema"))

  private lazy val (totals, partitions) = {
    val cluster = new ListingCluster(request, json)
    val lines = request.session.enter(new PlanNative().plan(json, cluster)).split('\n')
    (Json.parse(lines.head), lines.tail.map(new TrawlPartition(_, request.json): InputPartition))
  }

  override def estimateStatistics(): Statistics = new Statistics {
    private def total(name: String) =
      if (isFinal && totals.hasNonNull(name)) OptionalLong.of(totals.get(name).asLong)
      else OptionalLong.empty

    override def sizeInBytes(): OptionalLong = total("bytes")
    override def numRows(): OptionalLong = total("rows")
  }

  override def toBatch: Batch = this

  override def columnarSupportMode(): Scan.ColumnarSupportMode = Scan.ColumnarSupportMode.SUPPORTED

  override def supportedCustomMetrics(): Array[CustomMetric] = Metrics.table.toArray

  override def planInputPartitions(): Array[InputPartition] = partitions

  override def createReaderFactory(): PartitionReaderFactory =
    new TrawlReaderFactory(request.session, json, readSchema)

  // Equal scans let Spark reuse an exchange.
  override def equals(other: Any): Boolean = other match {
    case scan: TrawlScan => scan.json == json
    case _               => false
  }

  override def hashCode: Int = json.hashCode

  override def toString: String = description
}
