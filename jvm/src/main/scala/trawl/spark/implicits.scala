package trawl.spark

import org.apache.hadoop.io.compress.CompressionCodec
import org.apache.spark.SparkContext
import org.apache.spark.rdd.RDD
import org.apache.spark.sql.functions.{call_function, lit}
import org.apache.spark.sql.{Column, SparkSession}

/** Trawl for Scala: `import trawl.spark.implicits._`. */
object implicits {

  /** The `fields` (JSON) of each page in a string or binary column, as a struct. */
  def trawl_extract(column: Column, fields: String): Column = extract(column, lit(fields))

  /** With the mode `PERMISSIVE`, a bad page fills the field `error` and does not fail the job. */
  def trawl_extract(column: Column, fields: String, mode: String): Column =
    extract(column, lit(fields), lit(mode))

  private def extract(arguments: Column*): Column = {
    Internals.registerFunctions(SparkSession.active)
    call_function(TrawlExtract.Name, arguments: _*)
  }

  implicit final class TrawlSparkContext(private val context: SparkContext) extends AnyVal {

    /**
     * Pairs of path and text, as `wholeTextFiles` gives.
     *
     * @param globs
     *   paths or globs, joined by commas
     * @param partitions
     *   how many to make; 0 lets Trawl choose
     */
    def trawlTextFiles(globs: String, partitions: Int = 0): RDD[(String, String)] =
      read.WholeTextFiles(context, globs, partitions)
  }

  implicit final class TrawlRDD[T](private val rdd: RDD[T]) extends AnyVal {

    /** As `saveAsTextFile`, into one file. Its name chooses the compression. */
    def saveAsSingleTextFile(path: String): Unit =
      write.TextFiles.saveAsSingleTextFile(rdd, path, None)

    def saveAsSingleTextFile(path: String, codec: Class[_ <: CompressionCodec]): Unit =
      write.TextFiles.saveAsSingleTextFile(rdd, path, Some(codec))
  }
}
