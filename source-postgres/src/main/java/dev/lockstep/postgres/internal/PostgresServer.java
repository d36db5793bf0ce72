package dev.lockstep.postgres.internal;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.lockstep.source.internal.connector.Remedies;
import dev.lockstep.source.internal.jdbc.Server;
import dev.lockstep.source.internal.jdbc.Sql;
import dev.lockstep.table.LockstepException;
import dev.lockstep.table.internal.config.Option;
import java.io.IOException;
import java.security.GeneralSecurityException;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.postgresql.PGProperty;
import org.postgresql.util.PSQLException;
import org.postgresql.util.ServerErrorMessage;

/**
 * One PostgreSQL database, and how to log in.
 *
 * @param driver settings that pass to the JDBC driver; they may hold secrets
 */
public record PostgresServer(
    String host, int port, String name, String user, Map<String, String> driver) implements Server {

  /** Values are parsed from their text, so these are the same for a table and for the log. */
  private static final String SESSION =
      "SET TimeZone = 'UTC'; SET DateStyle = 'ISO'; SET IntervalStyle = 'iso_8601'; SET"
          + " bytea_output = 'hex'; SET extra_float_digits = 3; SET row_security = off; SET"
          + " statement_timeout = 0; SET lock_timeout = '30s'; SET synchronous_commit = 'local';"
          + " SELECT set_config(name, '0', false) FROM unnest(ARRAY['idle_session_timeout',"
          + " 'transaction_timeout', 'idle_in_transaction_session_timeout']) name WHERE"
          + " current_setting(name, true) <> '0'";

  /** The driver's settings. Their values are never checked here, and so never printed. */
  public static final List<Option<?>> DRIVER_OPTIONS =
      Arrays.stream(PGProperty.values())
          .<Option<?>>map(property -> Option.secret(property.getName()))
          .toList();

  @Override
  public Connection connect() throws SQLException {
    return connect(Map.of());
  }

  Connection connectForReplication() throws SQLException {
    Connection connection =
        connect(
            Map.of(
                "replication",
                "database",
                "assumeMinServerVersion",
                "10",
                "preferQueryMode",
                "simple",
                "socketTimeout",
                "0",
                "socketFactory",
                driver.getOrDefault("socketFactory", GatheringSockets.class.getName()),
                "allowEncodingChanges",
                "true"));
    if (Postgres.keepsBytes(connection)) {
      Sql.execute(connection, "SET client_encoding = 'SQL_ASCII'");
    }
    return connection;
  }

  @Override
  public IOException explain(SQLException e) {
    String state = requireNonNullElse(e.getSQLState(), "");
    ServerErrorMessage reply =
        e instanceof PSQLException failure ? failure.getServerErrorMessage() : null;
    String said = reply != null ? reply.getMessage() : e.getMessage();
    String what =
        "PostgreSQL at %s: %s".formatted(this, String.valueOf(said).replaceFirst("\\.?\\s*$", "."));
    boolean untrusted = ExceptionUtils.indexOfType(e, GeneralSecurityException.class) >= 0;
    if (state.startsWith("28") || state.equals("08004") || untrusted) {
      throw new LockstepException(
          what
              + " Check the source's username, password and TLS settings, and the server's"
              + " pg_hba.conf.",
          e);
    }
    if (state.equals("3D000")) {
      throw new LockstepException(what + " The first part of 'tables' names the database.", e);
    }
    if (state.equals("42501")) {
      throw new LockstepException(what + " Grant that to %s.".formatted(user), e);
    }
    if (state.startsWith("42")
        || state.startsWith("22")
        || state.startsWith("0A")
        || (state.equals("55000") && reply != null)) {
      throw new LockstepException(
          what + " If the tables, the slot or the publication were changed, " + Remedies.RELOAD, e);
    }
    return new IOException(
        state.startsWith("08")
            ? what + " Check the source's hostname and port, and that the server is up."
            : what,
        e);
  }

  @Override
  public String toString() {
    return "%s:%d/%s".formatted(host, port, name);
  }

  private Connection connect(Map<String, String> mode) throws SQLException {
    Properties properties = new Properties();
    properties.putAll(
        Map.of("ApplicationName", "lockstep", "tcpKeepAlive", "true", "socketTimeout", "120"));
    properties.putAll(driver);
    properties.putIfAbsent("loginTimeout", properties.getProperty("connectTimeout", "0"));
    // Names go in as properties, where no character of theirs means anything.
    properties.putAll(
        Map.of(
            "PGHOST",
            host,
            "PGPORT",
            Integer.toString(port),
            "PGDBNAME",
            name,
            "user",
            user,
            "binaryTransfer",
            "false"));
    properties.putAll(mode);
    Connection connection =
        requireNonNull(new org.postgresql.Driver().connect("jdbc:postgresql://", properties));
    try {
      Sql.execute(connection, SESSION);
      return connection;
    } catch (SQLException e) {
      connection.close();
      throw e;
    }
  }
}
