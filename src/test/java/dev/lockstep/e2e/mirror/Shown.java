package dev.lockstep.e2e.mirror;

import static java.util.stream.Collectors.toMap;
import static java.util.stream.Collectors.toSet;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.lockstep.committer.Table;
import dev.lockstep.table.RowReader;
import dev.lockstep.table.internal.row.Timestamps;
import dev.lockstep.table.internal.schema.ColumnTypes;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.IntStream;
import org.apache.flink.table.data.ArrayData;
import org.apache.flink.table.data.DecimalData;
import org.apache.flink.table.data.MapData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.TimestampData;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.RowType;

/** A table as some reader shows it, with values in the form that all readers reply in. */
record Shown(List<String> columns, List<List<Object>> rows, Map<String, Integer> fewestFiles) {
  static Shown of(JsonNode reply) {
    return new Shown(
        reply.get("columns").valueStream().map(JsonNode::asText).toList(),
        reply.get("rows").valueStream().map(Shown::list).toList(),
        reply
            .get("fewestFiles")
            .propertyStream()
            .collect(toMap(Map.Entry::getKey, entry -> entry.getValue().asInt())));
  }

  /** By our own scan. */
  static Shown of(Table table) throws IOException {
    List<List<Object>> rows = new ArrayList<>();
    try (RowReader reader = table.scan().open()) {
      for (RowData row = reader.next(); row != null; row = reader.next()) {
        rows.add(fields(row, reader.rowType()));
      }
      return new Shown(reader.rowType().getFieldNames(), rows, Map.of());
    }
  }

  void assertEqualTo(Shown expected, String what) {
    assertThat(columns).as("the columns of %s", what).isEqualTo(expected.columns);
    for (int i = 0; i < columns.size(); i++) {
      assertThat(column(i))
          .as("column %s of %s", columns.get(i), what)
          .containsExactlyInAnyOrderElementsOf(expected.column(i));
    }
    assertThat(rows).as("the rows of %s", what).containsExactlyInAnyOrderElementsOf(expected.rows);
  }

  Map<String, String> named(List<Object> row) {
    Map<String, String> named = new TreeMap<>();
    columns.forEach(column -> named.put(column, (String) row.get(named.size())));
    return named;
  }

  private List<Object> column(int position) {
    return rows.stream().map(row -> row.get(position)).toList();
  }

  private static List<Object> list(JsonNode array) {
    return array.valueStream().map(Shown::parse).toList();
  }

  private static Object parse(JsonNode value) {
    if (value.isObject()) {
      return Set.copyOf(list(value.get("map")));
    }
    return value.isArray() ? list(value) : value.textValue();
  }

  private static List<Object> fields(RowData row, RowType type) {
    return IntStream.range(0, type.getFieldCount())
        .mapToObj(
            i ->
                plain(
                    RowData.createFieldGetter(type.getTypeAt(i).copy(true), i).getFieldOrNull(row),
                    type.getTypeAt(i)))
        .toList();
  }

  private static List<Object> elements(ArrayData array, LogicalType type) {
    ArrayData.ElementGetter getter = ArrayData.createElementGetter(type.copy(true));
    return IntStream.range(0, array.size())
        .mapToObj(i -> plain(getter.getElementOrNull(array, i), type))
        .toList();
  }

  private static Object plain(Object value, LogicalType type) {
    if (value == null) {
      return null;
    }
    List<LogicalType> inner = ColumnTypes.children(type);
    return switch (type.getTypeRoot()) {
      case ROW -> fields((RowData) value, (RowType) type);
      case ARRAY -> elements((ArrayData) value, inner.get(0));
      case MAP, MULTISET -> {
        List<Object> keys = elements(((MapData) value).keyArray(), inner.get(0));
        List<Object> values = elements(((MapData) value).valueArray(), inner.get(1));
        yield IntStream.range(0, keys.size())
            .mapToObj(i -> Arrays.asList(keys.get(i), values.get(i)))
            .collect(toSet());
      }
      case FLOAT, DOUBLE -> "f" + Double.doubleToLongBits(((Number) value).doubleValue());
      case BINARY, VARBINARY -> HexFormat.of().formatHex((byte[]) value);
      case DECIMAL -> ((DecimalData) value).toBigDecimal().toPlainString();
      case TIME_WITHOUT_TIME_ZONE -> Long.toString((int) value * 1000L);
      case TIMESTAMP_WITHOUT_TIME_ZONE, TIMESTAMP_WITH_LOCAL_TIME_ZONE ->
          Long.toString(Timestamps.toUnits((TimestampData) value, Timestamps.unitsPerMilli(type)));
      default -> value.toString();
    };
  }
}
