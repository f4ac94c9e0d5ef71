package trawl.spark

import org.apache.spark.TaskContext
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.types.StructType

import trawl.spark.read.HeapBatch

/** See native/ffi/src/jvm/extract.rs. */
private final class ExtractNative {
  Library.load()

  @native def open(call: String): Long
  @native def schema(extractor: Long): String
  @native def extract(
      extractor: Long,
      page: Array[Byte],
      isText: Boolean,
      spare: Array[Byte]
  ): Array[Byte]
  @native def close(extractor: Long): Unit

  def using[T](call: String)(body: Long => T): T = {
    val extractor = open(call)
    try body(extractor)
    finally close(extractor)
  }
}

/** Evaluates fields on pages that are already in a column. It serves one thread at a time. */
private final class Extractor(call: String, schema: StructType) {
  private val native = new ExtractNative
  private var owner: TaskContext = _
  private var kept = 0L
  private var bytes: Array[Byte] = _

  /** The row holds until the next call. */
  def extract(page: Array[Byte], isText: Boolean): InternalRow = {
    bytes = HeapBatch.spare(bytes)
    bytes = Option(TaskContext.get()) match {
      case Some(task) => native.extract(keptFor(task), page, isText, bytes)
      // The optimizer evaluates constants on the driver, where nothing would free a kept one.
      case None => native.using(call)(native.extract(_, page, isText, bytes))
    }
    HeapBatch(bytes, schema).getRow(0)
  }

  private def keptFor(task: TaskContext): Long = {
    if (task ne owner) {
      val extractor = native.open(call)
      task.addTaskCompletionListener[Unit](_ => native.close(extractor))
      owner = task
      kept = extractor
    }
    kept
  }
}

private[spark] object Extractor {

  /** The library's `ExtractCall`. */
  def call(fields: String, mode: Option[String], zone: String): String =
    Json
      .obj(Map("fields" -> fields, "zone" -> SessionInfo.zone(zone)) ++ mode.map("mode" -> _))
      .toString

  def schema(call: String): StructType = {
    val native = new ExtractNative
    Json.schema(Json.parse(native.using(call)(native.schema)))
  }
}
