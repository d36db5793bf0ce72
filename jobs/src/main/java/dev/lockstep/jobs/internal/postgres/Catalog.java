package dev.lockstep.jobs.internal.postgres;

import dev.lockstep.table.LockstepException;
import dev.lockstep.table.TableName;
import dev.lockstep.table.internal.config.TableOptions;
import dev.lockstep.table.internal.schema.ColumnTypes;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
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
        (k.indkey::int2[])[0:k.indnkeyatts - 1]::int4[], c.relreplident = 'f', c.relfilenode,
        EXISTS (SELECT FROM pg_attribute WHERE attrelid = c.oid AND attnum > 0 AND xmin = c.xmin),
        concat_ws(' ', p.oid, p.xmin, r.oid)
      FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
        LEFT JOIN pg_index k ON k.indrelid = c.oid AND k.indisprimary
        LEFT JOIN pg_publication p ON p.pubname = ?
        LEFT JOIN pg_publication_rel r ON r.prpubid = p.oid AND r.prrelid = c.oid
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

  private record Listed(
      long oid,
      TableName name,
      @Nullable String obstacle,
      List<Integer> key,
      boolean logsWholeRows,
      long file,
      boolean alteredWithFile,
      String publication) {}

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
    List<Listed> all = Sql.query(connection, TABLES, Catalog::listed, settings.publication());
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

  private static Listed listed(ResultSet row) throws SQLException {
    java.sql.Array key = row.getArray(5);
    return new Listed(
        row.getLong(1),
        new TableName(row.getString(2), row.getString(3)),
        row.getString(4),
        key == null ? List.of() : List.of((Integer[]) key.getArray()),
        row.getBoolean(6),
        row.getLong(7),
        row.getBoolean(8),
        row.getString(9));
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
    List<String> labels = new ArrayList<>();
    for (SourceTable.Column column : columns) {
      labels.addAll(types.enumLabels(column.typeOid()));
    }
    SourceTable described =
        new SourceTable(
            table.oid,
            table.name,
            columns,
            key,
            settings.selection().targetsOf(table.name),
            new SourceTable.Marks(table.file, table.alteredWithFile, labels, table.publication));
    described.definitions(settings.tableOptions());
    if (!table.logsWholeRows
        && settings
            .tableOptions()
            .find(TableOptions.ORDERING_FIELD)
            .filter(field -> !key.contains(field))
            .isPresent()) {
      throw refusal(
          table,
          "logs its deletes without the ordering.field. Run ALTER TABLE %s REPLICA IDENTITY FULL"
              .formatted(Sql.identifier(table.name)));
    }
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
