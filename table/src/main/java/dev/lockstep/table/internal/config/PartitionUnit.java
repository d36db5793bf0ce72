package dev.lockstep.table.internal.config;

import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.temporal.ChronoUnit;
import java.util.Locale;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeFamily;
import org.apache.flink.table.types.logical.LogicalTypeRoot;
import org.apache.flink.table.types.logical.utils.LogicalTypeChecks;

/** The stretch of time, in UTC, whose rows share a partition. */
public enum PartitionUnit {
  HOUR(ChronoUnit.HOURS),
  DAY(ChronoUnit.DAYS),
  MONTH(ChronoUnit.MONTHS),
  YEAR(ChronoUnit.YEARS);

  private static final long MILLIS_PER_DAY = 86_400_000;

  private final ChronoUnit length;

  PartitionUnit(ChronoUnit length) {
    this.length = length;
  }

  /** Whether it can divide the values of a type. */
  public boolean divides(LogicalType type) {
    return type.is(LogicalTypeFamily.TIMESTAMP) || (type.is(LogicalTypeRoot.DATE) && this != HOUR);
  }

  /** The time of a date or timestamp that is not null, in milliseconds since 1970. */
  public static long millisAt(RowData row, int position, LogicalType type) {
    return type.is(LogicalTypeRoot.DATE)
        ? row.getInt(position) * MILLIS_PER_DAY
        : row.getTimestamp(position, LogicalTypeChecks.getPrecision(type)).getMillisecond();
  }

  /** The number of the partition that has a time. That of 1970-01-01 is 0. */
  public long numberOf(long millis) {
    if (this == HOUR || this == DAY) {
      return Math.floorDiv(millis, length.getDuration().toMillis());
    }
    LocalDate date = LocalDate.ofEpochDay(Math.floorDiv(millis, MILLIS_PER_DAY));
    long years = (long) date.getYear() - LocalDate.EPOCH.getYear();
    return this == YEAR ? years : 12 * years + date.getMonthValue() - 1;
  }

  public LocalDateTime startOf(long number) {
    return LocalDate.EPOCH.atStartOfDay().plus(number, length);
  }

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
