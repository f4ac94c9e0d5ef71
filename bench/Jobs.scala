import java.io.{ByteArrayInputStream, File, FileOutputStream}
import java.nio.file.Files

import scala.collection.JavaConverters._

import org.apache.hadoop.io.compress.GzipCodec
import org.apache.spark.rdd.RDD
import org.apache.spark.sql.functions.col
import org.apache.spark.sql.{DataFrame, SparkSession}
import org.jsoup.Jsoup

import trawl.spark.implicits._

/** The jobs of contests.py that are written in Scala, each beside its peer. */
final class Jobs(spark: SparkSession, fields: String) {
  private val context = spark.sparkContext
  private var starts: RDD[String] = context.emptyRDD

  def reference(pages: String, out: String): Unit = {
    val rows = spark.read.format("trawl").option("fields", fields).load(pages)
    rows.write.format("trawl").option("compression", "gzip").save(out)
  }

  def referenceWithJsoup(files: DataFrame, out: String): Unit =
    jsoup(files).write.option("compression", "gzip").json(out)

  def drain(rows: DataFrame): Unit = rows.write.format("noop").mode("overwrite").save()

  def extract(files: DataFrame): Unit =
    drain(files.select(col("path"), trawl_extract(col("content"), fields)))

  def extractWithJsoup(files: DataFrame): Unit = drain(jsoup(files))

  private def jsoup(files: DataFrame): DataFrame = {
    import spark.implicits._
    files.as[(String, Array[Byte])].map { case (path, page) => Page.parse(path, page) }.toDF()
  }

  def trawlTextFiles(pages: String): Double = length(context.trawlTextFiles(pages))

  def wholeTextFiles(pages: String): Double = length(context.wholeTextFiles(pages))

  /** Caches the first quarter of each page, so that the writers are timed alone. */
  def keepStarts(pages: String): Unit = {
    starts.unpersist(blocking = true)
    starts = context.trawlTextFiles(pages).values.map(text => text.take(text.length / 4)).cache()
    starts.count()
  }

  def saveAsSingleTextFile(out: String): Unit =
    starts.saveAsSingleTextFile(out, classOf[GzipCodec])

  def saveAsTextFile(out: String): Unit =
    starts.repartition(1).saveAsTextFile(out, classOf[GzipCodec])

  /** Gzip files can be joined end to end, though some readers stop after the first. */
  def saveAndJoin(out: String): Unit = {
    starts.saveAsTextFile(out, classOf[GzipCodec])
    val parts = new File(out).listFiles().filter(_.getName.startsWith("part-")).sorted
    val joined = new FileOutputStream(s"$out/joined.gz")
    parts.foreach { part =>
      Files.copy(part.toPath, joined)
      part.delete()
    }
    joined.close()
  }

  private def length(texts: RDD[(String, String)]): Double = texts.values.map(_.length).sum()
}

/** The reference fields. */
final case class Page(
    path: String,
    title: Option[String],
    description: Option[String],
    headings: Seq[String],
    links: Seq[String],
    paragraphs: Seq[String]
)

object Page {
  def parse(path: String, bytes: Array[Byte]): Page = {
    val document = Jsoup.parse(new ByteArrayInputStream(bytes), null, "")
    def all(selector: String) = document.select(selector).asScala.toList
    Page(
      path,
      Option(document.selectFirst("title")).map(_.text),
      Option(document.selectFirst("meta[name=description][content]")).map(_.attr("content")),
      all("h1, h2").map(_.text),
      all("a[href]").map(_.attr("href")),
      all("p").map(_.text)
    )
  }
}
