package trawl.spark.read

import scala.util.Try

import org.apache.spark.SparkContext
import org.apache.spark.rdd.RDD
import org.apache.spark.sql.SparkSession

/** `wholeTextFiles` on Trawl's reader. */
private[spark] object WholeTextFiles {
  def apply(context: SparkContext, paths: Seq[String], partitions: Int): RDD[(String, String)] = {
    require(!context.isStopped, "the SparkContext is stopped")
    val reader = SparkSession.builder().getOrCreate().read.format("trawl")
    if (partitions != 0) reader.option("numPartitions", partitions.toString)
    val files = reader.load(paths: _*).select("path", "text")
    files.rdd.map(row => (row.getString(0), row.getString(1)))
  }

  /** Takes the paths joined by commas, as Spark does. */
  def apply(context: SparkContext, joined: String, partitions: Int): RDD[(String, String)] = {
    val paths = splitAtCommas(joined)
    try apply(context, paths, partitions)
    catch {
      // The comma may be part of a name.
      case error: IllegalArgumentException if paths.size > 1 =>
        Try(apply(context, List(joined), partitions)).getOrElse(throw error)
    }
  }

  /** A comma inside braces belongs to its glob. */
  private def splitAtCommas(globs: String): List[String] = {
    val depths = globs.scanLeft(0) {
      case (depth, '{') => depth + 1
      case (depth, '}') => (depth - 1).max(0)
      case (depth, _)   => depth
    }
    val commas = globs.indices.filter(i => globs(i) == ',' && depths(i) == 0).toList
    (-1 :: commas).zip(commas :+ globs.length).map { case (a, b) => globs.substring(a + 1, b) }
  }
}
