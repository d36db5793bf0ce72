package dev.lockstep.bench.feed;

import dev.lockstep.cli.testing.ThrowawayMySql;
import dev.lockstep.mysql.internal.MySqlServer;
import dev.lockstep.source.internal.jdbc.Server;
import dev.lockstep.table.TableName;
import java.io.IOException;
import java.util.List;

/** MySQL 8.4, which both pipelines read through TLS, as it offers by default. */
final class MySqlFeed implements FeedDatabase {
  private static final int ROWS_IN_A_FILL = 100_000;

  private final ThrowawayMySql process =
      ThrowawayMySql.start(
          "8.4",
          "--innodb-buffer-pool-size=3G",
          "--innodb-redo-log-capacity=2G",
          "--innodb-doublewrite=OFF",
          "--innodb-flush-log-at-trx-commit=0",
          "--sync-binlog=0",
          "--default-time-zone=+00:00");
  private final MySqlServer server = process.createDatabase("feed");
  private String start = "'initial'";

  MySqlFeed() throws IOException {}

  @Override
  public Server server() {
    return server;
  }

  @Override
  public String password() {
    return process.password();
  }

  @Override
  public TableName table() {
    return TableName.parse("feed.t");
  }

  @Override
  public String source() {
    return LOGIN
        + "type: mysql, port: %d, username: %s, tables: feed.t"
            .formatted(server.port(), ThrowawayMySql.READER);
  }

  @Override
  public String flinkSource() {
    return FLINK_CDC
        + "'connector' = 'mysql-cdc', 'port' = '%d', 'username' = '%s', 'server-time-zone' = 'UTC', 'scan.startup.mode' = %s"
            .formatted(server.port(), server.user(), start);
  }

  @Override
  public void create(List<Column> columns) throws IOException {
    execute(
        "CREATE TABLE t (%s, PRIMARY KEY (id))"
            .formatted(Column.list(columns, column -> column.name() + " " + column.mysqlType())));
  }

  @Override
  public void fill(List<Column> columns, long rows) throws IOException {
    create(columns);
    insert(columns, rows, ROWS_IN_A_FILL, /* logged= */ false);
    execute("ANALYZE TABLE t");
  }

  @Override
  public void commit(List<Column> columns, long rows, int rowsInATransaction) throws IOException {
    start =
        "'specific-offset', 'scan.startup.specific-offset.gtid-set' = '%s'"
            .formatted(value("SELECT @@gtid_executed"));
    insert(columns, rows, rowsInATransaction, /* logged= */ true);
  }

  @Override
  public void close() {
    process.close();
  }

  private void insert(List<Column> columns, long rows, int rowsInATransaction, boolean logged)
      throws IOException {
    execute(
        "SET sql_log_bin = 0, cte_max_recursion_depth = " + ROWS_IN_A_FILL,
        "CREATE TEMPORARY TABLE n WITH RECURSIVE up (j) AS (SELECT 1 UNION ALL SELECT j + 1 FROM up WHERE j < %d) SELECT j FROM up"
            .formatted(rowsInATransaction),
        "CREATE PROCEDURE fill() BEGIN DECLARE k bigint DEFAULT 0; WHILE k < %d DO INSERT INTO t SELECT %s FROM (SELECT k + j AS i FROM n) numbers; SET k = k + %d; END WHILE; END"
            .formatted(rows, Column.list(columns, Column::mysql), rowsInATransaction),
        "SET sql_log_bin = " + logged,
        "CALL fill()");
  }
}
