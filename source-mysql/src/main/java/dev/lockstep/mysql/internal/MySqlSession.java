package dev.lockstep.mysql.internal;

import dev.lockstep.source.internal.connector.CatalogTable;
import dev.lockstep.source.internal.connector.Chunk;
import dev.lockstep.source.internal.connector.Region;
import dev.lockstep.source.internal.connector.Remedies;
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
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.StringJoiner;
import java.util.function.Predicate;
import org.apache.flink.table.types.logical.LogicalTypeRoot;
import org.apache.flink.table.types.logical.RowType;
import org.jspecify.annotations.Nullable;

/** One connection to a MySQL source. */
final class MySqlSession extends JdbcSession {
  /** Asking for a table's size opens it, so a few are asked for by name. */
  private static final int MOST_SIZES_BY_NAME = 100;

  private static final String SIZES =
      "SELECT table_name, table_rows, data_length FROM information_schema.tables WHERE table_schema"
          + " = ?";

  private final MySql source;
  private final Flavor flavor;
  private final Map<String, Collation> collations = new HashMap<>();

  MySqlSession(MySql source) throws IOException {
    super(source.server());
    this.source = source;
    flavor = call(() -> Flavor.of(connection));
  }

  @Override
  public List<CatalogTable> tables(Predicate<TableName> chosen) throws IOException {
    return call(() -> new InformationSchema(connection).tables(source.selection(), chosen));
  }

  @Override
  public List<String> examples() throws IOException {
    return call(() -> new InformationSchema(connection).names()).stream()
        .limit(10)
        .map(TableName::toString)
        .toList();
  }

  @Override
  public List<String> check(List<CatalogTable> tables) throws IOException {
    return call(() -> new Prerequisites(connection, source).check(tables));
  }

  @Override
  public Map<TableName, String> obstacles(List<CatalogTable> tables) throws IOException {
    return call(() -> new Prerequisites(connection, source).obstacles(tables));
  }

  @Override
  public void requireLogFrom(String position) throws IOException {
    run(() -> new Prerequisites(connection, source).requireLogFrom(position));
  }

  @Override
  public Map<TableName, Size> sizes(List<SourceTable> tables) throws IOException {
    Map<TableName, Size> sizes = new HashMap<>();
    if (flavor.isMySql(80_000)) {
      run(() -> Sql.execute(connection, "SET information_schema_stats_expiry = 0"));
    }
    if (tables.size() <= MOST_SIZES_BY_NAME) {
      for (SourceTable table : tables) {
        addSizes(
            sizes, SIZES + " AND table_name = ?", table.name().database(), table.name().table());
      }
    } else {
      for (String database :
          tables.stream().map(table -> table.name().database()).distinct().toList()) {
        addSizes(sizes, SIZES, database);
      }
    }
    return sizes;
  }

  /** DDL after the start is in the log, where it makes the load begin again. */
  @Override
  public Start prepare(Set<TableName> wanted, boolean first) throws IOException {
    String start = mark();
    List<CatalogTable> tables = tables(wanted::contains);
    Remedies.requireNone(check(List.of()));
    Map<TableName, String> obstacles = new HashMap<>(obstacles(tables));
    Set<TableName> unseen = new HashSet<>(wanted);
    tables.forEach(table -> unseen.remove(table.name()));
    obstacles.putAll(call(() -> new Prerequisites(connection, source).hidden(unseen)));
    return new Start(tables, obstacles, start);
  }

  @Override
  public String mark() throws IOException {
    return call(() -> flavor.mark(connection));
  }

  @Override
  public void awaitVisible(String position) throws IOException {
    run(
        () -> {
          flavor.awaitVisible(connection, position);
          InDoubt.on(connection, flavor).lingering(connection);
        });
  }

  @Override
  public Chunk nextChunk(SourceTable table, List<String> after, int rows) throws IOException {
    return call(() -> TableSelect.nextChunk(connection, table, after, rows));
  }

  @Override
  protected String beginSnapshot(SourceTable table) throws SQLException {
    return new ConsistentSnapshot(source.server(), flavor, connection).begin(table);
  }

  @Override
  public Rows read(SourceTable table, int[] positions, Chunk range) throws IOException {
    return rowsOf(call(() -> TableSelect.of(connection, table, positions, range))::next);
  }

  @Override
  public byte @Nullable [] @Nullable [] find(
      SourceTable table, int[] positions, byte[] @Nullable [] row) {
    throw new UnsupportedOperationException("MySQL's updates omit no values.");
  }

  @Override
  public Region region(SourceTable table, List<Scope> scopes) throws IOException {
    PartitionRows rows = call(() -> new PartitionRows(connection, table, scopes));
    return new Region() {
      @Override
      public List<String> columns() {
        return rows.columns.stream().map(InformationSchema.Column::name).toList();
      }

      @Override
      public List<Filter> filters() {
        return List.of();
      }

      @Override
      public BitSet test(List<List<@Nullable String>> values) throws IOException {
        return call(() -> rows.test(values));
      }

      @Override
      public Rows read(int[] positions) throws IOException {
        return rowsOf(call(() -> rows.select(positions))::next);
      }
    };
  }

  @Override
  public byte[] collate(String name, String text) throws IOException {
    return call(
        () -> {
          Collation collation = collations.get(name);
          if (collation == null) {
            collation = new Collation(connection, name);
            collations.put(name, collation);
          }
          return collation.keyOf(text);
        });
  }

  /** The server converts text here. It puts a question mark for bytes that are none. */
  @Override
  protected ResultSet selectPlainly(SourceTable table, RowType rows) throws SQLException {
    StringJoiner values = new StringJoiner(", ");
    for (RowType.RowField field : rows.getFields()) {
      String expressions =
          switch (ColumnType.of(table.column(field.getName()).orElseThrow()).family()) {
            case TEXT ->
                "%1$s, IF(CHAR_LENGTH(REPLACE(%1$s, '?', '')) <> CHAR_LENGTH(REPLACE(CONVERT(%1$s"
                    + " USING utf8mb4), '?', '')), CAST(%1$s AS BINARY), NULL)";
            case FLOATING -> "%s * 1e0, NULL";
            case INTEGER, YEAR, DECIMAL ->
                field.getType().is(LogicalTypeRoot.VARCHAR)
                    ? "CAST(%s + 0 AS CHAR), NULL"
                    : "%s + 0, NULL";
            case BIT, BYTES, SHAPE -> "%s, NULL";
            default ->
                field.getType().is(LogicalTypeRoot.VARCHAR) ? "CAST(%s AS CHAR), NULL" : "%s, NULL";
          };
      values.add(expressions.formatted(Sql.identifier(field.getName())));
    }
    return Sql.verbatim(
        connection,
        TableSelect.STREAMING,
        "SELECT %s FROM %s".formatted(values, Sql.identifier(table.name())));
  }

  @Override
  public List<String> changes(List<CatalogTable> tables) {
    return List.of();
  }

  @Override
  public List<String> retire() {
    return List.of();
  }

  private void addSizes(Map<TableName, Size> sizes, String query, String... names)
      throws IOException {
    call(() ->
            Sql.query(
                connection,
                query,
                row ->
                    Map.entry(
                        new TableName(names[0], row.getString(1)),
                        new Size(row.getLong(2), row.getLong(3))),
                (Object[]) names))
        .forEach(size -> sizes.put(size.getKey(), size.getValue()));
  }
}
