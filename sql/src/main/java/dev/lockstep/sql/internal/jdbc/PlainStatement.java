package dev.lockstep.sql.internal.jdbc;

import java.sql.ResultSet;
import java.sql.SQLException;
import org.apache.calcite.avatica.AvaticaConnection;
import org.apache.calcite.avatica.AvaticaStatement;
import org.apache.calcite.avatica.Meta;
import org.jspecify.annotations.Nullable;

/** Avatica's statement, with our errors. */
final class PlainStatement extends AvaticaStatement {
  PlainStatement(
      AvaticaConnection connection, Meta.@Nullable StatementHandle handle, int holdability) {
    super(connection, handle, ResultSet.TYPE_FORWARD_ONLY, ResultSet.CONCUR_READ_ONLY, holdability);
  }

  @Override
  protected void executeInternal(String sql) throws SQLException {
    SqlExceptions.call(
        () -> {
          super.executeInternal(sql);
          return sql;
        });
  }

  @Override
  protected long[] executeBatchInternal() throws SQLException {
    return SqlExceptions.inBatch(super::executeBatchInternal);
  }

  /** A statement has one result. */
  @Override
  public boolean getMoreResults(int current) throws SQLException {
    updateCount = -1;
    return super.getMoreResults(current);
  }

  @Override
  public void setEscapeProcessing(boolean enable) {}
}
