package dev.lockstep.table.internal.config;

import java.util.Locale;

/** A number of things, for a message. */
public final class Count {
  private Count() {}

  /** Such as "1 table" or "2,000 tables". */
  public static String of(long number, String noun) {
    return String.format(Locale.ROOT, "%,d %s%s", number, noun, number == 1 ? "" : "s");
  }
}
