package trawl.spark.read

import com.fasterxml.jackson.databind.JsonNode
import org.apache.spark.sql.SparkSession
import org.apache.spark.sql.connector.metric.CustomMetric
import org.apache.spark.sql.connector.read._
import org.apache.spark.sql.sources.Filter
import org.apache.spark.sql.types.StructType

import trawl.spark.Json

/** Gathers what one query pushes down. */
private final class TrawlScanBuilder(spark: SparkSession, request: Request, all: StructType)
    extends SupportsPushDownRequiredColumns
    with SupportsPushDownFilters
    with SupportsPushDownLimit {
  private val native = new PlanNative
  private var columns: Option[StructType] = None
  private var filters = Array.empty[(Filter, JsonNode)]
  private var limit: Option[Int] = None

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

  override def pushLimit(rows: Int): Boolean = {
    limit = Some(rows)
    true
  }

  override def build(): Scan = {
    val pushed = Json.array(filters.toList.map(_._2)).toString
    val json =
      native.scan(request.json, columns.getOrElse(all).json, pushed, limit.fold(-1L)(_.toLong))
    val description = s"Trawl ${request.summary}, " +
      s"PushedFilters: [${pushedFilters().mkString(", ")}]${limit.fold("")(", PushedLimit: " + _)}"
    new TrawlScan(spark, request, json, description)
  }
}

/**
 * One query's read. Spark asks for its partitions several times, and it lists once.
 *
 * @param json
 *   the library's `Scan`. It holds secrets, so no class that keeps it prints its fields.
 */
private final class TrawlScan(
    spark: SparkSession,
    request: Request,
    private val json: String,
    override val description: String
) extends Scan
    with Batch {

  override val readSchema: StructType = Json.schema(Json.parse(json).get("schema"))

  private lazy val partitions: Array[InputPartition] = {
    val cluster = new ListingCluster(spark.sparkContext, request.session, json, request.summary)
    val lines = request.session.enter(new PlanNative().plan(json, cluster))
    lines.split('\n').filter(_.nonEmpty).map(new TrawlPartition(_, request.json))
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
