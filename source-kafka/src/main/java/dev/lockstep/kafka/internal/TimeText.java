package dev.lockstep.kafka.internal;

import dev.lockstep.source.internal.connector.TextValues;
import java.time.DateTimeException;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.time.temporal.ChronoField;

/** Prints dates and times as {@link TextValues} parses them. What is no ISO text stays as it is. */
final class TimeText {
  private static final long NANOS_PER_SECOND = 1_000_000_000;

  private TimeText() {}

  static String of(LocalDate date) {
    return appendDate(new StringBuilder(), date).append(eraOf(date)).toString();
  }

  static String of(LocalDateTime time) {
    StringBuilder text = appendDate(new StringBuilder(32), time.toLocalDate()).append(' ');
    return appendTime(text, time.toLocalTime().toNanoOfDay())
        .append(eraOf(time.toLocalDate()))
        .toString();
  }

  static String ofNanos(long nanos) {
    return appendTime(new StringBuilder(nanos < 0 ? "-" : ""), Math.abs(nanos)).toString();
  }

  static String ofIsoDate(String text) {
    try {
      return of(LocalDate.parse(text, DateTimeFormatter.ISO_DATE));
    } catch (DateTimeException e) {
      return text;
    }
  }

  /** The time at UTC. */
  static String ofIsoTimestamp(String text) {
    // Nearly all are at UTC already, and in a year of four digits.
    if (text.length() > 19
        && text.charAt(10) == 'T'
        && text.endsWith("Z")
        && !text.startsWith("0000")) {
      return text.substring(0, text.length() - 1).replace('T', ' ');
    }
    try {
      return of(LocalDateTime.ofInstant(Instant.parse(text), ZoneOffset.UTC));
    } catch (DateTimeException e) {
      return text;
    }
  }

  private static String eraOf(LocalDate date) {
    return date.getYear() > 0 ? "" : " BC";
  }

  private static StringBuilder appendDate(StringBuilder text, LocalDate date) {
    pad(text, date.get(ChronoField.YEAR_OF_ERA), 4).append('-');
    pad(text, date.getMonthValue(), 2).append('-');
    return pad(text, date.getDayOfMonth(), 2);
  }

  private static StringBuilder appendTime(StringBuilder text, long nanos) {
    long seconds = nanos / NANOS_PER_SECOND;
    pad(text, seconds / 3600, 2).append(':');
    pad(text, seconds / 60 % 60, 2).append(':');
    pad(text, seconds % 60, 2);
    long fraction = nanos % NANOS_PER_SECOND;
    int digits = 9;
    for (; fraction > 0 && fraction % 10 == 0; fraction /= 10) {
      digits--;
    }
    return fraction == 0 ? text : pad(text.append('.'), fraction, digits);
  }

  private static StringBuilder pad(StringBuilder text, long number, int digits) {
    for (int i = digits - 1; i > 0 && number < TextValues.powerOfTen(i); i--) {
      text.append('0');
    }
    return text.append(number);
  }
}
