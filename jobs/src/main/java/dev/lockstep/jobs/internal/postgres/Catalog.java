package dev.lockstep.jobs.internal.postgres;

import static java.util.stream.Collectors.toMap;

import dev.lockstep.table.LockstepException;
import dev.lockstep.table.TableName;
import dev.lockstep.table.internal.schema.ColumnTypes;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.flink.table.types.logical.LogicalType;
import org.jspecify.annotations.Nullable;

/** Finds the tables that a pipeline selects, and refuses those that it could not copy exactly. */
public final class Catalog {
  private static final String TABLES =
      """
      SELECT c.oid, n.nspname, c.relname,
        CASE WHEN c.relkind = 'p' THEN 'PARTITIONED'
             WHEN c.relpersistence = 'u' THEN 'UNLOGGED'
             WHEN k.indrelid IS NULL THEN 'KEYLESS'
             WHEN NOT k.indimmediate THEN 'DEFERRABLE'
             WHEN c.relreplident NOT IN ('d', 'f') THEN 'IDENTITY'
             WHEN NOT (has_table_privilege(c.oid, 'SELECT') AND has_schema_privilege(n.oid, 'USAGE'))
               THEN 'UNREADABLE'
             WHEN row_security_active(c.oid) THEN 'ROW_SECURITY' END,
        (k.indkey::int2[])[0:k.indnkeyatts - 1]::int4[]
      FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
        LEFT JOIN pg_index k ON k.indrelid = c.oid AND k.indisprimary
      WHERE c.relkind IN ('r', 'p') AND c.relpersistence <> 't'
        AND n.nspname NOT IN ('pg_catalog', 'information_schema')
      ORDER BY n.nspname, c.relname
      """;
  private static final String COLUMNS =
      """
      SELECT attnum, attname, atttypid, atttypmod, format_type(atttypid, atttypmod), attgenerated <> ''
      FROM pg_attribute WHERE attrelid = ?::oid AND attnum > 0 AND NOT attisdropped ORDER BY attnum
      """;

  /** Why a table cannot be copied, and the statement or step that mends it. */
  private enum Obstacle {
    PARTITIONED("is partitioned, which is not supported. Select its partitions as tables"),
    UNLOGGED("is unlogged, so its changes cannot be followed. Run ALTER TABLE %s SET LOGGED"),
    KEYLESS("has no primary key, which is not supported. Add one"),
    DEFERRABLE(
        "has a deferrable primary key, which the log cannot identify rows by. Make it NOT"
            + " DEFERRABLE"),
    IDENTITY("does not log its primary key. Run ALTER TABLE %s REPLICA IDENTITY DEFAULT"),
    UNREADABLE(
        "cannot be read by the source's user. Grant it USAGE on the schema and SELECT on %s"),
    ROW_SECURITY(
        "hides rows from the source's user by row-level security. Give that user BYPASSRLS");

    final String advice;

    Obstacle(String advice) {
      this.advice = advice;
    }
  }

  private record Listed(long oid, TableName name, @Nullable String obstacle, List<Integer> key) {}

  private final Connection connection;
  private final PostgresSettings settings;
  private final TypeMapping types;

  public Catalog(Connection connection, PostgresSettings settings) {
    this.connection = connection;
    this.settings = settings;
    this.types = new TypeMapping(connection);
  }

  /** The selected tables as they are now, in name order. */
  public List<SourceTable> tables() throws SQLException {
    List<Listed> all = Sql.query(connection, TABLES, Catalog::listed);
    List<Listed> selected =
        all.stream().filter(table -> settings.selection().selects(table.name)).toList();
    if (selected.isEmpty()) {
      List<String> names =
          all.stream()
              .limit(10)
              .map(table -> settings.database().name() + "." + table.name)
              .toList();
      throw new LockstepException(
          "No table of %s matches 'tables'. Write database.schema.table, with \\.* for any name. %s"
              .formatted(
                  settings.database(),
                  names.isEmpty()
                      ? "The database has no tables."
                      : "Its tables include " + String.join(", ", names) + "."));
    }
    settings.selection().checkRoutes(selected.stream().map(Listed::name).toList());
    List<SourceTable> tables = new ArrayList<>();
    for (Listed table : selected) {
      tables.add(describe(table));
    }
    return tables;
  }

