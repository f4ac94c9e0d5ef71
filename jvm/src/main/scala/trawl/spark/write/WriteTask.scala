package trawl.spark.write

import java.nio.{ByteBuffer, ByteOrder}

import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.types.StructType
import org.apache.spark.{TaskContext, TaskKilledException}

import trawl.spark.{RowBytes, SessionInfo}

/** Hands a partition's rows to the library as the bytes that Spark keeps them in. */
private[write] final class WriteTask(job: String, schema: StructType, session: SessionInfo)
    extends Serializable {
  import WriteTask._

  /** Gives what was staged. If this throws, that is removed again. */
  def run(task: TaskContext, rows: Iterator[InternalRow]): String = session.enter {
    val native = new WriteNative
    val writer = native.open(job, task.partitionId(), task.taskAttemptId())
    val row = new RowBytes(schema)
    var buffer = allocate(BufferBytes)
    def flush(): Unit = {
      native.write(writer, buffer.array, buffer.position(), task)
      buffer.clear()
    }
    try {
      while (rows.hasNext) {
        if (task.isInterrupted()) throw new TaskKilledException
        row.pointTo(rows.next())
        val needed = Integer.BYTES + row.size
        if (needed > buffer.remaining) flush()
        if (needed > buffer.remaining) buffer = allocate(needed)
        row.appendTo(buffer.putInt(row.size))
      }
      flush()
      native.finish(writer, task)
    } finally native.close(writer)
  }
}

private object WriteTask {

  /** Enough that a call costs nothing beside its rows, and little enough to stay in the cache. */
  private val BufferBytes = 96 << 10

  private def allocate(bytes: Int) = ByteBuffer.allocate(bytes).order(ByteOrder.LITTLE_ENDIAN)
}
