package trawl.spark.read

import java.math.{BigDecimal, BigInteger}
import java.nio.{ByteBuffer, ByteOrder}
import java.util.Arrays

import org.apache.spark.sql.types._
import org.apache.spark.sql.vectorized.{ColumnVector, ColumnarArray, ColumnarBatch, ColumnarMap}
import org.apache.spark.unsafe.types.UTF8String

/**
 * Reads a batch where it lies, in a Java array. See native/ffi/src/jvm/batch.rs.
 *
 * Arrow's own vectors would copy it off the heap, where Spark's strings point without holding on.
 * Spark closes a reader while a Python UDF's thread may still use its last batch, so no moment is
 * safe for freeing that memory. Here the garbage collector does it.
 */
private[spark] object HeapBatch {

  /** An array to offer for the next batch. A huge one would take the room for its successor. */
  def spare(array: Array[Byte]): Array[Byte] =
    if (array != null && array.length <= (64 << 20)) array else null

  def apply(array: Array[Byte], schema: StructType): ColumnarBatch = {
    val bytes = ByteBuffer.wrap(array).order(ByteOrder.LITTLE_ENDIAN)
    val rows = bytes.getInt()
    def vectors(fields: Array[StructField]) = fields.map(field => vector(field.dataType))
    def vector(dataType: DataType): ColumnVector = {
      val nulls, validity, offsets, values = bytes.getInt() // each takes the next number
      val children = dataType match {
        case struct: StructType => vectors(struct.fields)
        case list: ArrayType    => Array(vector(list.elementType))
        case _                  => Array.empty[ColumnVector]
      }
      new HeapVector(dataType, bytes, nulls, validity, offsets, values, children)
    }
    new ColumnarBatch(vectors(schema.fields), rows)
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
    children: Array[ColumnVector]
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
