package dev.lockstep.sql.internal.value;

import java.math.BigDecimal;
import java.math.RoundingMode;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.time.Period;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.time.temporal.ChronoField;
import java.time.temporal.ChronoUnit;
import java.time.temporal.IsoFields;
import java.time.temporal.Temporal;
import java.time.temporal.TemporalAmount;
import java.time.temporal.TemporalUnit;

/** Arithmetic on dates, times and intervals, to the nanosecond. Units are named as in SQL. */
public final class Times {
  private Times() {}

  /** Adds an interval to a point in time, or to another interval. */
  public static Object plus(Object value, Object interval, ZoneId zone) {
    if (value instanceof Period months) {
      return months.plus((Period) interval);
    }
    if (value instanceof Duration duration) {
      return duration.plus((Duration) interval);
    }
    if (value instanceof LocalDate date && interval instanceof Duration duration) {
      return date.atStartOfDay().plus(duration);
    }
    return stored(local(value, zone).plus((TemporalAmount) interval));
  }

  /** A length of time is rounded to microseconds. A month has no fixed length, and so no parts. */
  public static Object times(Object interval, BigDecimal factor) {
    if (interval instanceof Period period) {
      BigDecimal months = factor.multiply(BigDecimal.valueOf(period.toTotalMonths()));
      if (months.stripTrailingZeros().scale() > 0) {
        throw new ArithmeticException("that is no whole number of months, so use days");
      }
      return Period.ofMonths(months.intValueExact());
    }
    Duration length = (Duration) interval;
    BigDecimal seconds = factor.multiply(seconds(length.getSeconds(), length.getNano()));
    return Duration.of(
        seconds.movePointRight(6).setScale(0, RoundingMode.HALF_UP).longValueExact(),
        ChronoUnit.MICROS);
  }

  public static Object add(String unit, long count, Object value, ZoneId zone) {
    Temporal from = value instanceof LocalDate date ? date.atStartOfDay() : local(value, zone);
    return stored(from.plus(count, unit(unit)));
  }

  /** In whole units. */
  public static long between(String unit, Object from, Object to, ZoneId zone) {
    return from instanceof LocalTime time
        ? time.until((LocalTime) to, unit(unit))
        : zoned(from, to, zone).until(zoned(to, from, zone), unit(unit));
  }

  /** The time from one date or timestamp to another. */
  public static Duration length(Object from, Object to, ZoneId zone) {
    return Duration.between(zoned(from, to, zone), zoned(to, from, zone));
  }

  /** A second, and each unit that counts seconds, has its fraction. */
  public static Number extract(String unit, Object value, ZoneId zone) {
    if (value instanceof Duration length && unit.equals("EPOCH")) {
      return seconds(length.getSeconds(), length.getNano());
    }
    if (!(value instanceof Temporal)) {
      throw SqlError.notSupported("EXTRACT of " + unit + " from this interval");
    }
    Temporal time = value instanceof LocalTime clock ? clock : zoned(value, value, zone);
    int nanos = time.get(ChronoField.NANO_OF_SECOND);
    BigDecimal second = seconds(time.get(ChronoField.SECOND_OF_MINUTE), nanos);
    return switch (unit) {
      case "SECOND" -> second;
      case "MILLISECOND" -> second.movePointRight(3);
      case "MICROSECOND" -> second.movePointRight(6);
      case "EPOCH" ->
          seconds(
              time.getLong(
                  value instanceof LocalTime
                      ? ChronoField.SECOND_OF_DAY
                      : ChronoField.INSTANT_SECONDS),
              nanos);
      default -> Long.valueOf(field(unit, time));
    };
  }

  private static BigDecimal seconds(long whole, int nanos) {
    return BigDecimal.valueOf(whole).add(BigDecimal.valueOf(nanos, 9));
  }

  private static long field(String unit, Temporal time) {
    return switch (unit) {
      case "YEAR" -> time.get(ChronoField.YEAR);
      case "QUARTER" -> time.get(IsoFields.QUARTER_OF_YEAR);
      case "MONTH" -> time.get(ChronoField.MONTH_OF_YEAR);
      case "WEEK" -> time.get(IsoFields.WEEK_OF_WEEK_BASED_YEAR);
      case "DAY" -> time.get(ChronoField.DAY_OF_MONTH);
      case "DOY" -> time.get(ChronoField.DAY_OF_YEAR);
      case "DOW" -> time.get(ChronoField.DAY_OF_WEEK) % 7 + 1;
      case "ISODOW" -> time.get(ChronoField.DAY_OF_WEEK);
      case "HOUR" -> time.get(ChronoField.HOUR_OF_DAY);
      case "MINUTE" -> time.get(ChronoField.MINUTE_OF_HOUR);
      default -> throw SqlError.notSupported("The unit " + unit);
    };
  }

  /** A week starts on Monday. */
  public static Object floor(String unit, Object value, ZoneId zone) {
    if (value instanceof LocalTime time) {
      return time.truncatedTo(unit(unit));
    }
    ZonedDateTime time = zoned(value, value, zone);
    ZonedDateTime floor =
        switch (unit) {
          case "YEAR" -> time.withDayOfYear(1).truncatedTo(ChronoUnit.DAYS);
          case "QUARTER" -> time.with(IsoFields.DAY_OF_QUARTER, 1).truncatedTo(ChronoUnit.DAYS);
          case "MONTH" -> time.withDayOfMonth(1).truncatedTo(ChronoUnit.DAYS);
          case "WEEK" -> time.with(ChronoField.DAY_OF_WEEK, 1).truncatedTo(ChronoUnit.DAYS);
          default -> time.truncatedTo(unit(unit));
        };
    if (value instanceof OffsetDateTime) {
      return floor.toOffsetDateTime();
    }
    return value instanceof Instant ? floor.toInstant() : floor.toLocalDateTime();
  }

  private static TemporalUnit unit(String name) {
    return switch (name) {
      case "QUARTER" -> IsoFields.QUARTER_YEARS;
      case "MILLISECOND", "MICROSECOND", "NANOSECOND" ->
          ChronoUnit.valueOf(name.replace("SECOND", "S"));
      case "YEAR", "MONTH", "WEEK", "DAY", "HOUR", "MINUTE", "SECOND" ->
          ChronoUnit.valueOf(name + "S");
      default -> throw SqlError.notSupported("The unit " + name);
    };
  }

  /** A time without a zone has the session's only beside an instant, so that it has no gaps. */
  private static ZonedDateTime zoned(Object value, Object beside, ZoneId zone) {
    if (value instanceof Instant instant) {
      return instant.atZone(zone);
    }
    if (value instanceof OffsetDateTime both
        && (beside instanceof Instant || beside instanceof OffsetDateTime)) {
      return beside instanceof Instant ? both.atZoneSameInstant(zone) : both.toZonedDateTime();
    }
    return Casts.local(value, zone).atZone(beside instanceof Instant ? zone : ZoneOffset.UTC);
  }

  private static Temporal local(Object value, ZoneId zone) {
    return value instanceof Instant instant ? instant.atZone(zone) : (Temporal) value;
  }

  private static Object stored(Temporal time) {
    return time instanceof ZonedDateTime zoned ? zoned.toInstant() : time;
  }
}
