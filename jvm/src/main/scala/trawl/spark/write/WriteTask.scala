package trawl.spark.write

import java.nio.{ByteBuffer, ByteOrder}

import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions.{UnsafeProjection, UnsafeRow}
import org.apache.spark.sql.types.StructType
import org.apache.spark.unsafe.Platform
import org.apache.spark.{TaskContext, TaskKilledException}

import trawl.spark.SessionInfo

/** Hands a partition's rows to the library as the bytes that Spark keeps them in. */
private[write] final class WriteTask(job: String, schema: StructType, session: SessionInfo)
    extends Serializable {
  import WriteTask._

  /** Gives what was staged. If this throws, that is removed again. */
  def run(task: TaskContext, rows: Iterator[InternalRow]): String = session.enter {
    val native = new WriteNative
    val writer = native.open(job, task.partitionId(), task.taskAttemptId())
    lazy val toUnsafe = UnsafeProjection.create(schema)
    var buffer = allocate(BufferBytes)
    def flush(): Unit = {
      native.write(writer, buffer.array, buffer.position(), task)
      buffer.clear()
    }
    try {
      while (rows.hasNext) {
        if (task.isInterrupted()) throw new TaskKilledException
        val row = rows.next() match {
          case unsafe: UnsafeRow => unsafe
          case other             => toUnsafe(other)
        }
        val needed = Integer.BYTES + row.getSizeInBytes
        if (needed > buffer.remaining) flush()
        if (needed > buffer.remaining) buffer = allocate(needed)
        buffer.putInt(row.getSizeInBytes)
        row.writeToMemory(buffer.array, Platform.BYTE_ARRAY_OFFSET.toLong + buffer.position())
        buffer.position(buffer.position() + row.getSizeInBytes)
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
