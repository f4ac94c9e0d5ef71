package trawl.spark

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

  def registerFunctions(spark: SparkSession): Unit = Internals.registerFunctions(spark)
}
