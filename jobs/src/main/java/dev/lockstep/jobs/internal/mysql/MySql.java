package dev.lockstep.jobs.internal.mysql;

import com.github.shyiko.mysql.binlog.GtidSet;
import dev.lockstep.jobs.internal.database.ChangeLog;
import dev.lockstep.jobs.internal.database.Chunk;
import dev.lockstep.jobs.internal.database.Cures;
import dev.lockstep.jobs.internal.database.Listing;
import dev.lockstep.jobs.internal.database.SourceDatabase;
import dev.lockstep.jobs.internal.database.SourceTable;
import dev.lockstep.jobs.internal.database.Sql;
import dev.lockstep.jobs.internal.database.Subscriber;
import dev.lockstep.jobs.internal.database.TextValues;
import dev.lockstep.jobs.internal.pipeline.TableSelection;
import dev.lockstep.table.LockstepException;
import dev.lockstep.table.TableName;
import java.io.IOException;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import org.apache.flink.table.types.logical.LogicalType;
import org.jspecify.annotations.Nullable;

/**
 * A MySQL server's databases, read by SELECT and from the binary log. A position is a set of GTIDs.
 *
 * @param serverId what the pipeline goes by among the server's replicas
 */
public record MySql(MySqlServer server, long serverId, TableSelection selection)
    implements SourceDatabase {
  private static final int LONGEST_WAIT_SECONDS = 100;

  /** Refuses text that is no set of GTIDs, and returns it in the server's notation. */
  public static String position(String typed) {
    String plain = typed.replaceAll("\\s", "").toLowerCase(Locale.ROOT);
    try {
      if (Arrays.stream(plain.split(",", -1))
          .allMatch(
              part ->
                  part.matches("[0-9a-f-]{36}(:\\w+(-\\d+)?)*+")
                      && part.matches(".*[:-]\\d+")
                      && part.contains(":"))) {
        return new GtidSet(plain).toString();
      }
      throw new IllegalArgumentException(typed);
    } catch (IllegalArgumentException e) {
      throw new LockstepException(
          "'%s' is not a set of GTIDs. Write it as SELECT @@gtid_executed does.".formatted(typed),
          e);
    }
  }

  @Override
  public List<Listing> tables(Connection connection) throws SQLException {
    return new InformationSchema(connection).tables(selection);
  }

  @Override
  public List<String> examples(Connection connection) throws SQLException {
    return new InformationSchema(connection)
        .names().stream().limit(10).map(TableName::toString).toList();
  }

  @Override
  public List<String> check(Connection connection, List<Listing> tables) throws SQLException {
    return new Prerequisites(connection, this).check(tables);
  }

  @Override
  public Size size(Connection connection, SourceTable table) throws SQLException {
    Sql.execute(connection, "SET information_schema_stats_expiry = 0");
    return Sql.query(
            connection,
            "SELECT sum(table_rows), sum(data_length) FROM information_schema.tables WHERE"
                + " table_schema = ? AND table_name = ?",
            row -> new Size(row.getLong(1), row.getLong(2)),
            table.name().database(),
            table.name().table())
        .get(0);
  }

  /** DDL after the start is in the log, where it makes the load begin again. */
  @Override
  public Start begin(Connection connection, Set<TableName> tables, @Nullable String reached)
      throws SQLException {
    if (reached != null) {
      awaitVisible(connection, reached);
    }
    String start = mark(connection);
    List<Listing> listed = tables(connection);
    Cures.requireNone(
        check(connection, listed.stream().filter(table -> tables.contains(table.name())).toList()));
    return new Start(listed, start);
  }

  /** A transaction joins this set only once it is visible. */
  @Override
  public String mark(Connection connection) throws SQLException {
    return new GtidSet(Sql.value(connection, "SELECT @@global.gtid_executed")).toString();
  }

  @Override
  public boolean isUnchanged(SourceTable then, SourceTable now) {
    return then.equals(now);
  }

  @Override
  public Chunk nextChunk(Connection connection, SourceTable table, List<String> after, int rows)
      throws SQLException {
    return TableSelect.nextChunk(connection, table, after, rows);
  }

  @Override
  public Rows read(Connection connection, SourceTable table, int[] positions, Chunk range)
      throws SQLException {
    return new TableSelect(connection, table, positions, range);
  }

  /** No snapshot tells its GTIDs, so the table's writers wait while one is taken. */
  @Override
  public String freeze(Connection connection, SourceTable table) throws SQLException {
    try (Connection locker = server.connect()) {
      Sql.execute(locker, "LOCK TABLES %s READ".formatted(Sql.identifier(table.name())));
      Sql.execute(connection, "START TRANSACTION WITH CONSISTENT SNAPSHOT, READ ONLY");
      return mark(locker);
    }
  }

  @Override
  public TextValues.Parser parser(SourceTable.Column column, LogicalType type) {
    return MySqlValues.parser(ColumnType.of(column), type);
  }

  @Override
  public ChangeLog follow(String position, Subscriber subscriber) throws SQLException, IOException {
    return Binlog.open(this, position, subscriber);
  }

  @Override
  public void retire(Connection connection) {
    // It has made nothing.
  }

  /** A commit reaches the log a moment before other sessions see it. */
  void awaitVisible(Connection connection, String transactions) throws SQLException {
    if (!Sql.value(
            connection,
            "SELECT WAIT_FOR_EXECUTED_GTID_SET(?, ?)",
            transactions,
            LONGEST_WAIT_SECONDS)
        .equals("0")) {
      throw new SQLException(
          "Transactions that the pipeline has read are not visible on the server");
    }
  }
}
