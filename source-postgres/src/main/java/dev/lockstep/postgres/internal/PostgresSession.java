package dev.lockstep.postgres.internal;

import static java.util.Objects.requireNonNull;

import dev.lockstep.source.internal.connector.CatalogTable;
import dev.lockstep.source.internal.connector.Chunk;
import dev.lockstep.source.internal.connector.EncodedRows;
import dev.lockstep.source.internal.connector.Region;
import dev.lockstep.source.internal.connector.Scope;
import dev.lockstep.source.internal.connector.SourceTable;
import dev.lockstep.source.internal.jdbc.JdbcSession;
import dev.lockstep.source.internal.jdbc.Sql;
import dev.lockstep.table.Filter;
import dev.lockstep.table.TableName;
import java.io.IOException;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.StringJoiner;
import java.util.function.Predicate;
import org.apache.flink.table.types.logical.LogicalTypeRoot;
import org.apache.flink.table.types.logical.RowType;
import org.jspecify.annotations.Nullable;

/** One connection to a PostgreSQL source. */
final class PostgresSession extends JdbcSession {
  /**
   * Measuring a table takes a lock, so one that DDL has locked or waits for goes by its statistics.
   */
  private static final String SIZES =
      """
      SELECT oid::int8, greatest(reltuples, pg_stat_get_live_tuples(oid))::int8,
        CASE WHEN oid IN (SELECT relation FROM pg_locks WHERE mode = 'AccessExclusiveLock')
          THEN greatest(relpages::int8 * 8192, 100 * pg_stat_get_live_tuples(oid)) ELSE pg_table_size(oid) END
      FROM pg_class WHERE oid = ANY (?::oid[])
      """;

  /** Whether the files that a snapshot sees are still the tables'. */
  private static final String SAME_FILES =
      """
      SELECT count(*) = 0 FROM pg_class WHERE relfilenode <> pg_relation_filenode(oid)
        AND (oid = ?::oid OR oid IN (SELECT relid FROM pg_partition_tree(?::oid)))
      """;

  /** Well-formed UTF-8, byte by byte. */
  private static final String UTF8 =
      "^(?:[\\x01-\\x7f]|(?:[\\xc2-\\xdf]|\\xe0[\\xa0-\\xbf]|\\xed[\\x80-\\x9f]|(?:[\\xe1-\\xec\\xee\\xef]|\\xf0[\\x90-\\xbf]"
          + "|\\xf4[\\x80-\\x8f]|[\\xf1-\\xf3][\\x80-\\xbf])[\\x80-\\xbf])[\\x80-\\xbf])*$";

  private static final int ROWS_IN_A_FETCH = 1024;
  private static final int TRIES_FOR_A_SNAPSHOT = 2000;

  private final Postgres source;
  private boolean impatient;

  PostgresSession(Postgres source) throws IOException {
    super(source.server());
    this.source = source;
  }

  @Override
  public List<CatalogTable> tables(Predicate<TableName> chosen) throws IOException {
    return Replication.listings(call(() -> source.entries(connection, chosen)));
  }

  @Override
  public List<String> examples() throws IOException {
    return call(() -> Relation.all(connection, source)).stream()
        .filter(table -> !table.isForeign())
        .limit(10)
        .map(table -> source.server().name() + "." + table.name())
        .toList();
  }

  @Override
  public List<String> check(List<CatalogTable> tables) throws IOException {
    return call(() -> new Replication(connection, source).check(tables));
  }

  @Override
  public Map<TableName, String> obstacles(List<CatalogTable> tables) throws IOException {
    return call(() -> new Replication(connection, source).obstacles(tables));
  }

  @Override
  public List<String> changes(List<CatalogTable> tables) throws IOException {
    return call(() -> new Replication(connection, source).changes(tables));
  }

  @Override
  public void requireLogFrom(String position) throws IOException {
    run(() -> new Slots(connection, source).requireLogFrom(Lsn.parse(position)));
  }

  @Override
  public Map<TableName, Size> sizes(List<SourceTable> tables) throws IOException {
    Map<Long, TableName> owners = new HashMap<>();
    tables.forEach(
        table ->
            SystemCatalog.fingerprint(table)
                .files()
                .keySet()
                .forEach(oid -> owners.put(oid, table.name())));
    Map<TableName, Size> sizes = new HashMap<>();
    run(
        () ->
            Sql.query(
                connection,
                SIZES,
                row ->
                    sizes.merge(
                        requireNonNull(owners.get(row.getLong(1))),
                        new Size(row.getLong(2), row.getLong(3)),
                        (a, b) -> new Size(a.rows() + b.rows(), a.bytes() + b.bytes())),
                (Object) SystemCatalog.array(owners.keySet())));
    return sizes;
  }

  @Override
  public Start prepare(Set<TableName> tables, boolean first) throws IOException {
    return call(() -> new Replication(connection, source).prepare(tables, first));
  }

