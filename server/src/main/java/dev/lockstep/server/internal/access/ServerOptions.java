package dev.lockstep.server.internal.access;

import dev.lockstep.table.internal.config.Option;
import java.time.Duration;
import java.util.List;

/** The options that only a server has. */
public final class ServerOptions {
  /** Each is followed by a user's name, and has that user's secret. */
  static final Option<String> READERS = Option.family("server.reader.");

  static final Option<String> WRITERS = Option.family("server.writer.");

  static final Option<String> CERTIFICATE = Option.text("server.tls.certificate");
  static final Option<String> KEY = Option.text("server.tls.key");

  public static final Option<Integer> MOST_CONNECTIONS =
      Option.integer("server.max-connections", 1, 10_000).withDefault(100);
  public static final Option<Long> LARGEST_MESSAGE =
      Option.bytes("server.max-message-size", 1 << 14)
          .restrictedTo("a size from 16kb to 1gb", size -> size <= 1 << 30)
          .withDefault(4L << 20);
  public static final Option<Long> MEMORY =
      Option.bytes("server.memory-limit", 1 << 20)
          .withDefault(Runtime.getRuntime().maxMemory() / 2);
  public static final Option<Duration> LONGEST_IDLE =
      time("server.idle-timeout", Duration.ofHours(1));
  public static final Option<Duration> LEASE = time("server.catalog.lease", Duration.ofHours(1));
  public static final Option<Duration> OLDEST_LEASE =
      time("server.catalog.max-age", Duration.ofDays(1));

  public static final List<Option<?>> ALL =
      List.of(
          READERS,
          WRITERS,
          CERTIFICATE,
          KEY,
          MOST_CONNECTIONS,
          LARGEST_MESSAGE,
          MEMORY,
          LONGEST_IDLE,
          LEASE,
          OLDEST_LEASE);

  private ServerOptions() {}

  private static Option<Duration> time(String key, Duration fallback) {
    return Option.duration(key)
        .restrictedTo(
            "a duration from 100ms to 365d", time -> time.toMillis() >= 100 && time.toDays() <= 365)
        .withDefault(fallback);
  }
}
