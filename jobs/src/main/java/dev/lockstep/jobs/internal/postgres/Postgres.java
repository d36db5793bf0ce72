package dev.lockstep.jobs.internal.postgres;

import dev.lockstep.jobs.internal.database.ChangeLog;
import dev.lockstep.jobs.internal.database.Chunk;
import dev.lockstep.jobs.internal.database.Listing;
import dev.lockstep.jobs.internal.database.Marks;
import dev.lockstep.jobs.internal.database.SourceDatabase;
import dev.lockstep.jobs.internal.database.SourceTable;
import dev.lockstep.jobs.internal.database.Sql;
import dev.lockstep.jobs.internal.database.Subscriber;
import dev.lockstep.jobs.internal.database.TextValues;
import dev.lockstep.jobs.internal.pipeline.TableSelection;
import dev.lockstep.table.TableName;
import java.io.IOException;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Set;
import org.apache.flink.table.types.logical.LogicalType;
import org.jspecify.annotations.Nullable;

/** A PostgreSQL database, read by COPY and by logical replication. */
public record Postgres(
    Database server, String pipeline, String slot, String publication, TableSelection selection)
    implements SourceDatabase {

  @Override
  public List<Listing> tables(Connection connection) throws SQLException {
    Sql.execute(connection, Catalog.BEGIN);
    List<Catalog.Entry> entries = new Catalog(connection, this).entries();
    Sql.execute(connection, "COMMIT");
    return entries.stream().map(Catalog.Entry::listing).toList();
  }

  @Override
  public List<String> examples(Connection connection) throws SQLException {
    return Relation.all(connection, this).stream()
        .limit(10)
        .map(table -> server.name() + "." + table.name())
        .toList();
  }

  @Override
  public List<String> check(Connection connection, List<Listing> tables)
      throws SQLException, IOException {
    return new Replication(connection, this).check(tables);
  }

  @Override
  public Size size(Connection connection, SourceTable table) throws SQLException {
    return Sql.query(
            connection,
            """
            SELECT sum(greatest(reltuples, pg_stat_get_live_tuples(oid)))::int8, sum(pg_table_size(oid))::int8
            FROM pg_class WHERE oid::int8 = ANY (?)
            """,
            row -> new Size(row.getLong(1), row.getLong(2)),
            (Object) Catalog.array(Catalog.marks(table).files().keySet()))
        .get(0);
  }

  @Override
  public Start begin(Connection connection, Set<TableName> tables, @Nullable String reached)
      throws SQLException, IOException {
    return new Replication(connection, this).begin(tables, reached == null);
  }

  @Override
  public String mark(Connection connection) throws SQLException {
    return Sql.value(connection, "SELECT pg_logical_emit_message(true, 'lockstep', '')");
  }

  /**
   * A truncate or vacuum does no harm, and what was attached or published meanwhile is found next.
   */
  @Override
  public boolean isUnchanged(SourceTable then, SourceTable now) {
    Marks.Postgres before = Catalog.marks(then);
    Marks.Postgres after = Catalog.marks(now);
    return then.hasShapeOf(now)
        && before.oid() == after.oid()
        && before.named() == after.named()
        && before.lastColumn() == after.lastColumn()
        && before.columns().equals(after.columns());
  }

  @Override
  public Chunk nextChunk(Connection connection, SourceTable table, List<String> after, int rows)
      throws SQLException {
    return TableCopy.nextChunk(connection, table, after, rows);
  }

  @Override
  public Rows read(Connection connection, SourceTable table, int[] positions, Chunk range)
      throws SQLException {
    return TableCopy.of(connection, table, positions, range);
  }

  @Override
  public String freeze(Connection connection, SourceTable table) throws SQLException {
    // Before the snapshot, since that would not see past a TRUNCATE.
    Sql.execute(
        connection,
        Catalog.BEGIN + "; LOCK TABLE %s IN ACCESS SHARE MODE".formatted(TableCopy.from(table)));
    return Sql.value(connection, Visibility.QUERY);
  }

  @Override
  public TextValues.Parser parser(SourceTable.Column column, LogicalType type) {
    return PostgresValues.parser(type);
  }

  @Override
  public ChangeLog follow(String position, Subscriber subscriber) throws SQLException, IOException {
    return LogStream.open(this, Lsn.parse(position), subscriber);
  }

  @Override
  public void retire(Connection connection) throws SQLException, IOException {
    new Replication(connection, this).retire();
  }
}
