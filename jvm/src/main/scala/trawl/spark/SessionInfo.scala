package trawl.spark

import java.io.IOException
import java.time.ZoneId

import com.fasterxml.jackson.databind.JsonNode
import org.apache.hadoop.conf.Configuration
import org.apache.hadoop.fs.FileSystem
import org.apache.spark.network.util.JavaUtils
import org.apache.spark.sql.SparkSession

import trawl.spark.hadoop.{HadoopServer, HadoopSettings}

/**
 * What a job takes from its Spark session.
 *
 * @param json
 *   the library's `Session`. It holds secrets, and stays on the driver: requests carry their own.
 */
private[spark] final class SessionInfo private (@transient val json: JsonNode, user: String)
    extends Serializable {

  /** Runs native calls that may touch a store, on the driver or in a task. */
  def enter[T](body: => T): T = {
    HadoopServer.lend(user)
    body
  }
}

private[spark] object SessionInfo {
  def apply(spark: SparkSession): SessionInfo = {
    // As in Spark, whatever is set on the session also counts as a setting of Hadoop's.
    val hadoop = new Configuration(spark.sparkContext.hadoopConfiguration)
    spark.conf.getAll.foreach { case (name, value) =>
      if (!name.startsWith("spark.") && value != null) hadoop.set(name, value)
    }
    val user = HadoopSettings.currentUser()
    val partitionBytes = spark.conf.get("spark.sql.files.maxPartitionBytes")
    val json = Json
      .obj()
      .put("zone", zone(spark.conf.get("spark.sql.session.timeZone")))
      .put("defaultFs", FileSystem.getDefaultUri(hadoop).toString)
      .put("workingDir", workingDirectory(hadoop).orNull)
      .put("cores", spark.sparkContext.defaultParallelism)
      .put("maxPartitionBytes", JavaUtils.byteStringAsBytes(partitionBytes))
      .put(
        "ignoreMissingFiles",
        spark.conf.get("spark.sql.files.ignoreMissingFiles").trim.toBoolean
      )
    val settings = HadoopSettings.from(hadoop) + (HadoopSettings.UserKey -> user)
    json.putObject("settings").replace("hadoop", Json.obj(settings))
    new SessionInfo(json, user)
  }

  /** Spark takes Java's three-letter names of zones, which the library does not know. */
  def zone(name: String): String = ZoneId.SHORT_IDS.getOrDefault(name, name)

  /** Trawl can read a default file system that Hadoop has no connector for. */
  private def workingDirectory(hadoop: Configuration): Option[String] =
    try Some(FileSystem.get(hadoop).getWorkingDirectory.toString)
    catch { case _: IOException => None }
}
