package trawl.spark

import java.net.URI
import java.nio.ByteBuffer

import scala.collection.mutable

import org.apache.hadoop.fs.Path
import org.apache.hadoop.mapred.{FileInputFormat, JobConf}
import org.apache.spark.TaskContext
import org.apache.spark.rdd.{HadoopRDD, NewHadoopRDD, RDD}
import org.apache.spark.sql.catalyst.catalog.HiveTableRelation
import org.apache.spark.sql.catalyst.expressions.codegen.{CodegenContext, ExprCode}
import org.apache.spark.sql.catalyst.expressions.{
  Expression,
  ExpressionInfo,
  UnaryExpression,
  UnsafeProjection,
  UnsafeRow
}
import org.apache.spark.sql.catalyst.{FunctionIdentifier, InternalRow}
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan
import org.apache.spark.sql.execution.datasources.v2._
import org.apache.spark.sql.execution.datasources.{
  FileIndex,
  FileScanRDD,
  HadoopFsRelation,
  LogicalRelation
}
import org.apache.spark.sql.execution.{ExternalRDD, LogicalRDD, SQLExecution}
import org.apache.spark.sql.internal.SQLConf
import org.apache.spark.sql.types._
import org.apache.spark.sql.{DataFrame, SparkSession, SparkSessionExtensions}
import org.apache.spark.unsafe.Platform
import org.apache.spark.unsafe.types.UTF8String

import trawl.spark.read.{TrawlPartition, TrawlTable}

// The one file that uses Spark's internals. One jar serves Spark 3.5 and 4, so whatever it calls
// must have the same signature in all of them.

/** For `spark.sql.extensions`: adds the SQL function `trawl_extract`. */
final class TrawlExtensions extends (SparkSessionExtensions => Unit) {
  override def apply(extensions: SparkSessionExtensions): Unit = {
    val info = new ExpressionInfo(classOf[TrawlExtract].getName, TrawlExtract.Name)
    extensions.injectFunction((FunctionIdentifier(TrawlExtract.Name), info, TrawlExtract.build))
  }
}

/**
 * What a query reads.
 *
 * @param requests
 *   Trawl's reads, each as the library's `ReadRequest`. They hold secrets.
 * @param paths
 *   the files, folders and globs that Spark's own sources read
 */
private[spark] final class Inputs(val requests: List[String], val paths: List[String]) {
  def ++(other: Inputs) = new Inputs(requests ++ other.requests, paths ++ other.paths)
}

private[spark] object Internals {

  /** Also looks into views, subqueries and the lineage of RDDs. */
  def inputs(query: DataFrame): Inputs = inputs(query.queryExecution.analyzed)

  private def inputs(rdd: RDD[_]): Inputs = {
    val seen = mutable.Set[RDD[_]](rdd)
    val waiting = mutable.Queue[RDD[_]](rdd)
    var found = paths(Nil)
    while (waiting.nonEmpty) {
      val next = waiting.dequeue()
      found = ownInputs(next) ++ found // joining lists copies the left one
      next.dependencies.foreach(parent => if (seen.add(parent.rdd)) waiting.enqueue(parent.rdd))
    }
    found
  }

  private def inputs(plan: LogicalPlan): Inputs = plan
    .collectWithSubqueries {
      case relation: DataSourceV2Relation =>
        relation.table match {
          case table: TrawlTable => new Inputs(List(table.request(relation.options).json), Nil)
          case table: FileTable  => listed(table.fileIndex)
          case _                 => paths(Nil)
        }
      case relation: LogicalRelation =>
        relation.relation match {
          case files: HadoopFsRelation => listed(files.location)
          case _                       => paths(Nil)
        }
      case table: HiveTableRelation => paths(table.tableMeta.storage.locationUri.map(new Path(_)))
      case rows: LogicalRDD         => inputs(rows.rdd)
      case objects: ExternalRDD[_]  => inputs(objects.rdd)
    }
    .foldRight(paths(Nil))(_ ++ _)

  private def ownInputs(rdd: RDD[_]): Inputs = rdd match {
    case old: HadoopRDD[_, _] => paths(FileInputFormat.getInputPaths(jobConf(old)).toList)
    case next: NewHadoopRDD[_, _] =>
      paths(FileInputFormat.getInputPaths(new JobConf(next.getConf)).toList)
    case scan: FileScanRDD => paths(scan.filePartitions.flatMap(_.files.map(_.toPath)))
    case scan: DataSourceRDD =>
      val partitions = scan.partitions.iterator.collect { case part: DataSourceRDDPartition =>
        part
      }
      val ours = partitions.flatMap(inputPartitions).collectFirst { case p: TrawlPartition => p }
      new Inputs(ours.map(_.request).toList, Nil)
    case _ => paths(Nil)
  }

  /** Spark 4.2 turned the sequence `inputPartitions` into the option `inputPartition`. */
  private def inputPartitions(part: DataSourceRDDPartition): Iterable[Any] = {
    val getter = part.getClass.getMethods.filter(_.getName.matches("inputPartitions?")).head
    getter.invoke(part) match {
      case one: Option[_] => one.toList
      case several        => several.asInstanceOf[Iterable[Any]]
    }
  }

  /** `textFile` keeps its paths in a function that only this protected method applies. */
  private def jobConf(rdd: HadoopRDD[_, _]): JobConf =
    classOf[HadoopRDD[_, _]].getMethod("getJobConf").invoke(rdd).asInstanceOf[JobConf]

  private def listed(files: FileIndex) = paths(
    files.inputFiles.toList.map(f => new Path(new URI(f)))
  )

  private def paths(all: Iterable[Path]) = new Inputs(Nil, all.map(_.toString).toList)

  /** The names of the options whose values Spark does not redact in its plans. */
  def printed(spark: SparkSession, options: Map[String, String]): Iterable[String] = {
    val redacted = spark.sessionState.conf.redactOptions(options)
    redacted.collect { case (name, value) if options(name) == value => name }
  }

  def hasCachedQueries(spark: SparkSession): Boolean = !spark.sharedState.cacheManager.isEmpty

  /** As a query of its own, the job shows its metrics in the UI and completes any `observe`. */
  def runOnRows(df: DataFrame)(
      task: (TaskContext, Iterator[InternalRow]) => String
  ): Array[String] =
    SQLExecution.withNewExecutionId(df.queryExecution, Some("trawl")) {
      df.sparkSession.sparkContext.runJob(df.queryExecution.toRdd, task)
    }

  /** Adds `trawl_extract` to a session that was started without the extension. */
  def registerFunctions(spark: SparkSession): Unit =
    if (!spark.catalog.functionExists(TrawlExtract.Name)) {
      val registry = spark.sessionState.functionRegistry
      registry.createOrReplaceTempFunction(TrawlExtract.Name, TrawlExtract.build, "scala_udf")
    }
}