  /** Stops a pipeline whose selection, or any table in it, is not what it loaded. */
  public void requireUnchanged(List<SourceTable> loaded) throws SQLException {
    Map<TableName, SourceTable> now =
        tables().stream().collect(toMap(SourceTable::name, table -> table));
    for (SourceTable table : loaded) {
      SourceTable current = now.remove(table.name());
      if (current == null) {
        throw changed(table.name(), "was dropped, renamed or taken out of the pipeline");
      }
      if (!current.equals(table)) {
        throw changed(table.name(), "has another schema or route than when it was loaded");
      }
    }
    for (TableName added : now.keySet()) {
      throw new LockstepException(
          "Source table %s is new, and a running pipeline cannot take on a table. Either %s Or %s"
              .formatted(added, Cures.EXCLUDE, Cures.RELOAD));
    }
  }

  /** About how many rows the tables have, by the server's statistics. */
  public long estimateRows(List<SourceTable> tables) throws SQLException {
    return Long.parseLong(
        Sql.value(
            connection,
            "SELECT coalesce(sum(greatest(reltuples, pg_stat_get_live_tuples(oid))), 0)::int8 FROM"
                + " pg_class WHERE oid::int8 = ANY (?)",
            (Object) oids(tables)));
  }

  static long[] oids(List<SourceTable> tables) {
    return tables.stream().mapToLong(SourceTable::oid).toArray();
  }

  static LockstepException changed(TableName table, String how) {
    return new LockstepException(
        "Source table %s %s, which a running pipeline cannot follow. To go on, %s"
            .formatted(table, how, Cures.RELOAD));
  }

  private static Listed listed(ResultSet row) throws SQLException {
    java.sql.Array key = row.getArray(5);
    return new Listed(
        row.getLong(1),
        new TableName(row.getString(2), row.getString(3)),
        row.getString(4),
        key == null ? List.of() : List.of((Integer[]) key.getArray()));
  }

  private SourceTable describe(Listed table) throws SQLException {
    if (table.obstacle != null) {
      throw refusal(
          table, Obstacle.valueOf(table.obstacle).advice.replace("%s", Sql.identifier(table.name)));
    }
    List<SourceTable.Column> columns =
        Sql.query(connection, COLUMNS, row -> column(table, row), table.oid);
    List<String> key =
        table.key.stream()
            .flatMap(number -> columns.stream().filter(column -> column.number() == number))
            .map(SourceTable.Column::name)
            .toList();
    SourceTable described =
        new SourceTable(
            table.oid, table.name, columns, key, settings.selection().targetsOf(table.name));
    described.definitions(settings.tableOptions());
    return described;
  }

  private SourceTable.Column column(Listed table, ResultSet row) throws SQLException {
    String name = row.getString(2);
    if (row.getBoolean(6)) {
      throw refusal(
          table,
          "has the generated column '%s', which the log leaves out. Make it a plain column"
              .formatted(name));
    }
    String declared = row.getString(5);
    LogicalType type =
        types
            .of(row.getLong(3), row.getInt(4))
            .orElseThrow(
                () ->
                    refusal(
                        table,
                        "has the column '%s' of type %s, which is not supported. Change its type"
                            .formatted(name, declared)));
    return new SourceTable.Column(
        row.getInt(1), name, row.getLong(3), row.getInt(4), ColumnTypes.normalize(type));
  }

  private static LockstepException refusal(Listed table, String advice) {
    return new LockstepException(
        "Source table %s %s, or %s".formatted(table.name, advice, Cures.EXCLUDE));
  }
}
