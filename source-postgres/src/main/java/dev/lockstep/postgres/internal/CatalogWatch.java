package dev.lockstep.postgres.internal;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toMap;

import dev.lockstep.source.internal.connector.SourceTable;
import dev.lockstep.source.internal.connector.Subscription;
import dev.lockstep.source.internal.connector.Subscriptions;
import dev.lockstep.source.internal.jdbc.Sql;
import dev.lockstep.table.TableName;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.LinkedHashSet;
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
 * <p>A look cannot tell where in the log a change lies. So its table is unsettled from the look on.
 * The change applies at the table's first row that shows it, or else when the log has passed the
 * look.
 */
final class CatalogWatch implements AutoCloseable {
  /**
   * The fingerprint changes whenever a catalog row of interest does, and only then is the full
   * comparison made. It is not even taken if no transaction has ended since the last look.
   */
  private static final String LOOK =
      """
      SELECT txid_current_snapshot()::text,
        CASE WHEN txid_current_snapshot()::text = ? THEN ? ELSE (
          SELECT count(*) || ' ' || sum(version) FROM (
            SELECT xmin::text::int8 FROM pg_class WHERE relkind IN ('r', 'p', 'c') AND relpersistence <> 't'
            UNION ALL SELECT xmin::text::int8 FROM pg_attribute WHERE attnum > 0 AND attrelid = ANY (
              ?::oid[] || ARRAY(SELECT oid FROM pg_class WHERE relkind = 'c'))
            UNION ALL SELECT xmin::text::int8 FROM pg_index WHERE indisunique
            UNION ALL SELECT xmin::text::int8 FROM pg_inherits
            UNION ALL SELECT oid::int8 FROM %s schemas
            UNION ALL SELECT xmin::text::int8 FROM pg_namespace
            UNION ALL SELECT xmin::text::int8 FROM pg_enum
            UNION ALL SELECT xmin::text::int8 FROM pg_publication
            UNION ALL SELECT xmin::text::int8 FROM pg_publication_rel) AS versions (version)) END,
        (SELECT coalesce(sum(pg_stat_get_tuples_updated(oid) + pg_stat_get_tuples_deleted(oid)), 0)
          FROM unnest(?::oid[]) oid),
        wal.flushed,
        (SELECT pg_wal_lsn_diff(wal.flushed, restart_lsn) FROM pg_replication_slots WHERE slot_name = ?)
      FROM (SELECT CASE WHEN pg_is_in_recovery() THEN pg_last_wal_replay_lsn() ELSE pg_current_wal_flush_lsn() END) wal (flushed)
      """;

  private static final long SHORTEST_REST_NANOS = TimeUnit.MILLISECONDS.toNanos(10);
  private static final long LONGEST_REST_NANOS = TimeUnit.SECONDS.toNanos(1);

  /** Looks take about a tenth of the time. */
  private static final int REST_FACTOR = 9;

  private static final long NONE = Long.MAX_VALUE;

  /**
   * What one look has seen.
   *
   * @param unlogged the updates and deletes that the statistics count for tables that only append
   * @param end where the log ended
   * @param time in milliseconds since 1970, just before
   */
  record Look(
      String snapshot, String fingerprint, long unlogged, long end, long retainedBytes, long time) {
    private boolean hasCatalogOf(Look other) {
      return fingerprint.equals(other.fingerprint) && unlogged == other.unlogged;
    }
  }

  /** It has no columns if the table was dropped. */
  private record Shape(List<SourceTable.Column> columns, int lastColumn, Map<Long, Long> files) {}

  final SenderCache cache;

  private final Postgres source;
  private final Subscriptions subscriptions;
  private final Connection connection;
  private final String publications;
  private final String query;
  private final boolean standby;
  private Map<TableName, SystemCatalog.Entry> entries = Map.of();
  private long[] tables = {};
  private long[] appendOnly = {};
  private Look last = new Look("", "", 0, 0, 0, 0);
  private Visibility seen = new Visibility(0, Set.of());
  private long compared = -1;
  private long lookedAt;
  private long lookNanos;
  private long restNanos;

  /** What tables are to be like once the log has got to {@link #due}. */
  private Map<TableName, Shape> awaited = Map.of();

  private final Set<Subscription> unsettled = new LinkedHashSet<>();
  private long due = NONE;

  /**
   * By table, the transaction that gave it a new file. It is loaded again unless that is a
   * TRUNCATE.
   */
  private final Map<Subscription, Integer> refiled = new HashMap<>();

  /** On a standby, the last look has seen all that was replayed up to here. */
  private long replayed;

  private long identifiedAt;

