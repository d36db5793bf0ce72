package dev.lockstep.mysql.internal;

import static java.util.Objects.requireNonNullElse;

import dev.lockstep.source.internal.connector.Session;
import dev.lockstep.source.internal.jdbc.Sql;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** What differs between MySQL's versions and MariaDB. */
record Flavor(boolean mariaDb, int version) {
  private static final int LONGEST_WAIT_SECONDS = 100;
  private static final long PAUSE_NANOS = 1_000_000;
  private static final Pattern VERSION = Pattern.compile("(?:5\\.5\\.5-)?(\\d+)\\.(\\d+)\\.(\\d+)");

  /** A version is a number such as 80030 for 8.0.30. */
  static Flavor of(Connection connection) throws SQLException {
    String text = connection.getMetaData().getDatabaseProductVersion();
    Matcher parts = VERSION.matcher(text);
    return new Flavor(
        text.contains("MariaDB"),
        parts.lookingAt()
            ? Integer.parseInt(parts.group(1)) * 10_000
                + Integer.parseInt(parts.group(2)) * 100
                + Integer.parseInt(parts.group(3))
            : 0);
  }

  boolean isMySql(int from) {
    return !mariaDb && version >= from;
  }

  boolean isSupported() {
    return version >= (mariaDb ? 100_500 : 50_700);
  }

  /** Whether a lock on a table also keeps out the actions of its foreign keys, at any depth. */
  boolean cascadesTakeLocks() {
    return mariaDb || isMySql(80_000);
  }

  /** Its own part of a session's settings. */
  String settings() {
    return (mariaDb ? "max_statement_time = 0" : "max_execution_time = 0")
        + (isMySql(80_030) ? ", show_gipk_in_create_table_and_information_schema = ON" : "");
  }

  /** Gives the log's last file, its size and the server's two filters. */
  String statusQuery() {
    return isMySql(80_200) ? "SHOW BINARY LOG STATUS" : "SHOW MASTER STATUS";
  }

  String identityQuery() {
    return mariaDb ? "SELECT @@server_id" : "SELECT @@server_uuid";
  }

  /** The transactions that are in the log. */
  String logged(Connection connection) throws SQLException {
    return new Gtids(
            Sql.firstRow(
                    connection,
                    mariaDb ? "SELECT @@gtid_binlog_pos" : "SELECT @@global.gtid_executed")
                .get(0))
        .toString();
  }

  /** Those that the server has had, and that are not in its log. */
  Gtids purged(Connection connection) throws SQLException {
    return new Gtids(
        requireNonNullElse(
            mariaDb
                ? Sql.value(
                    connection,
                    "SELECT BINLOG_GTID_POS(?, 4)",
                    Sql.firstRow(connection, "SHOW BINARY LOGS").get(0))
                : Sql.value(connection, "SELECT @@global.gtid_purged"),
            ""));
  }

  /** See {@link Session#mark}. MySQL counts a transaction only once it is visible. */
  String mark(Connection connection) throws SQLException {
    String logged = logged(connection);
    if (mariaDb) {
      awaitVisible(connection, logged);
    }
    return logged;
  }

  /** A commit reaches the log a moment before other sessions see it. */
  void awaitVisible(Connection connection, String transactions) throws SQLException {
    if (!(mariaDb
        ? awaitAllLogged(connection)
        : Sql.value(
                connection,
                "SELECT WAIT_FOR_EXECUTED_GTID_SET(?, ?)",
                transactions,
                LONGEST_WAIT_SECONDS)
            .equals("0"))) {
      throw new SQLException(
          "Transactions that the pipeline has read are not visible on the server");
    }
  }

  /**
   * Whether it is certain that no other transaction has become visible so far. MariaDB counts a
   * transaction before that. In MySQL a transaction owns its GTID until it is counted.
   */
  boolean hasShownNoMoreThan(Connection connection, String transactions) throws SQLException {
    return (mariaDb || Sql.firstRow(connection, "SELECT @@global.gtid_owned").get(0).isEmpty())
        && logged(connection).equals(transactions);
  }

  private boolean awaitAllLogged(Connection connection) throws SQLException {
    List<String> status = Sql.firstRow(connection, statusQuery());
    long deadline = System.nanoTime() + TimeUnit.SECONDS.toNanos(LONGEST_WAIT_SECONDS);
    while (System.nanoTime() - deadline < 0 && !Thread.currentThread().isInterrupted()) {
      // The answer may be another session's, and so from an earlier file.
      List<String> visible =
          Sql.query(connection, "SHOW STATUS LIKE 'binlog_snapshot_%'", row -> row.getString(2));
      int file = Long.compare(LogFile.numberOf(visible.get(0)), LogFile.numberOf(status.get(0)));
      if (file > 0
          || (file == 0 && Long.parseLong(visible.get(1)) >= Long.parseLong(status.get(1)))) {
        return true;
      }
      LockSupport.parkNanos(PAUSE_NANOS);
    }
    return false;
  }
}