  @Override
  public String mark() throws IOException {
    return call(() -> Postgres.mark(connection));
  }

  @Override
  public void awaitVisible(String position) {
    // The log's reader passes on no transaction before a snapshot has seen it.
  }

  @Override
  public Chunk nextChunk(SourceTable table, List<String> after, int rows) throws IOException {
    return call(() -> TableCopy.nextChunk(connection, table, after, rows));
  }

  /**
   * A snapshot does not see past a TRUNCATE that came before its lock. It is a query that takes the
   * lock, since LOCK needs more than grants on columns. A standby's snapshot is that of a position,
   * if it has received nothing beyond that.
   */
  @Override
  protected String beginSnapshot(SourceTable table) throws SQLException {
    boolean standby = Postgres.isStandby(connection);
    long oid = SystemCatalog.fingerprint(table).oid();
    for (int left = TRIES_FOR_A_SNAPSHOT; left > 0; left--) {
      String replayed = standby ? Postgres.mark(connection) : null;
      Sql.execute(connection, SystemCatalog.BEGIN);
      String state =
          Sql.value(
              connection,
              standby
                  ? "SELECT greatest(pg_last_wal_receive_lsn(), pg_last_wal_replay_lsn())"
                  : Visibility.QUERY);
      Sql.execute(connection, "SELECT FROM %s LIMIT 0".formatted(TableCopy.from(table)));
      if ((!standby || state.equals(replayed))
          && Sql.value(connection, SAME_FILES, oid, oid).equals("t")) {
        return state;
      }
      Sql.execute(connection, "ROLLBACK");
    }
    throw new SQLException(
        "The standby was replaying its log whenever a snapshot was to be taken", "57000");
  }

  @Override
  public Rows read(SourceTable table, int[] positions, Chunk range) throws IOException {
    return rowsOf(call(() -> TableCopy.of(connection, table, positions, range))::next);
  }

  /** Binary COPY converts all text, which the server cannot if it keeps any bytes. */
  @Override
  public Optional<EncodedRows> readEncoded(
      SourceTable table, List<EncodedRows.Target> columns, Chunk range) throws IOException {
    if (call(() -> Postgres.keepsBytes(connection))) {
      return Optional.empty();
    }
    BinaryCopy rows = call(() -> new BinaryCopy(connection, table, columns, range));
    return Optional.of(
        row -> {
          try {
            boolean found = rows.next(row);
            if (!found) {
              endRead();
            }
            return found;
          } catch (SQLException e) {
            throw source.server().explain(e);
          }
        });
  }

  @Override
  public byte @Nullable [] @Nullable [] find(
      SourceTable table, int[] positions, byte[] @Nullable [] row) throws IOException {
    try {
      if (!impatient) {
        Sql.execute(connection, "SET lock_timeout = '1s'");
        impatient = true;
      }
      return TableCopy.find(connection, table, positions, row);
    } catch (SQLException e) {
      throw source.server().explain(e);
    }
  }

  @Override
  public Region region(SourceTable table, List<Scope> scopes) throws IOException {
    PartitionRows rows = call(() -> new PartitionRows(connection, table, scopes));
    return new Region() {
      @Override
      public List<String> columns() {
        return rows.columns.stream().map(SourceTable.Column::name).toList();
      }

      @Override
      public List<Filter> filters() {
        return rows.filters();
      }

      @Override
      public BitSet test(List<List<@Nullable String>> values) throws IOException {
        return call(() -> rows.test(values));
      }

      @Override
      public Rows read(int[] positions) throws IOException {
        return rowsOf(
            call(() -> new TableCopy(connection, table, positions, rows.condition))::next);
      }
    };
  }

  @Override
  protected ResultSet selectPlainly(SourceTable table, RowType rows) throws SQLException {
    StringJoiner values = new StringJoiner(", ");
    for (RowType.RowField field : rows.getFields()) {
      String column = Sql.identifier(field.getName());
      if (Postgres.keepsBytes(connection) && field.getType().is(LogicalTypeRoot.VARCHAR)) {
        values.add(
            "CASE WHEN %1$s::text ~ %2$s THEN %1$s END, CASE WHEN %1$s::text !~ %2$s THEN convert_to(format('%%s', %1$s), 'SQL_ASCII') END"
                .formatted(column, Postgres.literal(UTF8)));
      } else {
        values.add(column + ", NULL::bytea");
      }
    }
    // Only in a transaction does the driver stream.
    connection.setAutoCommit(false);
    return Sql.verbatim(
        connection, ROWS_IN_A_FETCH, "SELECT %s FROM %s".formatted(values, TableCopy.from(table)));
  }

  @Override
  public List<String> retire() throws IOException {
    return call(() -> new Replication(connection, source).retire());
  }
}
