package dev.lockstep.jobs.internal.postgres;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toMap;

import dev.lockstep.jobs.internal.database.SourceTable;
import dev.lockstep.jobs.internal.database.Sql;
import dev.lockstep.jobs.internal.database.Subscriber;
import dev.lockstep.table.TableName;
import java.io.IOException;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Finds DDL, which the log does not carry. No transaction is passed on before a look at the catalog
 * has seen it, so whatever came before it is known by then.
 *
 * <p>A look cannot tell where in the log a change lies. So readers are paused from the look on. The
 * change applies at the table's first row that shows it, or else when the log has passed the look.
 */
final class CatalogWatch implements AutoCloseable {
  /** Changes whenever a catalog row of interest does. Only then is the full comparison made. */
  private static final String FINGERPRINT =
      """
      SELECT txid_current_snapshot()::text, count(*) || ' ' || sum(version) FROM (
        SELECT xmin::text::int8 FROM pg_class WHERE relkind IN ('r', 'p', 'c') AND relpersistence <> 't'
        UNION ALL SELECT xmin::text::int8 FROM pg_attribute WHERE attrelid = ANY (
          ?::oid[] || ARRAY(SELECT oid FROM pg_class WHERE relkind = 'c'))
        UNION ALL SELECT xmin::text::int8 FROM pg_index WHERE indisprimary OR indisreplident
        UNION ALL SELECT xmin::text::int8 FROM pg_namespace
        UNION ALL SELECT xmin::text::int8 FROM pg_enum
        UNION ALL SELECT xmin::text::int8 FROM pg_publication
        UNION ALL SELECT xmin::text::int8 FROM pg_publication_rel
        UNION ALL SELECT pg_stat_get_tuples_updated(oid) + pg_stat_get_tuples_deleted(oid)
          FROM unnest(?::oid[]) oid) AS versions (version)
      """;

  private static final long SHORTEST_REST_NANOS = TimeUnit.MILLISECONDS.toNanos(10);

  /** Looks take at most a tenth of the time. */
  private static final int REST_FACTOR = 9;

  private static final long NONE = Long.MAX_VALUE;

  /** It has no columns if the table was dropped. */
  private record Shape(List<SourceTable.Column> columns, int lastColumn) {}

  private final Postgres source;
  private final Subscriber subscriber;
  private final Connection connection;
  private Map<TableName, Catalog.Entry> entries = Map.of();
  private long[] tables = {};
  private long[] appendOnly = {};
  private String fingerprint = "";
  private Visibility seen = new Visibility(0, Set.of());
  private long lookedAt;
  private long restNanos;

  /** What tables are to be like once the log has got to {@link #due}. */
  private Map<TableName, Shape> awaited = Map.of();

  private long due = NONE;

  CatalogWatch(Postgres source, Subscriber subscriber, Connection connection) {
    this.source = source;
    this.subscriber = subscriber;
    this.connection = connection;
  }

  /** Whether a look has seen a transaction. Takes one if it may. */
  boolean hasSeen(int transaction) throws SQLException, IOException {
    return seen.sees(transaction) || (lookAfter(0) && seen.sees(transaction));
  }

  /** Looks, if the last look is at least so old. Returns whether it did. */
  boolean lookAfter(long millis) throws SQLException, IOException {
    boolean rested =
        System.nanoTime() - lookedAt >= Math.max(restNanos, TimeUnit.MILLISECONDS.toNanos(millis));
    if (rested) {
      look();
    }
    return rested;
  }

  void look() throws SQLException, IOException {
    long start = System.nanoTime();
    String known = fingerprint;
    takeFingerprint();
    restNanos = Math.max(SHORTEST_REST_NANOS, REST_FACTOR * (System.nanoTime() - start));
    if (!fingerprint.equals(known)) {
      Sql.execute(connection, Catalog.BEGIN);
      remember(new Catalog(connection, source).entries());
      takeFingerprint();
      Sql.execute(connection, "COMMIT");
      compare();
    }
    lookedAt = System.nanoTime();
  }

