// Programs that tests/test_jvm.py runs, each in a JVM of its own.

import java.io.File
import java.lang.reflect.InvocationTargetException
import java.net.URLClassLoader
import java.security.PrivilegedExceptionAction

import scala.util.Try

import org.apache.hadoop.fs.Path
import org.apache.hadoop.fs.permission.FsPermission
import org.apache.hadoop.io.compress.GzipCodec
import org.apache.hadoop.security.UserGroupInformation
import org.apache.spark.sql.SparkSession
import org.apache.spark.sql.functions.col

import trawl.spark.implicits._

/** Uses all of the Scala API, and returns without stopping Spark. */
object ScalaApi {
  def main(arguments: Array[String]): Unit = {
    val folder = arguments(0)
    val spark = SparkSession.builder().getOrCreate()
    println("sql " + spark.sql("""select trawl_extract('<p>x', '{"p": "p"}').p""").head().get(0))

    val pages = spark.sparkContext.trawlTextFiles(s"$folder/{a,b}.html,$folder/c.html", 3)
    println(s"partitions ${pages.getNumPartitions}")
    pages.values.saveAsSingleTextFile(s"$folder/plain.txt")
    pages.keys.saveAsSingleTextFile(s"$folder/packed", classOf[GzipCodec])
    println("comma " + spark.sparkContext.trawlTextFiles(s"$folder/d, e.html").values.first())

    val texts = spark.createDataFrame(pages).select(trawl_extract(col("_2"), """{"p": "p"}""")("p"))
    println("extracted " + texts.collect().map(_.getString(0)).mkString(" "))
  }
}

/** Calls the library twice under each of two class loaders. */
object TwoLoaders {
  def main(arguments: Array[String]): Unit = for (_ <- 1 to 2) {
    val loader = new URLClassLoader(Array(new File(arguments(0)).toURI.toURL))
    val native = loader.loadClass("trawl.spark.ExtractNative")
    for (_ <- 1 to 2) {
      try
        native
          .getMethod("schema", classOf[Long])
          .invoke(native.getConstructor().newInstance(), Long.box(0))
      catch {
        case error: InvocationTargetException =>
          val cause = error.getCause
          println(s"own exception ${cause.getClass.getClassLoader eq loader}: ${cause.getMessage}")
      }
    }
  }
}

/** Two users of one driver, on an HDFS that is the default file system. */
object TwoUsers {
  def main(arguments: Array[String]): Unit = {
    val spark = SparkSession.builder().getOrCreate()
    val hdfs = new Path("/").getFileSystem(spark.sparkContext.hadoopConfiguration)
    def as[T](name: String)(body: => T): T = UserGroupInformation
      .createRemoteUser(name)
      .doAs(new PrivilegedExceptionAction[T] { def run(): T = body })
    def load(path: String) = spark.read.format("trawl").option("rows", "line").load(path)

    val home = new Path("/user/alice")
    hdfs.mkdirs(home)
    hdfs.setOwner(home, "alice", null)
    hdfs.setPermission(home, new FsPermission("700"))

    as("alice") {
      spark.range(0, 300000, 1, 3).write.format("trawl").save("ids.csv")
      println(s"alice reads ${load("ids.csv").count()} lines of ${load("*.csv").head().get(0)}")
    }
    println("owner " + hdfs.getFileStatus(new Path(home, "ids.csv")).getOwner)
    println("bob " + Try(as("bob")(load("/user/alice/ids.csv").count())))
  }
}