  /** {@code publications} are those that the log is read through. */
  CatalogWatch(
      Postgres source, Subscriptions subscriptions, Connection connection, String publications)
      throws SQLException {
    query = LOOK.formatted(Publications.schemaCatalog(connection));
    standby = Postgres.isStandby(connection);
    cache = new SenderCache(connection);
    this.source = source;
    this.subscriptions = subscriptions;
    this.connection = connection;
    this.publications = publications;
  }

  Look last() {
    return last;
  }

  /** Whether a look has seen a transaction. Takes one if it may. */
  boolean hasSeen(History.Transaction transaction) throws SQLException {
    return sees(transaction) || (lookAfter(0) && sees(transaction));
  }

  void wrote(Subscription followed, long part) throws SQLException {
    PostgresFingerprint known = SystemCatalog.fingerprint(followed.table());
    if (!known.partitioned() || part == known.oid()) {
      return;
    }
    if (cache.mayMislead(part, known)) {
      followed.reload("may have been sent the rows of a partition that was detached");
    } else if (!known.files().containsKey(part)) {
      followed.reload(Partitions.beyond(known));
    }
  }

  /** By column number, as of the last look. */
  Map<Integer, EnumColumn> enumsOf(Subscription followed) {
    SystemCatalog.Entry now = entries.get(followed.table().name());
    return now == null ? Map.of() : now.enums();
  }

  void truncated(Subscription followed, int transaction) {
    refiled.remove(followed, transaction);
  }

  /** Looks, if the last look is at least so old. Returns whether it did. */
  boolean lookAfter(long millis) throws SQLException {
    boolean rested =
        System.nanoTime() - lookedAt >= Math.max(restNanos, TimeUnit.MILLISECONDS.toNanos(millis));
    if (rested) {
      look();
    }
    return rested;
  }

  /** A table that has come since the last look was described at another time than that. */
  void lookAtNewTables() throws SQLException {
    if (compared != subscriptions.additions()) {
      look();
    }
  }

  /** Applies what is left of the changes, if the log has passed them. */
  void reach(long position) {
    if (position < due) {
      return;
    }
    due = NONE;
    awaited = Map.of();
    unsettled.clear();
    refiled
        .keySet()
        .forEach(
            followed -> followed.reload("was rewritten, and may have been unlogged meanwhile"));
    refiled.clear();
    for (Subscription followed : subscriptions.all()) {
      SystemCatalog.Entry now = entries.get(followed.table().name());
      if (now == null) {
        followed.drop();
      } else if (!now.table().equals(followed.table())) {
        followed.alter(now.table(), now.initial());
      }
    }
  }

  /** Takes a table to the columns that its next row has. It may have to be loaded again instead. */
  void match(Subscription followed, LoggedTable logged, int transaction) throws SQLException {
    SourceTable known = followed.table();
    SystemCatalog.Entry now = entries.get(known.name());
    Optional<SourceTable> next =
        logged.describe(known, now, transaction, new TypeMapping(connection));
    Optional<String> obstacle =
        next.isEmpty()
            ? Optional.of("has changed its columns or key in an order that cannot be told")
            : Drift.retyped(known, next.get());
    if (obstacle.isPresent()) {
      followed.reload(obstacle.get());
    } else if (!next.orElseThrow().hasShapeOf(known)) {
      if (unsettled.add(followed)) {
        awaitPresent();
      }
      followed.alter(
          refiled.containsKey(followed)
              ? next.get().withFingerprint(SystemCatalog.fingerprint(next.get()).withFilesOf(known))
              : next.get(),
          requireNonNull(now).initial());
    }
  }

  @Override
  public void close() throws SQLException {
    connection.abort(Runnable::run);
  }

  /** A standby's snapshots do not list the transactions that are running. */
  private boolean sees(History.Transaction transaction) {
    return standby ? transaction.commit() < replayed : seen.sees(transaction.id());
  }

  private void look() throws SQLException {
    long start = System.nanoTime();
    if (standby) {
      replayed = Lsn.parse(Postgres.mark(connection));
    }
    Look known = last;
    take(standby ? "" : known.snapshot);
    // One slow look may be a pause of the server, which says nothing of its cost.
    long took = System.nanoTime() - start;
    restNanos =
        Math.max(
            SHORTEST_REST_NANOS,
            Math.min(LONGEST_REST_NANOS, REST_FACTOR * Math.min(took, lookNanos)));
    lookNanos = took;
    boolean changed = !last.hasCatalogOf(known);
    if (changed) {
      Sql.execute(connection, SystemCatalog.BEGIN);
      remember(new SystemCatalog(connection, source).entries(name -> true));
      take("");
      Sql.execute(connection, "COMMIT");
      cache.notice(
          entries.values().stream().map(entry -> SystemCatalog.fingerprint(entry.table())));
      if (!new Publications(connection, source).names().equals(publications)) {
        throw new SQLException("Its publications have changed", "57000");
      }
    }
    if (changed || compared != subscriptions.additions()) {
      compared = subscriptions.additions();
      compare();
    }
    if (changed || System.nanoTime() - identifiedAt > LONGEST_REST_NANOS) {
      identifyNewPartitions();
    }
    lookedAt = System.nanoTime();
  }

