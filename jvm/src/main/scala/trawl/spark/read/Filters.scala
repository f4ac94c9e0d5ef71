package trawl.spark.read

import java.time.{Instant, LocalDate, LocalDateTime, ZoneOffset}

import com.fasterxml.jackson.databind.JsonNode
import com.fasterxml.jackson.databind.node.JsonNodeFactory.{instance => nodes}
import org.apache.spark.sql.sources._

import trawl.spark.Json

/** Spells Spark's filters as the library's `Filter`, which decides whether it can apply them. */
private[read] object Filters {

  /** The library's JSON parser stops at 128 levels, and a filter takes two for each of its own. */
  private val MaxDepth = 32

  def toJson(filter: Filter, depth: Int = 0): Option[JsonNode] = {
    def nested(name: String, parts: List[Filter]) =
      all(parts.map(toJson(_, depth + 1))).map(tagged(name, _))

    filter match {
      case _ if depth > MaxDepth             => None
      case EqualTo(column, value)            => compare(column, "eq", value)
      case LessThan(column, value)           => compare(column, "lt", value)
      case LessThanOrEqual(column, value)    => compare(column, "le", value)
      case GreaterThan(column, value)        => compare(column, "gt", value)
      case GreaterThanOrEqual(column, value) => compare(column, "ge", value)
      case In(column, values)                => all(values.toList.map(literal)).map(in(column, _))
      case IsNull(column)                    => Some(tagged("isNull", nodes.textNode(column)))
      case IsNotNull(column)                 => toJson(Not(IsNull(column)), depth)
      case StringStartsWith(column, text)    => Some(search("startsWith", column, text))
      case StringEndsWith(column, text)      => Some(search("endsWith", column, text))
      case StringContains(column, text)      => Some(search("contains", column, text))
      case Not(inner)                        => toJson(inner, depth + 1).map(tagged("not", _))
      case And(left, right)                  => nested("and", List(left, right))
      case Or(_, _)                          => nested("or", alternatives(filter, Nil))
      case _                                 => None
    }
  }

  private def alternatives(filter: Filter, rest: List[Filter]): List[Filter] = filter match {
    case Or(left, right) => alternatives(left, alternatives(right, rest))
    case _               => filter :: rest
  }

  private def all(parts: List[Option[JsonNode]]): Option[JsonNode] =
    if (parts.contains(None)) None else Some(Json.array(parts.flatten))

  private def tagged(name: String, content: JsonNode): JsonNode =
    Json.obj().set[JsonNode](name, content)

  private def about(column: String) = Json.obj().put("column", column)

  private def compare(column: String, op: String, value: Any) = literal(value).map { value =>
    tagged("compare", about(column).put("op", op).set[JsonNode]("value", value))
  }

  private def in(column: String, values: JsonNode) =
    tagged("in", about(column).set[JsonNode]("values", values))

  private def search(name: String, column: String, text: String) =
    tagged(name, about(column).put("text", text))

  private def literal(value: Any): Option[JsonNode] = value match {
    case null                                   => Some(nodes.nullNode)
    case text: String                           => Some(nodes.textNode(text))
    case flag: Boolean                          => Some(nodes.booleanNode(flag))
    case _: Byte | _: Short | _: Int | _: Long  => whole(value.asInstanceOf[Number].longValue)
    case number: Float                          => literal(number.toDouble)
    case n: Double if !n.isNaN && !n.isInfinite => Some(nodes.numberNode(n))
    case number: java.math.BigDecimal =>
      Some(number.unscaledValue).filter(_.bitLength < 64).flatMap(n => whole(n.longValue))
    // Before 1900, Spark shifts these old classes between calendars and offsets.
    case date: java.sql.Date if date.toLocalDate.getYear >= 1900 => literal(date.toLocalDate)
    case time: java.sql.Timestamp if time.toLocalDateTime.getYear >= 1900 => literal(time.toInstant)
    case date: LocalDate                                                  => whole(date.toEpochDay)
    case time: LocalDateTime => literal(time.toInstant(ZoneOffset.UTC))
    case time: Instant       => whole(time.getEpochSecond * 1000000 + time.getNano / 1000)
    case _                   => None
  }

  private def whole(number: Long): Option[JsonNode] = Some(nodes.numberNode(number))
}
