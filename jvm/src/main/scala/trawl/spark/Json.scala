package trawl.spark

import com.fasterxml.jackson.databind.node.{ArrayNode, ObjectNode}
import com.fasterxml.jackson.databind.{JsonNode, ObjectMapper}
import org.apache.spark.sql.types.{DataType, StructType}

/** The JSON in which requests cross to the library, by the Jackson that Spark ships. */
private[spark] object Json {
  private val mapper = new ObjectMapper

  def parse(text: String): JsonNode = mapper.readTree(text)

  def schema(node: JsonNode): StructType = DataType.fromJson(node.toString).asInstanceOf[StructType]

  def obj(): ObjectNode = mapper.createObjectNode()

  def obj(entries: Iterable[(String, String)]): ObjectNode =
    entries.foldLeft(obj()) { case (node, (key, value)) => node.put(key, value) }

  def array(items: Iterable[JsonNode]): ArrayNode =
    items.foldLeft(mapper.createArrayNode())(_.add(_))

  def strings(items: Iterable[String]): ArrayNode =
    items.foldLeft(mapper.createArrayNode())(_.add(_))

  def items(array: JsonNode): Vector[JsonNode] = Vector.tabulate(array.size)(array.get(_))

  def entries(node: JsonNode): Map[String, String] = {
    val entries = Map.newBuilder[String, String]
    node.fieldNames.forEachRemaining(name => entries += name -> node.get(name).asText)
    entries.result()
  }
}
