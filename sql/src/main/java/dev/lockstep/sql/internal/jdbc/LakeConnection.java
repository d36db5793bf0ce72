package dev.lockstep.sql.internal.jdbc;

import dev.lockstep.sql.internal.Session;
import dev.lockstep.sql.internal.text.Command;
import dev.lockstep.sql.internal.text.Token;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Properties;
import org.apache.calcite.avatica.AvaticaConnection;
import org.apache.calcite.avatica.AvaticaFactory;
import org.apache.calcite.avatica.UnregisteredDriver;

/** A connection is a session. Every isolation level is served as serializable. */
final class LakeConnection extends AvaticaConnection {
  final Session session;

  LakeConnection(UnregisteredDriver driver, AvaticaFactory factory, String url, Session session) {
    super(driver, factory, url, new Properties());
    this.session = session;
  }

  @Override
  public void setAutoCommit(boolean on) throws SQLException {
    if (on && !getAutoCommit()) {
      commit();
    }
    super.setAutoCommit(on);
    session.setAutoCommit(on);
  }

  @Override
  public void setReadOnly(boolean on) throws SQLException {
    super.setReadOnly(on);
    session.setReadOnly(on);
  }

  @Override
  public int getTransactionIsolation() {
    return TRANSACTION_SERIALIZABLE;
  }

  @Override
  public void setSchema(String schema) throws SQLException {
    SqlExceptions.call(
        () -> session.execute(new Command.Use(new Token(Token.Kind.WORD, schema, 0, 0))));
  }

  @Override
  public String getSchema() {
    return session.schema();
  }

  @Override
  public void commit() throws SQLException {
    checkOpen();
    SqlExceptions.call(() -> session.execute(Command.Control.COMMIT));
  }

  @Override
  public void rollback() throws SQLException {
    checkOpen();
    SqlExceptions.call(() -> session.execute(Command.Control.ROLLBACK));
  }

  @Override
  public String nativeSQL(String sql) {
    return sql;
  }

  @Override
  public PreparedStatement prepareStatement(String sql, int type, int concurrency, int holdability)
      throws SQLException {
    return SqlExceptions.call(() -> super.prepareStatement(sql, type, concurrency, holdability));
  }

  /** No key is ever generated. */
  @Override
  public PreparedStatement prepareStatement(String sql, int generatedKeys) throws SQLException {
    return generatedKeys == Statement.NO_GENERATED_KEYS
        ? prepareStatement(sql)
        : super.prepareStatement(sql, generatedKeys);
  }
}
