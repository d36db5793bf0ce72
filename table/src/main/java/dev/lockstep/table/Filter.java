package dev.lockstep.table;

import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;

/**
 * A comparison of one scalar column with a constant. As in SQL, a null matches none.
 *
 * <p>The constant is a plain Java value: a {@link Boolean}, {@link Number}, {@link String}, {@code
 * byte[]}, {@link LocalDate}, {@link LocalTime}, {@link LocalDateTime} or {@link Instant}, as fits
 * the column. Strings compare by their UTF-8 bytes, and NaN is above every number.
 */
public record Filter(String column, Comparison comparison, Object value) {
  /** How the column's value must stand to the constant. */
  public enum Comparison {
    LESS_THAN,
    AT_MOST,
    EQUAL_TO,
    AT_LEAST,
    GREATER_THAN
  }

  public static Filter lessThan(String column, Object value) {
    return new Filter(column, Comparison.LESS_THAN, value);
  }

  public static Filter atMost(String column, Object value) {
    return new Filter(column, Comparison.AT_MOST, value);
  }

  public static Filter equalTo(String column, Object value) {
    return new Filter(column, Comparison.EQUAL_TO, value);
  }

  public static Filter atLeast(String column, Object value) {
    return new Filter(column, Comparison.AT_LEAST, value);
  }

  public static Filter greaterThan(String column, Object value) {
    return new Filter(column, Comparison.GREATER_THAN, value);
  }
}
