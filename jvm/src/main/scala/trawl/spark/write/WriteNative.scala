package trawl.spark.write

import org.apache.spark.TaskContext

import trawl.spark.Library

/** The library's exports for writing. Jobs, inputs and outputs are JSON. */
private[write] final class WriteNative {
  Library.load()

  @native def begin(request: String, schema: String): String
  @native def protect(job: String, inputs: String): Unit
  @native def commit(job: String, outputs: String): String
  @native def abort(job: String): Unit

  @native def open(job: String, partition: Int, attempt: Long): Long
  @native def write(writer: Long, rows: Array[Byte], length: Int, task: TaskContext): Unit
  @native def finish(writer: Long, task: TaskContext): String
  @native def close(writer: Long): Unit
}
