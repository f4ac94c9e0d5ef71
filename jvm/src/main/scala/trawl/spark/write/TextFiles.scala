package trawl.spark.write

import org.apache.hadoop.io.compress.{CompressionCodec, GzipCodec, ZStandardCodec}
import org.apache.spark.rdd.RDD
import org.apache.spark.sql.types.StructType
import org.apache.spark.sql.{Row, SaveMode, SparkSession}

private[spark] object TextFiles {

  /** As `saveAsTextFile`, but to one file. With no codec, the name decides on compression. */
  def saveAsSingleTextFile(
      rdd: RDD[_],
      path: String,
      codec: Option[Class[_ <: CompressionCodec]]
  ): Unit = {
    val options =
      Map("path" -> path, "outputFormat" -> "text", "singleFile" -> "true", "strictText" -> "false")
    val named = codec.map(codec => "compression" -> compression(codec))
    val rows = rdd.map(element => Row(String.valueOf(element: Any)))
    val schema = new StructType().add("value", "string")
    val lines = SparkSession.builder().getOrCreate().createDataFrame(rows, schema)
    TrawlWrite.save(lines, SaveMode.ErrorIfExists, options ++ named)
  }

  private def compression(codec: Class[_]): String =
    if (classOf[GzipCodec].isAssignableFrom(codec)) "gzip"
    else if (classOf[ZStandardCodec].isAssignableFrom(codec)) "zstd"
    else
      throw new IllegalArgumentException(
        s"saveAsSingleTextFile cannot compress with ${codec.getName}; use GzipCodec or ZStandardCodec"
      )
}
