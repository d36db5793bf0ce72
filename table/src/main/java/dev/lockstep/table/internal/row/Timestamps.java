package dev.lockstep.table.internal.row;

import dev.lockstep.table.internal.schema.ColumnTypes;
import org.apache.flink.table.data.TimestampData;
import org.apache.flink.table.types.logical.LogicalType;

/** Timestamps as the 64-bit counts since 1970 that files hold. */
public final class Timestamps {
  public static final int MICROS_PER_MILLI = 1_000;
  public static final int NANOS_PER_MILLI = 1_000_000;

  private Timestamps() {}

  /** The unit that a timestamp type is stored in. */
  public static int unitsPerMilli(LogicalType type) {
    return ColumnTypes.isStoredAsNanos(type) ? NANOS_PER_MILLI : MICROS_PER_MILLI;
  }

  /** Throws {@link ArithmeticException} if the count does not fit. */
  public static long toUnits(TimestampData value, int unitsPerMilli) {
    long millis = value.getMillisecond();
    long rest = value.getNanoOfMillisecond() / (NANOS_PER_MILLI / unitsPerMilli);
    // Near the lower limit the product alone would overflow, where the sum does not.
    return millis < 0
        ? Math.addExact(Math.multiplyExact(millis + 1, unitsPerMilli), rest - unitsPerMilli)
        : Math.addExact(Math.multiplyExact(millis, unitsPerMilli), rest);
  }

  public static TimestampData fromUnits(long units, int unitsPerMilli) {
    return TimestampData.fromEpochMillis(
        Math.floorDiv(units, unitsPerMilli),
        Math.floorMod(units, unitsPerMilli) * (NANOS_PER_MILLI / unitsPerMilli));
  }
}
