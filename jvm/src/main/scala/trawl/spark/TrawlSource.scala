package trawl.spark

import java.util

import org.apache.spark.sql.connector.catalog.{Table, TableCatalog, TableProvider}
import org.apache.spark.sql.connector.expressions.Transform
import org.apache.spark.sql.sources.{BaseRelation, CreatableRelationProvider, DataSourceRegister}
import org.apache.spark.sql.types.{DataType, StructType}
import org.apache.spark.sql.util.CaseInsensitiveStringMap
import org.apache.spark.sql.{DataFrame, SQLContext, SaveMode, SparkSession}

import trawl.spark.read.TrawlTable

/**
 * `format("trawl")`. Reads are DataSourceV2. Writes take the older interface, which alone is given
 * every save mode.
 */
final class TrawlSource
    extends TableProvider
    with CreatableRelationProvider
    with DataSourceRegister {
  override def shortName(): String = "trawl"

  override def supportsExternalMetadata(): Boolean = true

  /** Spark only hands this to `getTable`, where an empty schema means that the user gave none. */
  override def inferSchema(options: CaseInsensitiveStringMap): StructType = new StructType

  override def getTable(
      schema: StructType,
      partitioning: Array[Transform],
      properties: util.Map[String, String]
  ): Table =
    new TrawlTable(SparkSession.active, optionsIn(properties), Some(schema).filter(_.nonEmpty))

  /** The catalog mixes a table's owner and properties with its options, which it also marks. */
  private def optionsIn(properties: util.Map[String, String]): util.Map[String, String] = {
    val options = new util.LinkedHashMap[String, String](properties)
    val provider = properties.getOrDefault(TableCatalog.PROP_PROVIDER, "")
    if (provider.matches("(?i)trawl.*")) options.keySet.removeIf { name =>
      name != "path" && !properties.containsKey(TableCatalog.OPTION_PREFIX + name)
    }
    options
  }

  /** Overrides a method that Spark 4 added. The library itself refuses what it cannot write. */
  def supportsDataType(dataType: DataType): Boolean = true

  override def createRelation(
      context: SQLContext,
      mode: SaveMode,
      parameters: Map[String, String],
      data: DataFrame
  ): BaseRelation = {
    write.TrawlWrite.save(data, mode, parameters)
    new BaseRelation {
      override def sqlContext: SQLContext = context
      override def schema: StructType = data.schema
    }
  }
}
