package dev.lockstep.bench.feed;

import dev.lockstep.cli.internal.demo.ThrowawayPostgres;
import dev.lockstep.postgres.internal.PostgresServer;
import dev.lockstep.table.TableName;
import java.io.IOException;
import java.io.OutputStream;
import java.util.List;
import org.postgresql.PGConnection;

/** PostgreSQL, which can also copy to nowhere and decode for no client. */
final class PostgresFeed implements FeedDatabase {
  private final ThrowawayPostgres process =
      ThrowawayPostgres.start("max_wal_size = 10GB", "shared_buffers = 2GB", "autovacuum = off");
  private final PostgresServer server = process.createDatabase("feed");
  private boolean backlog;

  PostgresFeed() throws IOException {}

  @Override
  public PostgresServer server() {
    return server;
  }

  @Override
  public String password() {
    return process.password();
  }

  @Override
  public TableName table() {
    return TableName.parse("public.t");
  }

  @Override
  public String source() {
    return LOGIN
        + "type: postgres, port: %d, username: %s, tables: feed.public.t, slot.name: feed"
            .formatted(server.port(), server.user());
  }

  @Override
  public String flinkSource() {
    return FLINK_CDC
        + """
        'connector' = 'postgres-cdc', 'port' = '%d', 'username' = '%s', 'schema-name' = 'public', 'slot.name' = 'feed',
        'debezium.publication.name' = 'feed', 'decoding.plugin.name' = 'pgoutput', 'changelog-mode' = 'upsert',
        'scan.incremental.snapshot.enabled' = 'true', 'scan.startup.mode' = '%s'
        """
            .formatted(server.port(), server.user(), backlog ? "committed-offset" : "initial");
  }

  @Override
  public void create(List<Column> columns) throws IOException {
    execute("CREATE TABLE t AS " + select(columns, "1, 0"), "ALTER TABLE t ADD PRIMARY KEY (id)");
  }

  @Override
  public void fill(List<Column> columns, long rows) throws IOException {
    execute(
        "CREATE TABLE t AS " + select(columns, "1, " + rows),
        "ALTER TABLE t ADD PRIMARY KEY (id)",
        "VACUUM (FREEZE, ANALYZE) t",
        "CHECKPOINT");
  }

  @Override
  public void commit(List<Column> columns, long rows, int rowsInATransaction) throws IOException {
    backlog = true;
    execute(
        "SELECT pg_copy_logical_replication_slot('feed', 'kept')",
        "SET synchronous_commit = off",
        "DO $$ BEGIN FOR k IN 0..%d LOOP INSERT INTO t %s; COMMIT; END LOOP; END $$"
            .formatted(
                rows / rowsInATransaction - 1,
                select(columns, "k * %1$d + 1, (k + 1) * %1$d".formatted(rowsInATransaction))),
        "CHECKPOINT");
  }

  @Override
  public void rewind() throws IOException {
    execute(
        "SELECT pg_terminate_backend(active_pid, 60000) FROM pg_replication_slots WHERE active",
        "SELECT pg_drop_replication_slot(slot_name) FROM pg_replication_slots WHERE slot_name <>"
            + " 'kept'",
        "SELECT pg_copy_logical_replication_slot('kept', 'feed') WHERE " + backlog);
  }

  @Override
  public double secondsAlone() throws IOException {
    long start = System.nanoTime();
    if (backlog) {
      execute(
          "SELECT count(*) FROM pg_logical_slot_peek_binary_changes('kept', NULL, NULL,"
              + " 'proto_version', '1', 'publication_names', 'feed')");
    } else {
      server.run(
          connection ->
              connection
                  .unwrap(PGConnection.class)
                  .getCopyAPI()
                  .copyOut("COPY t TO STDOUT", OutputStream.nullOutputStream()));
    }
    return (System.nanoTime() - start) / 1e9;
  }

  @Override
  public double senderSeconds() throws IOException {
    return !backlog
        ? Double.NaN
        : PipelineTrial.cpuSeconds(
            ProcessHandle.of(
                    Long.parseLong(
                        value(
                            "SELECT active_pid FROM pg_replication_slots WHERE slot_name ="
                                + " 'feed'")))
                .orElseThrow());
  }

  @Override
  public void close() {
    process.close();
  }

  private static String select(List<Column> columns, String bounds) {
    return "SELECT %s FROM generate_series(%s) i"
        .formatted(
            Column.list(columns, column -> column.postgres() + " AS " + column.name()), bounds);
  }
}
