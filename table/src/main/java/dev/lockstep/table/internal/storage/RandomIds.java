package dev.lockstep.table.internal.storage;

import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeParseException;
import java.util.HexFormat;
import java.util.Locale;
import java.util.OptionalLong;

/** Names that nobody else will pick. They are safe in file names, and order nothing. */
public final class RandomIds {

  private static final DateTimeFormatter TIME =
      DateTimeFormatter.ofPattern("uuuuMMddHHmmssSSS", Locale.ROOT).withZone(ZoneOffset.UTC);

  private RandomIds() {}

  /** 64 random bits. */
  public static String next() {
    return HexFormat.of().toHexDigits(Host.current().random());
  }

  /** The time, for people to read, and 64 random bits. */
  public static String nextTimed() {
    return TIME.format(Instant.ofEpochMilli(Host.current().millis())) + "-" + next();
  }

  /** When a timed id was made, by its maker's clock, in milliseconds since 1970. */
  public static OptionalLong timeOf(String id) {
    try {
      return OptionalLong.of(TIME.parse(id.split("-", 2)[0], Instant::from).toEpochMilli());
    } catch (DateTimeParseException e) {
      return OptionalLong.empty();
    }
  }
}
