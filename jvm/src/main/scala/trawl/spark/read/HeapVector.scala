package trawl.spark.read

import java.math.{BigDecimal, BigInteger}
import java.nio.{ByteBuffer, ByteOrder}
import java.util.Arrays

import org.apache.arrow.flatbuf.{Message, RecordBatch}
import org.apache.spark.sql.types._
import org.apache.spark.sql.vectorized.{ColumnVector, ColumnarArray, ColumnarBatch, ColumnarMap}
import org.apache.spark.unsafe.types.UTF8String

/**
 * Reads an Arrow IPC stream of one batch where it lies, in a Java array.
 *
 * Arrow's own vectors would copy it off the heap, where Spark's strings point without holding on.
 * Spark closes a reader while a Python UDF's thread may still use its last batch, so no moment is
 * safe for freeing that memory. Here the garbage collector does it.
 */
private[spark] object IpcBatch {
  def apply(stream: Array[Byte], schema: StructType): ColumnarBatch = {
    val bytes = ByteBuffer.wrap(stream).order(ByteOrder.LITTLE_ENDIAN)
    // A message is a marker, the length of its header, the header and its body. The first is the
    // schema, which has no body.
    val message = 8 + bytes.getInt(4)
    val body = message + 8 + bytes.getInt(message + 4)
    val header = new RecordBatch
    Message
      .getRootAsMessage(ByteBuffer.wrap(stream, message + 8, body - message - 8))
      .header(header)

    // Columns and their buffers are listed depth first.
    val nullCounts = Iterator.from(0).map(header.nodes(_).nullCount.toInt)
    val buffers = Iterator.from(0).map(body + header.buffers(_).offset.toInt)
    def vector(dataType: DataType): HeapVector = {
      val (nulls, validity) = (nullCounts.next(), buffers.next())
      val (offsets, values, children) = dataType match {
        case StructType(fields)      => (0, 0, fields.map(field => vector(field.dataType)))
        case array: ArrayType        => (buffers.next(), 0, Array(vector(array.elementType)))
        case StringType | BinaryType => (buffers.next(), buffers.next(), Array.empty[HeapVector])
        case _                       => (0, buffers.next(), Array.empty[HeapVector])
      }
      new HeapVector(dataType, bytes, nulls, validity, offsets, values, children)
    }
    val columns = schema.fields.map(field => vector(field.dataType): ColumnVector)
    new ColumnarBatch(columns, header.length.toInt)
  }
}

/** A column in Arrow's layout, whose buffers start at the given places in `bytes`. */
private final class HeapVector(
    columnType: DataType,
    bytes: ByteBuffer,
    nulls: Int,
    validity: Int,
    offsets: Int,
    values: Int,
    children: Array[HeapVector]
) extends ColumnVector(columnType) {
  private def bit(buffer: Int, row: Int) = (bytes.get(buffer + (row >> 3)) >> (row & 7) & 1) != 0
  private def start(row: Int) = bytes.getInt(offsets + 4 * row)
  private def length(row: Int) = start(row + 1) - start(row)

  def hasNull: Boolean = nulls > 0
  def numNulls: Int = nulls
  def isNullAt(row: Int): Boolean = nulls > 0 && !bit(validity, row)

  def getBoolean(row: Int): Boolean = bit(values, row)
  def getByte(row: Int): Byte = bytes.get(values + row)
  def getShort(row: Int): Short = bytes.getShort(values + 2 * row)
  def getInt(row: Int): Int = bytes.getInt(values + 4 * row)
  def getLong(row: Int): Long = bytes.getLong(values + 8 * row)
  def getFloat(row: Int): Float = bytes.getFloat(values + 4 * row)
  def getDouble(row: Int): Double = bytes.getDouble(values + 8 * row)

  def getDecimal(row: Int, precision: Int, scale: Int): Decimal =
    if (isNullAt(row)) null
    else {
      val bigEndian = Array.tabulate(16)(i => bytes.get(values + 16 * row + 15 - i))
      Decimal(new BigDecimal(new BigInteger(bigEndian), scale), precision, scale)
    }

  def getUTF8String(row: Int): UTF8String =
    if (isNullAt(row)) null else UTF8String.fromBytes(bytes.array, values + start(row), length(row))

  def getBinary(row: Int): Array[Byte] =
    if (isNullAt(row)) null
    else Arrays.copyOfRange(bytes.array, values + start(row), values + start(row + 1))

  def getArray(row: Int): ColumnarArray =
    if (isNullAt(row)) null else new ColumnarArray(children(0), start(row), length(row))

  def getMap(row: Int): ColumnarMap = throw new UnsupportedOperationException("no field is a map")

  def getChild(ordinal: Int): ColumnVector = children(ordinal)

  def close(): Unit = ()
}
