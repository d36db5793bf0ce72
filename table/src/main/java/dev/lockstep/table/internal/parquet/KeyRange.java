package dev.lockstep.table.internal.parquet;

import java.util.HexFormat;

/**
 * The first and last encoded key of a file, in hexadecimal, each cut to {@link #MAX_BYTES}. Text of
 * this kind sorts as the keys do.
 */
public record KeyRange(String first, String last) {
  private static final int MAX_BYTES = 64;

  /** A key in the form that the range holds. */
  public static String bound(byte[] key, int offset, int length) {
    return HexFormat.of().formatHex(key, offset, offset + Math.min(length, MAX_BYTES));
  }

  /**
   * How a bound stands to all keys that start with a prefix: below them, above them, or zero if it
   * may be one of them.
   */
  public static int compareWithPrefix(String bound, String prefix) {
    int shared = Math.min(bound.length(), prefix.length());
    return bound.substring(0, shared).compareTo(prefix.substring(0, shared));
  }

  /** Whether a key, given as its {@link #bound}, lies in the range. */
  public boolean mayHold(String key) {
    return first.compareTo(key) <= 0 && key.compareTo(last) <= 0;
  }

  public boolean overlaps(KeyRange other) {
    return first.compareTo(other.last) <= 0 && other.first.compareTo(last) <= 0;
  }
}
