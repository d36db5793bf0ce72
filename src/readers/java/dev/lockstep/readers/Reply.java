package dev.lockstep.readers;

import java.math.BigDecimal;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;

/**
 * The rows that were read. A scalar is text, with dates and times as the numbers that Parquet
 * stores. An array or a row is a list, and a map is {@code {"map": [[key, value], ...]}}.
 *
 * @param fewestFiles by column, the fewest files that a search for one of its values has planned
 */
record Reply(List<String> columns, List<List<Object>> rows, Map<String, Integer> fewestFiles) {
  /** How many of each column's values are searched for, to see that statistics hide none. */
  static final int PROBES = 4;

  static String scalar(Object value) {
    if (value instanceof Float || value instanceof Double) {
      return "f" + Double.doubleToLongBits(((Number) value).doubleValue());
    }
    if (value instanceof byte[] bytes) {
      return HexFormat.of().formatHex(bytes);
    }
    return value instanceof BigDecimal decimal ? decimal.toPlainString() : value.toString();
  }

  /** Counts the rows that have a value in a column. */
  static long count(List<List<Object>> rows, int column, Object value) {
    return rows.stream().filter(row -> value.equals(row.get(column))).count();
  }
}
