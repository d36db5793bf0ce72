package dev.lockstep.jobs.internal.mysql;

import dev.lockstep.jobs.internal.database.Chunk;
import dev.lockstep.jobs.internal.database.Cures;
import dev.lockstep.jobs.internal.database.Listing;
import dev.lockstep.jobs.internal.database.Sql;
import dev.lockstep.table.LockstepException;
import dev.lockstep.table.TableName;
import dev.lockstep.table.internal.storage.RandomIds;
import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import org.apache.commons.lang3.StringUtils;

/** What a pipeline needs of a server's settings and of its user's grants. */
final class Prerequisites {
  private static final int OLDEST_SERVER = 8;
  private static final int SYNTAX_ERROR = 1064;
  private static final int NO_SUCH_TABLE = 1146;
  private static final int TABLE_DENIED = 1142;

  private record Setting(String name, String value, String cure) {}

  private static final List<Setting> SETTINGS =
      List.of(
          new Setting("log_bin", "ON", "Start the server without --skip-log-bin"),
          new Setting("binlog_format", "ROW", "Run SET PERSIST binlog_format = ROW"),
          new Setting("binlog_row_image", "FULL", "Run SET PERSIST binlog_row_image = FULL"),
          new Setting(
              "binlog_row_value_options", "", "Run SET PERSIST binlog_row_value_options = ''"),
          new Setting(
              "gtid_mode",
              "ON",
              "Start the server with --gtid-mode=ON --enforce-gtid-consistency=ON"),
          new Setting("log_slave_updates", "ON", "Start the server with --log-replica-updates"));

  private final Connection connection;
  private final MySql source;
  private final List<String> problems = new ArrayList<>();

  Prerequisites(Connection connection, MySql source) {
    this.connection = connection;
    this.source = source;
  }

  List<String> check(List<Listing> tables) throws SQLException {
    DatabaseMetaData server = connection.getMetaData();
    if (server.getDatabaseMajorVersion() < OLDEST_SERVER
        || server.getDatabaseProductVersion().contains("MariaDB")) {
      report(
          "is version %s. Lockstep reads MySQL 8.0 and later."
              .formatted(server.getDatabaseProductVersion()));
      return problems;
    }
    for (Setting setting : SETTINGS) {
      for (String value :
          Sql.query(
              connection,
              "SHOW GLOBAL VARIABLES LIKE '%s'".formatted(setting.name),
              row -> row.getString(2))) {
        if (!value.equals(setting.value)) {
          report("has %s = %s. %s.".formatted(setting.name, value, setting.cure));
        }
      }
    }
    boolean renamed =
        server.getDatabaseMajorVersion() > OLDEST_SERVER || server.getDatabaseMinorVersion() > 1;
    String status = renamed ? "SHOW BINARY LOG STATUS" : "SHOW MASTER STATUS";
    require("SHOW REPLICAS", "REPLICATION SLAVE ON *.*");
    if (require(status, "REPLICATION CLIENT ON *.*")) {
      checkFilters(Chunk.firstRow(connection, status), tables);
    }
    for (Listing table : tables) {
      require(
          "SELECT * FROM %s LIMIT 0".formatted(Sql.identifier(table.name())),
          "SELECT ON " + grantee(table.name()));
      if (source.selection().recipeFor(table.name()).keyOf(table.table()).isEmpty()) {
        requireLocks(table.name().database());
      }
    }
    return problems.stream().distinct().toList();
  }

  /** Refuses a position from which the server cannot go on. */
  void requireLogFrom(String position) throws SQLException {
    if (Sql.value(connection, "SELECT GTID_SUBSET(@@global.gtid_purged, ?)", position)
        .equals("0")) {
      throw new LockstepException(
          "MySQL at %s has purged binary logs that the pipeline has yet to read. Raise binlog_expire_logs_seconds. To go on, %s"
              .formatted(source.server(), Cures.RELOAD));
    }
    if (Sql.value(connection, "SELECT WAIT_FOR_EXECUTED_GTID_SET(?, 3)", position).equals("1")) {
      throw new LockstepException(
          "MySQL at %s lacks transactions that come before the pipeline's position: it was set back, or is another server. To go on, %s"
              .formatted(source.server(), Cures.RELOAD));
    }
  }

  private void checkFilters(List<String> status, List<Listing> tables) {
    if (status.isEmpty()) {
      return;
    }
    List<String> only = List.of(StringUtils.split(status.get(2), ','));
    List<String> ignored = List.of(StringUtils.split(status.get(3), ','));
    tables.stream()
        .map(table -> table.name().database())
        .filter(database -> only.isEmpty() ? ignored.contains(database) : !only.contains(database))
        .forEach(
            database ->
                report(
                    "does not log the database %s. Start it without --binlog-do-db and --binlog-ignore-db."
                        .formatted(database)));
  }

  /** The grant on the database is checked before the table's name, so this locks nothing. */
  private void requireLocks(String database) throws SQLException {
    String probe =
        "LOCK TABLES %s READ".formatted(Sql.identifier(new TableName(database, RandomIds.next())));
    require(probe, "LOCK TABLES ON %s.*".formatted(backticked(database)), TABLE_DENIED);
  }

  /** Returns whether a statement works. Reports the grant unless it fails for another reason. */
  private boolean require(String probe, String grant, Integer... harmless) throws SQLException {
    try {
      Sql.execute(connection, probe);
      return true;
    } catch (SQLException e) {
      int code = e.getErrorCode();
      if (code == SYNTAX_ERROR || code == NO_SUCH_TABLE || List.of(harmless).contains(code)) {
        return false;
      }
      if (!"42000".equals(e.getSQLState())) {
        throw e;
      }
      String account = Sql.value(connection, "SELECT CURRENT_USER()");
      int at = account.lastIndexOf('@');
      report(
          "needs a grant. Run GRANT %s TO %s@%s."
              .formatted(
                  grant,
                  backticked(account.substring(0, at)),
                  backticked(account.substring(at + 1))));
      return false;
    }
  }

  private static String grantee(TableName table) {
    return backticked(table.database()) + "." + backticked(table.table());
  }

  private static String backticked(String name) {
    return "`" + name.replace("`", "``") + "`";
  }

  private void report(String problem) {
    problems.add("MySQL at %s %s".formatted(source.server(), problem));
  }
}
