package trawl.spark.read

import java.util.concurrent.{ScheduledThreadPoolExecutor, TimeUnit}

import org.apache.spark.TaskContext
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.connector.metric.CustomTaskMetric
import org.apache.spark.sql.connector.read.{InputPartition, PartitionReader, PartitionReaderFactory}
import org.apache.spark.sql.types.StructType
import org.apache.spark.sql.vectorized.ColumnarBatch

import trawl.spark.{Daemons, Library, SessionInfo}

/** See native/ffi/src/jvm/read.rs. */
private final class ReadNative {
  Library.load()

  @native def open(scan: String, partition: String): Long
  @native def next(reader: Long, spare: Array[Byte]): Array[Byte]
  @native def metrics(reader: Long): Array[Long]
  @native def close(reader: Long): Unit
}

/** `request` stays on the driver, where it tells a write what an RDD reads. */
private[spark] final class TrawlPartition(val json: String, @transient val request: String)
    extends InputPartition

/** Each task has a copy of its own. */
private final class TrawlReaderFactory(session: SessionInfo, scan: String, schema: StructType)
    extends PartitionReaderFactory {

  /** Spark keeps only a task's last report, and after `coalesce` a task has several readers. */
  @transient private lazy val closedTotals = new Array[Long](Metrics.table.size)

  override def supportColumnarReads(partition: InputPartition): Boolean = true

  override def createColumnarReader(partition: InputPartition): PartitionReader[ColumnarBatch] = {
    val json = partition.asInstanceOf[TrawlPartition].json
    session.enter(new TrawlReader(scan, json, schema, closedTotals))
  }

  override def createReader(partition: InputPartition): PartitionReader[InternalRow] =
    throw new UnsupportedOperationException("Trawl reads in batches")
}

/** One thread calls `next`, and any other may close the reader meanwhile, which ends that call. */
private final class TrawlReader(
    scan: String,
    partition: String,
    schema: StructType,
    closedTotals: Array[Long]
) extends PartitionReader[ColumnarBatch] {
  private val native = new ReadNative
  private val handle = native.open(scan, partition)
  private var bytes: Array[Byte] = _
  private var batch: ColumnarBatch = _
  private var exhausted = false
  private var closed = false

  // Spark marks a killed task without waking it.
  private val watch = {
    val task = Option(TaskContext.get())
    val check: Runnable = () => if (task.exists(_.isInterrupted())) release()
    TrawlReader.timer.scheduleWithFixedDelay(check, 100, 100, TimeUnit.MILLISECONDS)
  }

  override def next(): Boolean = !exhausted && {
    batch = null
    // Spark is done with a batch once it asks for the next.
    bytes = HeapBatch.spare(bytes)
    bytes = native.next(handle, bytes)
    exhausted = bytes == null
    if (exhausted) close() else batch = HeapBatch(bytes, schema)
    !exhausted
  }

  override def get(): ColumnarBatch = batch

  override def currentMetricsValues(): Array[CustomTaskMetric] =
    closedTotals.synchronized(Metrics.forTask(totals))

  override def close(): Unit = {
    watch.cancel(false)
    release()
  }

  private def release(): Unit = closedTotals.synchronized {
    if (!closed) {
      totals.copyToArray(closedTotals)
      closed = true
      native.close(handle)
    }
  }

  private def totals: Array[Long] =
    if (closed) closedTotals.clone
    else native.metrics(handle).zip(closedTotals).map { case (own, earlier) => own + earlier }
}

private object TrawlReader {
  private val timer = new ScheduledThreadPoolExecutor(1, new Daemons("trawl-kill-watch"))
  timer.setRemoveOnCancelPolicy(true)
}
