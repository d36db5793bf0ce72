package dev.lockstep.table.testing;

import dev.lockstep.table.RowReader;
import dev.lockstep.table.internal.schema.ColumnTypes;
import java.io.IOException;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.flink.table.data.ArrayData;
import org.apache.flink.table.data.DecimalData;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.MapData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.data.TimestampData;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.types.RowKind;

/** Rows as lists of plain Java values, which have a sound {@code equals} and print well. */
public final class PlainRows {
  private PlainRows() {}

  public static List<List<Object>> drain(RowReader reader) throws IOException {
    try (reader) {
      List<List<Object>> rows = new ArrayList<>();
      for (RowData row = reader.next(); row != null; row = reader.next()) {
        rows.add(of(row, reader.rowType()));
      }
      return rows;
    }
  }

  public static List<Object> of(RowData row, RowType type) {
    List<Object> values = new ArrayList<>();
    for (int i = 0; i < type.getFieldCount(); i++) {
      LogicalType field = type.getTypeAt(i);
      values.add(plain(RowData.createFieldGetter(field.copy(true), i).getFieldOrNull(row), field));
    }
    return values;
  }

  /** Bytes become hexadecimal, and a map becomes a {@link Map}. */
  public static Object plain(Object value, LogicalType type) {
    if (value == null) {
      return null;
    }
    List<LogicalType> inner = ColumnTypes.children(type);
    return switch (type.getTypeRoot()) {
      case CHAR, VARCHAR -> value.toString();
      case BINARY, VARBINARY -> HexFormat.of().formatHex((byte[]) value);
      case DECIMAL -> ((DecimalData) value).toBigDecimal();
      case DATE -> LocalDate.ofEpochDay((int) value);
      case TIME_WITHOUT_TIME_ZONE -> LocalTime.ofNanoOfDay((int) value * 1_000_000L);
      case TIMESTAMP_WITHOUT_TIME_ZONE ->
          LocalDateTime.ofInstant(((TimestampData) value).toInstant(), ZoneOffset.UTC);
      case TIMESTAMP_WITH_LOCAL_TIME_ZONE -> ((TimestampData) value).toInstant();
      case ARRAY -> elements((ArrayData) value, inner.get(0));
      case MAP, MULTISET -> {
        List<Object> keys = elements(((MapData) value).keyArray(), inner.get(0));
        List<Object> values = elements(((MapData) value).valueArray(), inner.get(1));
        Map<Object, Object> map = new HashMap<>();
        IntStream.range(0, keys.size()).forEach(i -> map.put(keys.get(i), values.get(i)));
        yield map;
      }
      case ROW -> of((RowData) value, (RowType) type);
      default -> value;
    };
  }

  /** A row of the given kind from Flink's internal values, but with plain strings. */
  public static RowData row(RowKind kind, Object... values) {
    return GenericRowData.ofKind(
        kind,
        Arrays.stream(values)
            .map(v -> v instanceof String text ? StringData.fromString(text) : v)
            .toArray());
  }

  public static RowData insert(Object... values) {
    return row(RowKind.INSERT, values);
  }

  public static RowData delete(Object... values) {
    return row(RowKind.DELETE, values);
  }

  /** What a row reads back as. */
  public static List<Object> values(Object... values) {
    return Arrays.asList(values);
  }

  private static List<Object> elements(ArrayData array, LogicalType type) {
    ArrayData.ElementGetter getter = ArrayData.createElementGetter(type.copy(true));
    return IntStream.range(0, array.size())
        .mapToObj(i -> plain(getter.getElementOrNull(array, i), type))
        .toList();
  }
}
