package dev.lockstep.table.internal.row;

import java.math.BigInteger;
import org.apache.flink.table.data.DecimalData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.TimestampData;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.utils.LogicalTypeChecks;

/**
 * Encodes one scalar so that bytes compare as values do, and no encoding is a prefix of another.
 *
 * <p>This is part of the storage format, and frozen: buckets and sort order follow from it. All
 * types of a family encode alike, so widening a column moves no row.
 */
@FunctionalInterface
public interface ValueEncoder {
  /** Appends the value at a position, which is not null. */
  void encode(RowData row, int position, ByteSink out);

  static ValueEncoder of(LogicalType type) {
    return switch (type.getTypeRoot()) {
      case BOOLEAN -> (row, at, out) -> out.putByte(row.getBoolean(at) ? 1 : 0);
      case TINYINT -> (row, at, out) -> putSigned(row.getByte(at), out);
      case SMALLINT -> (row, at, out) -> putSigned(row.getShort(at), out);
      case INTEGER, DATE, INTERVAL_YEAR_MONTH -> (row, at, out) -> putSigned(row.getInt(at), out);
      case BIGINT, INTERVAL_DAY_TIME -> (row, at, out) -> putSigned(row.getLong(at), out);
      case TIME_WITHOUT_TIME_ZONE -> (row, at, out) -> putSigned(row.getInt(at) * 1000L, out);
      case FLOAT -> (row, at, out) -> putFloating(row.getFloat(at), out);
      case DOUBLE -> (row, at, out) -> putFloating(row.getDouble(at), out);
      case CHAR, VARCHAR -> (row, at, out) -> putTerminated(row.getString(at).toBytes(), out);
      case BINARY, VARBINARY -> (row, at, out) -> putTerminated(row.getBinary(at), out);
      case DECIMAL -> {
        int precision = LogicalTypeChecks.getPrecision(type);
        int scale = LogicalTypeChecks.getScale(type);
        yield (row, at, out) -> putDecimal(row.getDecimal(at, precision, scale), out);
      }
      case TIMESTAMP_WITHOUT_TIME_ZONE, TIMESTAMP_WITH_LOCAL_TIME_ZONE -> {
        int precision = LogicalTypeChecks.getPrecision(type);
        yield (row, at, out) -> putTimestamp(row.getTimestamp(at, precision), out);
      }
      default -> throw new IllegalArgumentException("Not a scalar type: " + type);
    };
  }

  /** How many bytes the encoded value at an offset takes. */
  static int lengthAt(LogicalType type, byte[] encoded, int offset) {
    return switch (type.getTypeRoot()) {
      case BOOLEAN -> 1;
      case DECIMAL -> 2 * Long.BYTES;
      case TIMESTAMP_WITHOUT_TIME_ZONE, TIMESTAMP_WITH_LOCAL_TIME_ZONE ->
          Long.BYTES + Integer.BYTES;
      case CHAR, VARCHAR, BINARY, VARBINARY -> {
        int end = offset;
        while (encoded[end] != 0 || encoded[end + 1] != 0) {
          end++;
        }
        yield end + 2 - offset;
      }
      default -> Long.BYTES;
    };
  }

  static void putSigned(long value, ByteSink out) {
    out.putLong(value ^ Long.MIN_VALUE);
  }

  /** Adding zero turns -0 into 0, and {@code doubleToLongBits} makes all NaNs one. */
  static void putFloating(double value, ByteSink out) {
    long bits = Double.doubleToLongBits(value + 0.0);
    out.putLong(bits < 0 ? ~bits : bits ^ Long.MIN_VALUE);
  }

  /** A zero byte becomes 00 FF, and the value ends in 00 00. */
  static void putTerminated(byte[] value, ByteSink out) {
    int from = 0;
    for (int i = 0; i < value.length; i++) {
      if (value[i] == 0) {
        out.put(value, from, i + 1 - from);
        out.putByte(0xFF);
        from = i + 1;
      }
    }
    out.put(value, from, value.length - from);
    out.putByte(0);
    out.putByte(0);
  }

  /** The unscaled value, as a signed number of 128 bits. */
  static void putDecimal(DecimalData value, ByteSink out) {
    if (value.isCompact()) {
      long unscaled = value.toUnscaledLong();
      putSigned(unscaled >> 63, out);
      out.putLong(unscaled);
    } else {
      BigInteger unscaled = value.toBigDecimal().unscaledValue();
      putSigned(unscaled.shiftRight(Long.SIZE).longValue(), out);
      out.putLong(unscaled.longValue());
    }
  }

  static void putTimestamp(TimestampData value, ByteSink out) {
    putSigned(value.getMillisecond(), out);
    out.putInt(value.getNanoOfMillisecond());
  }
}