  /** Applies what is left of the changes, if the log has passed them. */
  void reach(long position) throws IOException {
    if (position < due) {
      return;
    }
    due = NONE;
    awaited = Map.of();
    for (Subscriber.Followed followed : subscriber.tables()) {
      Catalog.Entry now = entries.get(followed.table().name());
      if (now == null) {
        followed.drop();
      } else if (!now.table().equals(followed.table())) {
        followed.alter(now.table(), now.initial());
      }
    }
  }

  /** Takes a table to the columns that its next row has. It may have to be loaded again instead. */
  void match(Subscriber.Followed followed, LoggedTable logged, int transaction)
      throws SQLException, IOException {
    SourceTable known = followed.table();
    Catalog.Entry now = entries.get(known.name());
    Optional<SourceTable> next =
        logged.describe(known, now, transaction, new TypeMapping(connection));
    Optional<String> obstacle =
        next.isEmpty()
            ? Optional.of("has changed its columns or key in an order that cannot be told")
            : Drift.retyped(known, next.get());
    if (obstacle.isPresent()) {
      followed.reload(obstacle.get());
    } else if (!next.orElseThrow().hasShapeOf(known)) {
      if (due == NONE) {
        awaitPresent();
      }
      followed.alter(next.get(), requireNonNull(now).initial());
    }
  }

  /** A row as it is now. If DDL is in the way, the table is loaded again. */
  byte @Nullable [] @Nullable [] find(
      Subscriber.Followed followed, int[] positions, List<String> key)
      throws SQLException, IOException {
    try {
      return TableCopy.find(connection, followed.table(), positions, key);
    } catch (SQLException e) {
      if (!source.hasChanged(followed.table())) {
        throw e;
      }
      followed.reload("was altered while its rows were being read");
      return null;
    }
  }

  @Override
  public void close() throws SQLException {
    connection.abort(Runnable::run);
  }

  private void takeFingerprint() throws SQLException {
    Map.Entry<String, String> taken =
        Sql.query(
                connection,
                FINGERPRINT,
                row -> Map.entry(row.getString(1), row.getString(2)),
                tables,
                appendOnly)
            .get(0);
    seen = Visibility.parse(taken.getKey());
    fingerprint = taken.getValue();
  }

  private void remember(List<Catalog.Entry> found) {
    entries = found.stream().collect(toMap(entry -> entry.table().name(), entry -> entry));
    tables = found.stream().mapToLong(entry -> Catalog.marks(entry.table()).oid()).toArray();
    appendOnly =
        Catalog.array(
            found.stream()
                .map(Catalog.Entry::table)
                .filter(Catalog::onlyAppends)
                .flatMap(table -> Catalog.marks(table).files().keySet().stream())
                .toList());
  }

  private void compare() throws SQLException, IOException {
    Map<TableName, Shape> changing = new HashMap<>();
    for (Subscriber.Followed followed : subscriber.tables()) {
      SourceTable known = followed.table();
      Catalog.Entry now = entries.get(known.name());
      if (now == null) {
        changing.put(known.name(), new Shape(List.of(), 0));
        continue;
      }
      Optional<String> drift = Drift.between(known, now.table(), connection);
      int lastColumn = Catalog.marks(now.table()).lastColumn();
      if (drift.isPresent()) {
        followed.reload(drift.get());
      } else if (lastColumn != Catalog.marks(known).lastColumn()
          || !now.table().hasShapeOf(known)) {
        changing.put(known.name(), new Shape(now.table().columns(), lastColumn));
      } else if (!now.table().equals(known)) {
        followed.alter(now.table(), Map.of());
      }
    }
    if (!awaited.entrySet().containsAll(changing.entrySet())) {
      awaitPresent();
    }
    awaited = changing;
    for (TableName name : new TreeSet<>(entries.keySet())) {
      subscriber.found(name);
    }
  }

  private void awaitPresent() throws SQLException, IOException {
    due = Lsn.parse(source.mark(connection));
    subscriber.pause();
  }
}
