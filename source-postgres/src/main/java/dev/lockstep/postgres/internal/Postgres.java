package dev.lockstep.postgres.internal;

import dev.lockstep.source.internal.connector.Connector;
import dev.lockstep.source.internal.connector.LogReader;
import dev.lockstep.source.internal.connector.Selection;
import dev.lockstep.source.internal.connector.Session;
import dev.lockstep.source.internal.connector.SourceTable;
import dev.lockstep.source.internal.connector.Store;
import dev.lockstep.source.internal.connector.Subscriptions;
import dev.lockstep.source.internal.connector.TextValues;
import dev.lockstep.source.internal.jdbc.Sql;
import dev.lockstep.table.TableName;
import java.io.IOException;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.function.Predicate;
import org.apache.flink.table.types.logical.LogicalType;
import org.jspecify.annotations.Nullable;
import org.postgresql.PGConnection;

/** A PostgreSQL database, read by COPY and by logical replication. */
public record Postgres(
    PostgresServer server, String pipeline, String slot, String publication, Selection selection)
    implements Connector {

  @Override
  public String address() {
    return server.toString();
  }

  @Override
  public Session connect() throws IOException {
    return new PostgresSession(this);
  }

  @Override
  public LogReader follow(
      String position, @Nullable String witness, Subscriptions subscriptions, Store store)
      throws IOException {
    try {
      return LogStream.open(
          this,
          Lsn.parse(position),
          witness == null ? null : History.parse(witness),
          subscriptions);
    } catch (SQLException e) {
      throw server.explain(e);
    }
  }

  @Override
  public boolean hasReached(String position, String wanted) {
    return Lsn.parse(position) >= Lsn.parse(wanted);
  }

  /**
   * A truncate or vacuum does no harm, and the log's reader finds what was attached or published.
   */
  @Override
  public boolean isUnchanged(SourceTable then, SourceTable now) {
    PostgresFingerprint before = SystemCatalog.fingerprint(then);
    PostgresFingerprint after = SystemCatalog.fingerprint(now);
    return then.hasShapeOf(now)
        && before.oid() == after.oid()
        && before.named() == after.named()
        && before.lastColumn() == after.lastColumn()
        && before.columns().equals(after.columns());
  }

  @Override
  public TextValues.Parser parser(SourceTable.Column column, LogicalType type) {
    return PostgresValues.parser(type);
  }

  @Override
  public TextValues.Parser keyParser(SourceTable.Column column, LogicalType type) {
    return PostgresValues.keyParser(type);
  }

  /** Some of the selected tables, as one state of the catalog has them. */
  List<SystemCatalog.Entry> entries(Connection connection, Predicate<TableName> chosen)
      throws SQLException {
    Sql.execute(connection, SystemCatalog.BEGIN);
    List<SystemCatalog.Entry> entries = new SystemCatalog(connection, this).entries(chosen);
    Sql.execute(connection, "COMMIT");
    return entries;
  }

  /** See {@link Session#mark}. */
  static String mark(Connection connection) throws SQLException {
    return Sql.value(
        connection,
        "SELECT CASE WHEN pg_is_in_recovery() THEN pg_last_wal_replay_lsn() ELSE"
            + " pg_logical_emit_message(true, 'lockstep', '') END");
  }

  static boolean isStandby(Connection connection) throws SQLException {
    return Sql.value(connection, "SELECT pg_is_in_recovery()").equals("t");
  }

  /**
   * Whether its database keeps whatever bytes it is given, so that the server cannot convert all
   * its text.
   */
  static boolean keepsBytes(Connection connection) throws SQLException {
    return "SQL_ASCII"
        .equals(connection.unwrap(PGConnection.class).getParameterStatus("server_encoding"));
  }

  /** Reads the same whatever standard_conforming_strings is. */
  static String literal(String text) {
    return "E'" + text.replace("\\", "\\\\").replace("'", "''") + "'";
  }
}