/** One row after another, as the bytes of an `UnsafeRow`. */
private[spark] final class RowBytes(schema: StructType) {
  private lazy val toUnsafe = UnsafeProjection.create(schema)
  private var row: UnsafeRow = _

  def pointTo(next: InternalRow): Unit = row = next match {
    case unsafe: UnsafeRow => unsafe
    case other             => toUnsafe(other)
  }

  def size: Int = row.getSizeInBytes

  /** Moves the position first, which fails if there is no room: the copy checks no bounds. */
  def appendTo(buffer: ByteBuffer): Unit = {
    val start = buffer.position()
    buffer.position(start + size)
    row.writeToMemory(buffer.array, Platform.BYTE_ARRAY_OFFSET.toLong + start)
  }
}

/** `trawl_extract(page, fields[, mode])`. */
private[spark] final case class TrawlExtract(child: Expression, call: String, dataType: StructType)
    extends UnaryExpression {
  @transient private lazy val extractor = new Extractor(call, dataType)

  // Spark cannot copy or compare every nested columnar value, so it is given one of its own rows.
  @transient private lazy val toUnsafe = UnsafeProjection.create(dataType)

  override def nullable: Boolean = true

  override def prettyName: String = TrawlExtract.Name

  override def toString: String = s"$prettyName($child)"

  override def nullSafeEval(page: Any): Any = synchronized {
    val row: InternalRow = page match {
      case text: UTF8String => extractor.extract(text.getBytes, isText = true)
      case bytes            => extractor.extract(bytes.asInstanceOf[Array[Byte]], isText = false)
    }
    toUnsafe(row).copy()
  }

  override protected def doGenCode(context: CodegenContext, code: ExprCode): ExprCode = {
    val self = context.addReferenceObj("extract", this)
    defineCodeGen(context, code, page => s"(InternalRow) $self.nullSafeEval($page)")
  }

  override protected def withNewChildInternal(page: Expression): TrawlExtract = copy(child = page)
}

private[spark] object TrawlExtract {
  val Name = "trawl_extract"

  val build: Seq[Expression] => Expression = arguments => {
    def refuse(problem: String) =
      throw new IllegalArgumentException(s"$Name(page, fields[, mode]): $problem")
    def constant(name: String, argument: Expression) =
      (if (argument.foldable) argument.eval(null) else null) match {
        case text: UTF8String => text.toString
        case _                => refuse(s"$name must be a constant string")
      }

    if (arguments.size < 2 || arguments.size > 3) refuse(s"${arguments.size} arguments were given")
    arguments.head.dataType match {
      case _: StringType | BinaryType | NullType => ()
      case other => refuse(s"page must be a string or binary, not ${other.simpleString}")
    }
    val call = Extractor.call(
      constant("fields", arguments(1)),
      arguments.lift(2).map(constant("mode", _)),
      SQLConf.get.sessionLocalTimeZone
    )
    TrawlExtract(arguments.head, call, Extractor.schema(call))
  }
}
