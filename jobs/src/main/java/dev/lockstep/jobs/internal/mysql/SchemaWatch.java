package dev.lockstep.jobs.internal.mysql;

import static java.util.stream.Collectors.toMap;

import com.github.shyiko.mysql.binlog.GtidSet;
import dev.lockstep.jobs.internal.database.Cures;
import dev.lockstep.jobs.internal.database.Listing;
import dev.lockstep.jobs.internal.database.SourceTable;
import dev.lockstep.jobs.internal.database.Subscriber;
import dev.lockstep.table.LockstepException;
import dev.lockstep.table.TableName;
import java.io.IOException;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.TreeSet;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Looks at the catalog after DDL, and now and then. That finds new tables. Once the log has got to
 * the time of a look, it also checks what was made of the DDL, and finds what was never logged.
 */
final class SchemaWatch {
  private static final long INTERVAL_NANOS = TimeUnit.SECONDS.toNanos(60);

  private final MySql source;
  private final Subscriber subscriber;
  private final Connection session;
  private Map<TableName, SourceTable> tables = Map.of();

  /** The last look has seen these transactions. */
  private GtidSet before = new GtidSet("");

  /** It has seen none but these. Null once it has been compared. */
  private @Nullable GtidSet after;

  private long lookedAt;

  /**
   * DDL is in the catalog a moment before its GTID counts as executed, so a difference must last.
   */
  private boolean suspicious;

  SchemaWatch(MySql source, Subscriber subscriber, Connection session) {
    this.source = source;
    this.subscriber = subscriber;
    this.session = session;
  }

  void look() throws SQLException, IOException {
    before = new GtidSet(source.mark(session));
    tables = source.tables(session).stream().collect(toMap(Listing::name, Listing::table));
    after = new GtidSet(source.mark(session));
    lookedAt = System.nanoTime();
    announce();
  }

  void afterDdl(GtidSet transaction) throws SQLException, IOException {
    suspicious = false;
    if (transaction.isContainedWithin(before)) {
      announce();
    } else {
      source.awaitVisible(session, transaction.toString());
      look();
    }
  }

  void reach(GtidSet position) throws SQLException, IOException {
    if (after != null && after.isContainedWithin(position)) {
      after = null;
      suspicious = compare();
    }
    if (after == null
        && System.nanoTime() - lookedAt > (suspicious ? INTERVAL_NANOS / 100 : INTERVAL_NANOS)) {
      look();
    }
  }

  private void announce() throws IOException {
    for (TableName name : new TreeSet<>(tables.keySet())) {
      subscriber.found(name);
    }
  }

  /** Returns whether there is a difference to look at again. */
  private boolean compare() throws IOException {
    boolean differs = false;
    for (Subscriber.Followed followed : subscriber.tables()) {
      SourceTable known = followed.table();
      SourceTable now = tables.get(known.name());
      if (now != null && agree(known, now)) {
        if (!known.marks().equals(now.marks())) {
          followed.alter(
              new SourceTable(
                  known.name(), known.columns(), known.key(), known.logsWholeRows(), now.marks()),
              Map.of());
        }
      } else if (!suspicious) {
        differs = true;
      } else if (now != null) {
        followed.reload("is not as the log has it");
      } else {
        throw new LockstepException(
            "Source table %s cannot be seen, though the log has not dropped it. Grant SELECT on it again, or %s"
                .formatted(known.name(), Cures.EXCLUDE));
      }
    }
    return differs;
  }

  /** The catalog has no lasting column numbers. */
  private static boolean agree(SourceTable known, SourceTable now) {
    Function<SourceTable, List<List<String>>> columns =
        table ->
            table.columns().stream()
                .map(column -> List.of(column.name(), column.declared()))
                .toList();
    return columns.apply(known).equals(columns.apply(now))
        && known.key().equals(now.key())
        && InformationSchema.marks(known)
            .cascades()
            .containsAll(InformationSchema.marks(now).cascades());
  }
}