  /**
   * Until a new partition of a table without a key logs whole rows, the server refuses its updates.
   */
  private void identifyNewPartitions() throws SQLException {
    for (SystemCatalog.Entry entry : entries.values()) {
      Subscription followed =
          entry.unidentified().isEmpty() ? null : subscriptions.find(entry.table().name());
      if (followed != null && !SystemCatalog.onlyAppends(entry.table())) {
        Identities identities = new Identities(connection, source);
        if (identities.obstacle(entry).isPresent()) {
          followed.reload("has a partition without a replica identity");
        } else {
          identities.ensure(entry, 1);
        }
      }
    }
    identifiedAt = System.nanoTime();
  }

  private void take(String knownSnapshot) throws SQLException {
    long time = System.currentTimeMillis();
    last =
        Sql.query(
                connection,
                query,
                row ->
                    new Look(
                        row.getString(1),
                        row.getString(2),
                        row.getLong(3),
                        Lsn.parse(row.getString(4)),
                        row.getLong(5),
                        time),
                knownSnapshot,
                last.fingerprint,
                tables,
                appendOnly,
                source.slot())
            .get(0);
    seen = Visibility.parse(last.snapshot);
  }

  private void remember(List<SystemCatalog.Entry> found) {
    entries = found.stream().collect(toMap(entry -> entry.table().name(), entry -> entry));
    tables =
        found.stream().mapToLong(entry -> SystemCatalog.fingerprint(entry.table()).oid()).toArray();
    appendOnly =
        SystemCatalog.array(
            found.stream()
                .map(SystemCatalog.Entry::table)
                .filter(SystemCatalog::onlyAppends)
                .flatMap(table -> SystemCatalog.fingerprint(table).files().keySet().stream())
                .toList());
  }

  private void compare() throws SQLException {
    Map<TableName, Shape> changing = new HashMap<>();
    boolean news = false;
    for (Subscription followed : subscriptions.all()) {
      Shape shape = compare(followed);
      if (shape != null) {
        changing.put(followed.table().name(), shape);
        news |= unsettled.add(followed) || !shape.equals(awaited.get(followed.table().name()));
      }
    }
    awaited = changing;
    if (news) {
      awaitPresent();
    }
    new TreeSet<>(entries.keySet()).forEach(subscriptions::found);
  }

  /** Returns the shape that the table is yet to take, if it has another now. */
  private @Nullable Shape compare(Subscription followed) throws SQLException {
    SourceTable known = followed.table();
    SystemCatalog.Entry now = entries.get(known.name());
    if (now == null) {
      return new Shape(List.of(), 0, Map.of());
    }
    Optional<String> drift =
        !now.gaps().isEmpty()
            ? Optional.of("can no longer be followed")
            : now.table().equals(known) ? Optional.empty() : Drift.between(known, now.table());
    if (drift.isPresent()) {
      followed.reload(drift.get());
    }
    if (drift.isPresent() || now.table().equals(known)) {
      return null;
    }
    PostgresFingerprint before = SystemCatalog.fingerprint(known);
    PostgresFingerprint after = SystemCatalog.fingerprint(now.table());
    if (after.partitioned()) {
      cache.compare(before, after);
      Partitions.changed(before, after, connection).forEach(followed::reload);
      followed.alter(known.withFingerprint(before.withPartitionsOf(after)), Map.of());
    } else if (Drift.mayHaveBeenUnlogged(before, after)
        && !after.files().equals(compared(followed))) {
      refiled.put(followed, (int) now.rows().table().written());
    }
    if (after.lastColumn() != before.lastColumn()
        || !now.table().hasShapeOf(known)
        || refiled.containsKey(followed)) {
      return new Shape(now.table().columns(), after.lastColumn(), after.files());
    }
    followed.alter(now.table(), Map.of());
    return null;
  }

  /** The files that the last comparison has found a table to have, if it is yet to take them. */
  private Map<Long, Long> compared(Subscription followed) {
    Shape shape = awaited.get(followed.table().name());
    return shape == null ? Map.of() : shape.files;
  }

  /** All changes apply at one position, so each unsettled table waits for the new one. */
  private void awaitPresent() throws SQLException {
    due = Lsn.parse(Postgres.mark(connection));
    unsettled.forEach(Subscription::unsettle);
  }
}
