package dev.lockstep.table.internal.parquet;

import dev.lockstep.table.internal.row.ByteSink;
import java.util.Arrays;
import org.apache.parquet.column.statistics.Statistics;
import org.apache.parquet.io.api.Binary;
import org.apache.parquet.schema.PrimitiveType;

/** Works out a page's bounds in one pass, and leaves their meaning to Parquet. */
final class PageStatistics {
  private PageStatistics() {}

  static Statistics<?> of(PrimitiveType type, PlainValues values, int nulls) {
    Statistics<?> statistics = Statistics.createStats(type);
    statistics.incrementNumNulls(nulls);
    if (values.count() > 0) {
      switch (type.getPrimitiveTypeName()) {
        case INT32 -> boundInts(values, statistics);
        case INT64 -> boundLongs(values, statistics);
        case BINARY -> boundBytes(values, statistics);
        default -> boundEach(type, values, statistics);
      }
    }
    // Parquet's bounds leave NaN out, so some readers would skip its row. A page without statistics
    // leaves its whole chunk without.
    return statistics.getNanCount() > 0
        ? Statistics.getBuilderForReading(type).build()
        : statistics;
  }

  private static void boundInts(PlainValues values, Statistics<?> statistics) {
    int min = Integer.MAX_VALUE;
    int max = Integer.MIN_VALUE;
    for (int at = 0; at < values.length(); at += Integer.BYTES) {
      int value = (int) PlainValues.INT.get(values.bytes(), at);
      min = Math.min(min, value);
      max = Math.max(max, value);
    }
    statistics.updateStats(min);
    statistics.updateStats(max);
  }

  private static void boundLongs(PlainValues values, Statistics<?> statistics) {
    long min = Long.MAX_VALUE;
    long max = Long.MIN_VALUE;
    for (int at = 0; at < values.length(); at += Long.BYTES) {
      long value = (long) PlainValues.LONG.get(values.bytes(), at);
      min = Math.min(min, value);
      max = Math.max(max, value);
    }
    statistics.updateStats(min);
    statistics.updateStats(max);
  }

  private static void boundBytes(PlainValues values, Statistics<?> statistics) {
    int min = 0;
    int max = 0;
    for (int at = 0; at < values.length(); at += values.sizeAt(at)) {
      if (compare(values, at, min) < 0) {
        min = at;
      } else if (compare(values, at, max) > 0) {
        max = at;
      }
    }
    for (int at : new int[] {min, max}) {
      statistics.updateStats(
          Binary.fromReusedByteArray(
              values.bytes(), at + Integer.BYTES, values.sizeAt(at) - Integer.BYTES));
    }
  }

  /** Most values differ in their first eight bytes. */
  private static int compare(PlainValues values, int a, int b) {
    byte[] bytes = values.bytes();
    int aEnd = a + values.sizeAt(a);
    int bEnd = b + values.sizeAt(b);
    int order =
        Long.compareUnsigned(
            ByteSink.prefixAt(bytes, a + Integer.BYTES, aEnd - a - Integer.BYTES),
            ByteSink.prefixAt(bytes, b + Integer.BYTES, bEnd - b - Integer.BYTES));
    return order != 0
        ? order
        : Arrays.compareUnsigned(bytes, a + Integer.BYTES, aEnd, bytes, b + Integer.BYTES, bEnd);
  }

  private static void boundEach(PrimitiveType type, PlainValues values, Statistics<?> statistics) {
    byte[] bytes = values.bytes();
    int width = values.sizeAt(0);
    for (int at = 0; at < values.length(); at += width) {
      long bits = (long) PlainValues.LONG.get(bytes, at);
      switch (type.getPrimitiveTypeName()) {
        case BOOLEAN -> statistics.updateStats(bytes[at] != 0);
        case FLOAT -> statistics.updateStats(Float.intBitsToFloat((int) bits));
        case DOUBLE -> statistics.updateStats(Double.longBitsToDouble(bits));
        default -> statistics.updateStats(Binary.fromReusedByteArray(bytes, at, width));
      }
    }
  }
}
