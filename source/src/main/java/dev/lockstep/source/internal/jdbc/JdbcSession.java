package dev.lockstep.source.internal.jdbc;

import dev.lockstep.sink.internal.wire.Failures;
import dev.lockstep.source.internal.connector.Session;
import dev.lockstep.source.internal.connector.SourceTable;
import dev.lockstep.source.internal.connector.TableCopier;
import java.io.IOException;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import org.apache.flink.table.types.logical.RowType;
import org.jspecify.annotations.Nullable;

/** A session on a JDBC connection, whose failures its {@link Server} explains. */
public abstract class JdbcSession implements Session, TableCopier {
  /** A call to the driver. */
  protected interface Call<T extends @Nullable Object> {
    T run() throws SQLException, IOException;
  }

  /** The same without a result. */
  protected interface Action {
    void run() throws SQLException, IOException;
  }

  protected final Connection connection;
  private final Server server;
  private boolean frozen;

  protected JdbcSession(Server server) throws IOException {
    this.server = server;
    try {
      connection = server.connect();
    } catch (SQLException e) {
      throw server.explain(e);
    }
  }

  @Override
  public final TableCopier copier() {
    return this;
  }

  /** Begins a transaction that sees one state of a table, and returns what {@link #freeze} does. */
  protected abstract String beginSnapshot(SourceTable table) throws SQLException;

  @Override
  public final String freeze(SourceTable table) throws IOException {
    frozen = true;
    return call(() -> beginSnapshot(table));
  }

  /**
   * Starts a query that streams the two expressions of each column that {@link DriverRows} reads.
   */
  protected abstract ResultSet selectPlainly(SourceTable table, RowType rows) throws SQLException;

  @Override
  public final PlainRows readPlainly(SourceTable table, RowType type) throws IOException {
    ResultSet rows = call(() -> selectPlainly(table, type));
    return () -> {
      try {
        return rows.next() ? DriverRows.read(rows, type) : null;
      } catch (SQLException e) {
        throw server.explain(e);
      }
    };
  }

  /** An orderly end would read all rows that are under way. */
  @Override
  public final void close() {
    Failures.closeAll(() -> connection.abort(Runnable::run));
  }

  /** Rows as the driver gives them; null after the last. */
  protected interface Cursor {
    byte @Nullable [] @Nullable [] next() throws SQLException;
  }

  /** After a read's last row, the transaction of a frozen state ends. */
  protected final void endRead() throws SQLException {
    if (frozen) {
      frozen = false;
      Sql.execute(connection, "COMMIT");
    }
  }

  protected final Rows rowsOf(Cursor cursor) {
    return () -> {
      try {
        byte @Nullable [] @Nullable [] row = cursor.next();
        if (row == null) {
          endRead();
        }
        return row;
      } catch (SQLException e) {
        throw server.explain(e);
      }
    };
  }

  protected final <T extends @Nullable Object> T call(Call<T> call) throws IOException {
    try {
      return call.run();
    } catch (SQLException e) {
      throw server.explain(e);
    }
  }

  protected final void run(Action action) throws IOException {
    try {
      action.run();
    } catch (SQLException e) {
      throw server.explain(e);
    }
  }
}
