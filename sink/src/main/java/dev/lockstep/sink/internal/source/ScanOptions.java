package dev.lockstep.sink.internal.source;

import dev.lockstep.table.internal.config.Option;
import java.time.Duration;
import java.util.List;

/** The options of a read. A point is a commit's number, a tag or a time. */
public final class ScanOptions {
  /** Reads the rows at a point, and ends. */
  public static final Option<String> AT = Option.text("scan.at");

  /** Streams the rows at a point, and then the changes after it. */
  public static final Option<String> FROM = Option.text("scan.from");

  /** Streams only the changes after a point, or after {@code latest}. */
  public static final Option<String> AFTER = Option.text("scan.after");

  /** Ends a stream with the changes of this point. */
  public static final Option<String> UNTIL = Option.text("scan.until");

  public static final Option<String> CONSUMER =
      Option.text("scan.consumer")
          .restrictedTo(
              "up to 64 letters, digits, dashes and underscores",
              name -> name.matches("[\\w-]{1,64}"));
  public static final Option<Duration> CONSUMER_EXPIRY =
      positiveTime("scan.consumer-expiry", Duration.ofDays(1));
  public static final Option<Duration> POLL_INTERVAL =
      positiveTime("scan.poll-interval", Duration.ofMillis(500));
  public static final Option<Integer> PARALLELISM = Option.integer("scan.parallelism", 1, 32_768);

  public static final List<Option<?>> ALL =
      List.of(AT, FROM, AFTER, UNTIL, CONSUMER, CONSUMER_EXPIRY, POLL_INTERVAL, PARALLELISM);

  private ScanOptions() {}

  private static Option<Duration> positiveTime(String key, Duration fallback) {
    return Option.duration(key)
        .restrictedTo(
            "a duration from 10ms to 100 years",
            time -> time.toDays() <= 36_500 && time.toMillis() >= 10)
        .withDefault(fallback);
  }
}
