package dev.lockstep.kafka.internal;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.lockstep.source.internal.connector.TextValues;
import dev.lockstep.table.internal.schema.ColumnTypes;
import java.io.IOException;
import java.time.LocalTime;
import java.time.temporal.ChronoField;
import java.util.Base64;
import org.apache.flink.table.data.GenericArrayData;
import org.apache.flink.table.data.TimestampData;
import org.apache.flink.table.types.logical.ArrayType;
import org.apache.flink.table.types.logical.LogicalType;
import org.jspecify.annotations.Nullable;

/** Parses what an {@link Encoding} has read. */
final class Cells {
  private static final int NANOS_PER_MILLI = 1_000_000;

  private Cells() {}

  static TextValues.Parser parser(LogicalType type) {
    return switch (type.getTypeRoot()) {
      case BOOLEAN -> Cells::truth;
      case BINARY, VARBINARY -> Base64.getDecoder()::decode;
      case TIME_WITHOUT_TIME_ZONE -> Cells::millisOfDay;
      case TIMESTAMP_WITHOUT_TIME_ZONE, TIMESTAMP_WITH_LOCAL_TIME_ZONE -> timestamps(type);
      case ARRAY -> arrays(parser(((ArrayType) type).getElementType()));
      default -> TextValues.parser(type);
    };
  }

  private static boolean truth(byte[] cell) {
    return switch (TextValues.ascii(cell)) {
      case "true", "1" -> true;
      case "false", "0" -> false;
      default -> throw new IllegalArgumentException("no truth value");
    };
  }

  private static int millisOfDay(byte[] cell) {
    LocalTime time = LocalTime.parse(TextValues.ascii(cell));
    if (time.toNanoOfDay() % NANOS_PER_MILLI != 0) {
      throw new IllegalArgumentException("too many digits");
    }
    return time.get(ChronoField.MILLI_OF_DAY);
  }

  /** The lake counts microseconds or nanoseconds in 64 bits. */
  private static TextValues.Parser timestamps(LogicalType type) {
    TextValues.Parser plain = TextValues.parser(type);
    int unitNanos = ColumnTypes.isStoredAsNanos(type) ? 1 : 1000;
    long mostMillis = Long.MAX_VALUE / (NANOS_PER_MILLI / unitNanos);
    return cell -> {
      TimestampData time = (TimestampData) requireNonNull(plain.parse(cell));
      if (Math.abs(time.getMillisecond()) >= mostMillis
          || time.getNanoOfMillisecond() % unitNanos != 0) {
        throw new IllegalArgumentException("too many digits");
      }
      return time;
    };
  }

  private static TextValues.Parser arrays(TextValues.Parser element) {
    return cell -> {
      try {
        @Nullable String[] cells = Json.MAPPER.readValue(cell, String[].class);
        @Nullable Object[] values = new Object[cells.length];
        for (int i = 0; i < values.length; i++) {
          String text = cells[i];
          values[i] = text == null ? null : element.parse(text.getBytes(UTF_8));
        }
        return new GenericArrayData(values);
      } catch (IOException e) {
        throw new IllegalArgumentException("no array", e);
      }
    };
  }
}
