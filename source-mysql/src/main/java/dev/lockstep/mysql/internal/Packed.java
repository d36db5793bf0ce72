package dev.lockstep.mysql.internal;

import dev.lockstep.source.internal.connector.TextValues;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import org.apache.commons.lang3.StringUtils;

/** Prints MySQL's packed decimals, dates and times as the server does, zero dates included. */
final class Packed {
  private static final int GROUP_DIGITS = 9;
  private static final int[] BYTES_FOR_DIGITS = {0, 1, 1, 2, 2, 3, 3, 4, 4, 4};
  private static final int FRACTION_BITS = 24;
  private static final int MICRO_DIGITS = 6;
  private static final int LONGEST_TIMESTAMP = 26;
  private static final int[] MICROS_PER_UNIT = {0, 10_000, 100, 1};

  private Packed() {}

  /**
   * Groups of nine digits around the point. The first bit is the sign, and a negative is inverted.
   */
  static String decimal(Bytes in, int precision, int scale) {
    byte[] bytes = in.take(decimalBytes(precision, scale));
    boolean negative = bytes[0] >= 0;
    bytes[0] ^= Byte.MIN_VALUE;
    for (int i = 0; negative && i < bytes.length; i++) {
      bytes[i] = (byte) ~bytes[i];
    }
    Bytes groups = new Bytes(bytes);
    StringBuilder text = new StringBuilder(precision + 2);
    for (int left = precision - scale; left > 0; ) {
      int digits = (left - 1) % GROUP_DIGITS + 1;
      long group = groups.big(BYTES_FOR_DIGITS[digits]);
      if (group > 0 || !text.isEmpty()) {
        pad(text, group, text.isEmpty() ? 1 : digits);
      }
      left -= digits;
    }
    text.append(text.isEmpty() ? "0" : "").append(scale > 0 ? "." : "");
    for (int left = scale; left > 0; left -= GROUP_DIGITS) {
      int digits = Math.min(left, GROUP_DIGITS);
      pad(text, groups.big(BYTES_FOR_DIGITS[digits]), digits);
    }
    // The log can hold a negative zero.
    return negative && !StringUtils.containsOnly(text, "0.") ? "-" + text : text.toString();
  }

  /**
   * A column's time, or date and time, in the form that the server holds it: microseconds in the
   * low bits.
   */
  static long read(Bytes in, int wholeBytes, int digits) {
    int fractionBytes = (digits + 1) / 2;
    int bits = Byte.SIZE * fractionBytes;
    long stored = in.big(wholeBytes + fractionBytes) - (1L << (Byte.SIZE * wholeBytes + bits - 1));
    long size = Math.abs(stored);
    return Long.signum(stored)
        * (((size >> bits) << FRACTION_BITS)
            + (size & ((1L << bits) - 1)) * MICROS_PER_UNIT[fractionBytes]);
  }

  static int decimalBytes(int precision, int scale) {
    return bytesFor(precision - scale) + bytesFor(scale);
  }

  /** A DATETIME from before MySQL 5.6, which is the number of its digits. */
  static String oldDateAndTime(long digits) {
    long day = digits / 1_000_000;
    return date(day / 10_000, day / 100 % 100, day % 100) + " " + oldTime(digits % 1_000_000);
  }

  static String oldTime(long digits) {
    long size = Math.abs(digits);
    return time(
        Long.signum(digits)
            * ((((size / 10_000) << 12) | ((size / 100 % 100) << 6) | (size % 100))
                << FRACTION_BITS),
        0);
  }

  static String date(int stored) {
    return date(stored >> 9, (stored >> 5) & 15, stored & 31).toString();
  }

  static String dateAndTime(long packed, int digits) {
    long day = packed >> (FRACTION_BITS + 17);
    long months = day >> 5;
    StringBuilder text = date(months / 13, months % 13, day & 31).append(' ');
    return clock(text, packed & ((1L << (FRACTION_BITS + 17)) - 1), digits);
  }

  static String time(long packed, int digits) {
    return clock(new StringBuilder(packed < 0 ? "-" : ""), Math.abs(packed), digits);
  }

  /** In UTC. */
  static String timestamp(Bytes in, int digits) {
    long seconds = in.big(Integer.BYTES);
    int fractionBytes = (digits + 1) / 2;
    long micros = in.big(fractionBytes) * MICROS_PER_UNIT[fractionBytes];
    if (seconds == 0) {
      return dateAndTime(0, digits);
    }
    LocalDateTime time = LocalDateTime.ofEpochSecond(seconds, 0, ZoneOffset.UTC);
    long clock = ((long) time.getHour() << 12) | ((long) time.getMinute() << 6) | time.getSecond();
    return clock(
        date(time.getYear(), time.getMonthValue(), time.getDayOfMonth()).append(' '),
        (clock << FRACTION_BITS) + micros,
        digits);
  }

  private static int bytesFor(int digits) {
    return digits / GROUP_DIGITS * Integer.BYTES + BYTES_FOR_DIGITS[digits % GROUP_DIGITS];
  }

  private static StringBuilder date(long year, long month, long day) {
    return pad(
        pad(pad(new StringBuilder(LONGEST_TIMESTAMP), year, 4).append('-'), month, 2).append('-'),
        day,
        2);
  }

  private static String clock(StringBuilder text, long packed, int digits) {
    long clock = packed >> FRACTION_BITS;
    pad(
        pad(pad(text, clock >> 12, 2).append(':'), (clock >> 6) & 63, 2).append(':'),
        clock & 63,
        2);
    if (digits > 0) {
      pad(text.append('.'), packed & ((1 << FRACTION_BITS) - 1), MICRO_DIGITS)
          .setLength(text.length() - MICRO_DIGITS + digits);
    }
    return text.toString();
  }

  private static StringBuilder pad(StringBuilder text, long number, int digits) {
    for (int zeros = digits - 1; zeros > 0 && number < TextValues.powerOfTen(zeros); zeros--) {
      text.append('0');
    }
    return text.append(number);
  }
}
