package dev.lockstep.sql.internal;

import dev.lockstep.sql.internal.query.Execution;
import dev.lockstep.sql.internal.query.Source;
import dev.lockstep.sql.internal.value.SqlError;
import dev.lockstep.table.TableName;
import dev.lockstep.table.internal.config.Option;
import dev.lockstep.table.internal.config.Options;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.flink.util.TimeUtils;

/** Holds one transaction's statements to what a transaction may do, and to its limits. */
final class Tally {
  private final Options options;
  private final long deadline;
  private Set<TableName> tables = Set.of();
  private Set<TableName> views = Set.of();
  private Map<TableName, Integer> writes = Map.of();

  Tally(Options options) {
    this.options = options;
    deadline = System.nanoTime() + options.get(SessionOptions.LONGEST).toNanos();
  }

  /**
   * Counts all of some statements, or refuses them and counts none.
   *
   * @param batch whether they are a batch, which counts as one write of each of its tables
   */
  void admit(List<Step> steps, boolean batch) {
    Set<TableName> allTables = new HashSet<>(tables);
    Set<TableName> allViews = new HashSet<>(views);
    for (Source source : steps.stream().flatMap(step -> step.sources().stream()).toList()) {
      if (source instanceof Source.Outside outside && outside.refusal() != null) {
        throw new SqlError(SqlError.TRANSACTION_STATE, outside.refusal());
      } else if (source instanceof Source.Stored stored) {
        if (stored.past()) {
          throw new SqlError(
              SqlError.TRANSACTION_STATE,
              "Time travel cannot be used inside a transaction, which reads one snapshot. Run it"
                  + " before or after.");
        }
        allTables.add(stored.table().layout().name());
      } else if (source instanceof Source.View view) {
        allViews.add(view.name());
      }
    }
    require(allTables.size(), SessionOptions.MOST_TABLES, "tables");
    require(allViews.size(), SessionOptions.MOST_VIEWS, "views");
    Map<TableName, Integer> allWrites = new HashMap<>(writes);
    Stream<TableName> written = steps.stream().flatMap(step -> step.written().stream());
    (batch ? written.distinct() : written)
        .forEach(
            table ->
                require(
                    allWrites.merge(table, 1, Integer::sum),
                    SessionOptions.MOST_WRITES,
                    "statements that write " + table));
    writes = allWrites;
    tables = allTables;
    views = allViews;
  }

  /** A setting under which a statement also stops at the transaction's time limit. */
  Execution.Setting timing(Execution.Setting setting) {
    return new Execution.Setting(
        setting.zone(),
        setting.memoryLimit(),
        () -> {
          setting.check().run();
          requireTimeLeft();
        },
        setting.reserve());
  }

  boolean hasTables() {
    return !tables.isEmpty();
  }

  long nanosLeft() {
    return deadline - System.nanoTime();
  }

  void requireTimeLeft() {
    if (nanosLeft() <= 0) {
      throw overdue(SessionOptions.LONGEST, "has lasted");
    }
  }

  SqlError overdue(Option<Duration> limit, String how) {
    return new SqlError(
        SqlError.TRANSACTION_STATE,
        "The transaction %s for over %s, and was rolled back. Run it again, or raise '%s'."
            .formatted(how, TimeUtils.formatWithHighestUnit(options.get(limit)), limit.key()));
  }

  private void require(int count, Option<Integer> limit, String what) {
    if (count > options.get(limit)) {
      throw new SqlError(
          SqlError.LIMIT,
          "A transaction may have up to %d %s. Split it, or raise '%s'."
              .formatted(options.get(limit), what, limit.key()));
    }
  }
}
