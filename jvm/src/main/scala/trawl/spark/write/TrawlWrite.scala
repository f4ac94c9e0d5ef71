package trawl.spark.write

import scala.util.control.NonFatal

import com.fasterxml.jackson.databind.JsonNode
import org.apache.spark.sql.functions.{col, monotonically_increasing_id}
import org.apache.spark.sql.{DataFrame, SaveMode, SparkSession}
import org.slf4j.LoggerFactory

import trawl.spark.{Internals, Json, SessionInfo}

/**
 * Runs a write as a Spark job of its own.
 *
 * Spark's V2 write would refuse the default save mode, and its commit coordinator counts a
 * speculative attempt as a failure. Here the scheduler returns one attempt for each partition, and
 * only what those staged is published.
 */
private[spark] object TrawlWrite {
  private val log = LoggerFactory.getLogger(getClass)

  def save(df: DataFrame, mode: SaveMode, options: Map[String, String]): Unit = {
    val session = SessionInfo(df.sparkSession)
    val native = new WriteNative
    session.enter {
      val begun = Json.parse(native.begin(request(df, mode, options, session), df.schema.json))
      if (!begun.isNull) {
        val job = begun.get("job").toString
        val outputs =
          try {
            if (begun.get("replaces").asBoolean) native.protect(job, inputs(df))
            stage(arrange(df, begun.get("partitionColumns")), job, session)
          } catch {
            case failure: Throwable =>
              try native.abort(job)
              catch { case second: Exception => failure.addSuppressed(second) }
              throw failure
          }
        Option(native.commit(job, outputs.mkString("[", ",", "]"))).foreach(log.warn(_))
        refreshCaches(df.sparkSession, begun.get("target").asText)
      }
    }
  }

  private def request(
      df: DataFrame,
      mode: SaveMode,
      options: Map[String, String],
      session: SessionInfo
  ): String = {
    def setting(name: String) = df.sparkSession.conf.get(s"spark.sql.$name").trim
    val request = Json.obj().put("mode", mode.name)
    request.replace(
      "options",
      Json.array(options.toSeq.filter(_._2 != null).map(o => Json.strings(Seq(o._1, o._2))))
    )
    request.replace("session", session.json)
    request.replace("printed", Json.strings(Internals.printed(df.sparkSession, options)))
    request
      .putObject("defaults")
      .put("keepNullFields", !setting("jsonGenerator.ignoreNullFields").toBoolean)
      .put("maxRecordsPerFile", setting("files.maxRecordsPerFile").toLong)
      .put(
        "dynamicOverwrite",
        setting("sources.partitionOverwriteMode").equalsIgnoreCase("dynamic")
      )
    request.toString
  }

  private def inputs(df: DataFrame): String = {
    val found = Internals.inputs(df)
    val inputs = Json.obj()
    inputs.replace("requests", Json.array(found.requests.map(Json.parse)))
    inputs.replace("paths", Json.strings(found.paths))
    inputs.toString
  }

  /**
   * Moves the partition columns to the end, as the strings that Spark reads back from a folder's
   * name, and brings each folder's rows together. Within a folder, rows keep their order.
   */
  private def arrange(df: DataFrame, partitionColumns: JsonNode): DataFrame = {
    val keys = Json.items(partitionColumns).map(_.asInt)
    if (keys.isEmpty) df
    else {
      // Names are by position, since a user's may hold dots or differ only in case.
      val names = df.columns.indices.map(index => s"c$index")
      val data = names.indices.diff(keys).map(index => col(names(index)))
      val folders = keys.map(index => col(names(index)))
      val strings = keys.map(index => col(names(index)).cast("string").as(names(index)))
      df.toDF(names: _*)
        .select(data ++ strings :+ monotonically_increasing_id().as("place"): _*)
        .sortWithinPartitions(folders :+ col("place"): _*)
        .drop("place")
    }
  }

  private def stage(df: DataFrame, job: String, session: SessionInfo): Array[String] = {
    val task = new WriteTask(job, df.schema, session)
    Internals.runOnRows(df)((context, rows) => task.run(context, rows))
  }

  /** A cached read of the path would go on giving the old rows, even to new queries. */
  private def refreshCaches(spark: SparkSession, path: String): Unit =
    // This needs a Hadoop file system for the path. With none, Spark cannot have cached it.
    if (Internals.hasCachedQueries(spark))
      try spark.catalog.refreshByPath(path)
      catch { case NonFatal(cause) => log.info(s"cached reads of $path were not refreshed", cause) }
}
