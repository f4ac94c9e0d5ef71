package trawl.spark.read

import java.util

import org.apache.spark.sql.SparkSession
import org.apache.spark.sql.connector.catalog._
import org.apache.spark.sql.connector.read.ScanBuilder
import org.apache.spark.sql.types.{DataType, StructType}
import org.apache.spark.sql.util.CaseInsensitiveStringMap

import trawl.spark.{Json, SessionInfo}

/** What `load` gives. Spark also makes one before each write, so it checks nothing until asked. */
private[spark] final class TrawlTable(
    spark: SparkSession,
    options: util.Map[String, String],
    userSchema: Option[StructType]
) extends SupportsRead
    with SupportsMetadataColumns {

  private lazy val loaded = new Request(spark, options, userSchema)

  private lazy val (ordinary, metadata) = {
    val columns = Json.parse(loaded.session.enter(new PlanNative().check(loaded.json)))
    (Json.schema(columns.get("ordinary")), Json.schema(columns.get("metadata")))
  }

  override def name(): String = s"trawl ${loaded.summary}"

  override def capabilities(): util.Set[TableCapability] =
    util.EnumSet.of(TableCapability.BATCH_READ)

  override def schema(): StructType = ordinary

  override def metadataColumns(): Array[MetadataColumn] = metadata.fields.map { field =>
    new MetadataColumn {
      override def name(): String = field.name
      override def dataType(): DataType = field.dataType
    }
  }

  override def newScanBuilder(queryOptions: CaseInsensitiveStringMap): ScanBuilder =
    new TrawlScanBuilder(request(queryOptions), ordinary)

  /**
   * Each query takes its own session, as it is now. A view may outlive its cores and credentials or
   * serve other sessions, and Spark 3.5 does not make a reader's session active for `load`.
   */
  def request(queryOptions: CaseInsensitiveStringMap): Request = {
    val merged = new util.TreeMap[String, String](String.CASE_INSENSITIVE_ORDER)
    merged.putAll(options)
    merged.putAll(queryOptions.asCaseSensitiveMap)
    new Request(SparkSession.active, merged, userSchema)
  }
}

/** Options that the library has checked. */
private[spark] final class Request(
    val spark: SparkSession,
    options: util.Map[String, String],
    userSchema: Option[StructType]
) {
  val session: SessionInfo = SessionInfo(spark)

  /** The library's `ReadRequest`. It holds secrets. */
  val json: String = {
    val load = Json.obj()
    val pairs = load.putArray("options")
    options.forEach((name, value) => if (value != null) pairs.addArray().add(name).add(value))
    load.replace("session", session.json)
    userSchema.foreach(schema => load.replace("schema", Json.parse(schema.json)))
    new PlanNative().request(load.toString)
  }

  /** The paths, for plans. */
  lazy val summary: String = {
    val paths = Json.items(Json.parse(json).get("paths"))
    val more = if (paths.size > 3) s" and ${paths.size - 3} more" else ""
    paths.take(3).map(_.asText).mkString(", ") + more
  }
}
