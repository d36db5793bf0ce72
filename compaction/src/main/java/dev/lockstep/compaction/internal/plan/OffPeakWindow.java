package dev.lockstep.compaction.internal.plan;

import java.time.DateTimeException;
import java.time.Instant;
import java.time.LocalTime;
import java.time.ZoneId;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The hours of each day in which large merges may start. They may span midnight. */
public record OffPeakWindow(LocalTime from, LocalTime to, ZoneId zone) {
  private static final Pattern FORM =
      Pattern.compile("(\\d?\\d):(\\d\\d)\\s*[-–]\\s*(\\d?\\d):(\\d\\d)\\s+(\\S+)");

  /** Parses {@code 22:00-06:00 Europe/Berlin}, or throws {@link IllegalArgumentException}. */
  public static OffPeakWindow parse(String text) {
    Matcher parts = FORM.matcher(text.strip());
    try {
      if (parts.matches() && !time(parts, 1).equals(time(parts, 3))) {
        return new OffPeakWindow(time(parts, 1), time(parts, 3), ZoneId.of(parts.group(5)));
      }
    } catch (DateTimeException e) {
      throw new IllegalArgumentException(e);
    }
    throw new IllegalArgumentException(text);
  }

  boolean contains(Instant instant) {
    LocalTime time = instant.atZone(zone).toLocalTime();
    return from.isBefore(to)
        ? !time.isBefore(from) && time.isBefore(to)
        : !time.isBefore(from) || time.isBefore(to);
  }

  private static LocalTime time(Matcher parts, int group) {
    int hour = Integer.parseInt(parts.group(group));
    return LocalTime.of(hour == 24 ? 0 : hour, Integer.parseInt(parts.group(group + 1)));
  }
}
