package trawl.spark

import java.util

import org.apache.spark.api.java.{JavaPairRDD, JavaSparkContext}
import org.apache.spark.sql.SparkSession

/** What the Python package calls through Py4J. */
object PythonApi {
  def wholeTextFiles(
      context: JavaSparkContext,
      globs: String,
      partitions: Int
  ): JavaPairRDD[String, String] =
    JavaPairRDD.fromRDD(read.WholeTextFiles(context.sc, globs, partitions))

  def wholeTextFiles(
      context: JavaSparkContext,
      paths: util.List[String],
      partitions: Int
  ): JavaPairRDD[String, String] = {
    val all = paths.toArray(Array.empty[String]).toList
    JavaPairRDD.fromRDD(read.WholeTextFiles(context.sc, all, partitions))
  }

  def registerFunctions(spark: SparkSession): Unit = Internals.registerFunctions(spark)
}
