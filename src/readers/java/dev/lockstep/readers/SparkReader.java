package dev.lockstep.readers;

import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.expressions.SpecializedGetters;
import org.apache.spark.sql.catalyst.util.ArrayData;
import org.apache.spark.sql.catalyst.util.MapData;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.Decimal;
import org.apache.spark.sql.types.MapType;
import org.apache.spark.sql.types.StructType;

/** Spark with both formats' stock extensions. It starts at its first statement. */
final class SparkReader {
  private static final SparkSession SPARK =
      SparkSession.builder()
          .master("local[2]")
          .config("spark.driver.host", "127.0.0.1")
          .config("spark.driver.bindAddress", "127.0.0.1")
          .config("spark.ui.enabled", false)
          .config("spark.log.level", "ERROR")
          .config(
              "spark.sql.extensions",
              "org.apache.iceberg.spark.extensions.IcebergSparkSessionExtensions,io.delta.sql.DeltaSparkSessionExtension")
          .config(
              "spark.sql.catalog.spark_catalog", "org.apache.spark.sql.delta.catalog.DeltaCatalog")
          // These only make small queries cheap.
          .config("spark.sql.shuffle.partitions", 1)
          .config("spark.databricks.delta.snapshotPartitions", 1)
          .config("spark.sql.codegen.wholeStage", false)
          .config("spark.sql.adaptive.enabled", false)
          .getOrCreate();

  private SparkReader() {}

  static Reply run(String statement) {
    Dataset<Row> result = SPARK.sql(statement);
    return new Reply(
        List.of(result.columns()),
        Arrays.stream(result.queryExecution().executedPlan().executeCollect())
            .map(row -> fields(row, result.schema()))
            .toList(),
        Map.of());
  }

  private static List<Object> fields(SpecializedGetters row, StructType type) {
    return IntStream.range(0, type.size())
        .mapToObj(i -> plain(row, i, type.fields()[i].dataType()))
        .toList();
  }

  private static Object plain(SpecializedGetters holder, int at, DataType type) {
    if (holder.isNullAt(at)) {
      return null;
    }
    if (type instanceof StructType struct) {
      return fields(holder.getStruct(at, struct.size()), struct);
    }
    if (type instanceof ArrayType array) {
      ArrayData elements = holder.getArray(at);
      return IntStream.range(0, elements.numElements())
          .mapToObj(i -> plain(elements, i, array.elementType()))
          .toList();
    }
    if (type instanceof MapType map) {
      MapData entries = holder.getMap(at);
      return Map.of(
          "map",
          IntStream.range(0, entries.numElements())
              .mapToObj(
                  i ->
                      Arrays.asList(
                          plain(entries.keyArray(), i, map.keyType()),
                          plain(entries.valueArray(), i, map.valueType())))
              .toList());
    }
    Object value = holder.get(at, type);
    return Reply.scalar(value instanceof Decimal decimal ? decimal.toJavaBigDecimal() : value);
  }
}
