package dev.lockstep.sql.internal;

import dev.lockstep.committer.internal.concurrency.ConcurrencyOptions;
import dev.lockstep.sql.internal.external.Credentials;
import dev.lockstep.table.internal.config.Option;
import dev.lockstep.table.internal.storage.StorageOptions;
import java.time.DateTimeException;
import java.time.Duration;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.List;
import java.util.stream.Stream;

/** The options of a SQL session. */
public final class SessionOptions {
  /** How an interactive transaction tells conflicts. */
  enum Conflicts {
    TABLE,
    ROW
  }

  static final Option<Conflicts> CONFLICTS =
      Option.choice("transaction.conflicts", Conflicts.class).withDefault(Conflicts.TABLE);
  static final Option<Integer> MOST_TABLES = count("transaction.max-tables", 100);
  static final Option<Integer> MOST_VIEWS = count("transaction.max-views", 100);
  static final Option<Integer> MOST_WRITES =
      count("transaction.max-writes-per-table", Integer.MAX_VALUE);
  static final Option<Duration> LONGEST = time("transaction.max-duration", Duration.ofDays(2));
  static final Option<Duration> LONGEST_IDLE =
      time("transaction.idle-timeout", Duration.ofMinutes(10));
  static final Option<Long> MEMORY =
      Option.bytes("sql.memory-limit", 1 << 20).withDefault(Runtime.getRuntime().maxMemory() / 4);

  static final Option<ZoneId> ZONE =
      Option.<ZoneId>of(
              "sql.time-zone",
              "a zone such as UTC or Europe/Berlin",
              name -> {
                try {
                  return ZoneId.of(name.strip());
                } catch (DateTimeException e) {
                  throw new IllegalArgumentException(e);
                }
              })
          .withDefault(ZoneOffset.UTC);

  /** Those that SET can change. */
  static final List<Option<?>> OWN =
      List.of(CONFLICTS, MOST_TABLES, MOST_VIEWS, MOST_WRITES, LONGEST, LONGEST_IDLE, MEMORY, ZONE);

  /** Those of a server's sessions, which have no external tables. */
  public static final List<Option<?>> SERVED =
      Stream.of(OWN, ConcurrencyOptions.ALL, StorageOptions.ALL).flatMap(List::stream).toList();

  public static final List<Option<?>> ALL =
      Stream.concat(SERVED.stream(), Stream.of(Credentials.OPTIONS)).toList();

  private SessionOptions() {}

  private static Option<Integer> count(String key, int fallback) {
    return Option.integer(key, 1, Integer.MAX_VALUE).withDefault(fallback);
  }

  private static Option<Duration> time(String key, Duration fallback) {
    return Option.duration(key)
        .restrictedTo(
            "a duration from 1ms to 365d", time -> time.toMillis() >= 1 && time.toDays() <= 365)
        .withDefault(fallback);
  }
}
