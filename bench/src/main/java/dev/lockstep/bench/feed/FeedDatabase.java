package dev.lockstep.bench.feed;

import dev.lockstep.source.internal.jdbc.Server;
import dev.lockstep.source.internal.jdbc.Sql;
import dev.lockstep.table.TableName;
import java.io.IOException;
import java.util.List;

/**
 * A server of its own, with one table. Its rows are either there to be loaded, or wait in its log.
 */
interface FeedDatabase extends AutoCloseable {
  /** The options that Flink CDC's sources share. */
  String FLINK_CDC =
      """
      'hostname' = '127.0.0.1', 'password' = 'PGPASSWORD', 'database-name' = 'feed', 'table-name' = 't',
      'scan.incremental.snapshot.chunk.size' = '20000', 'scan.incremental.snapshot.backfill.skip' = 'true',
      'debezium.poll.interval.ms' = '10',
      """;

  /** The same for pipeline files. */
  String LOGIN = "hostname: 127.0.0.1, password: '${PGPASSWORD}', ";

  Server server();

  String password();

  /** In the lake. */
  TableName table();

  /** The source of a pipeline file, whose password is in {@code PGPASSWORD}. */
  String source();

  /** The options of Flink's source, with {@code PGPASSWORD} in place of a password. */
  String flinkSource();

  default String flinkType(Column column) {
    return column.flink();
  }

  /** The folders of that source's jars. */
  default List<String> flinkJars() {
    return List.of("flink-cdc");
  }

  /** Makes the lake from which each trial of a backlog goes on. */
  default void prepare(PipelineTrial pipeline, List<Column> columns)
      throws IOException, InterruptedException {
    pipeline.loadNothing();
  }

  void create(List<Column> columns) throws IOException;

  void fill(List<Column> columns, long rows) throws IOException;

  /** Commits rows that a pipeline which has run before will find in the log. */
  void commit(List<Column> columns, long rows, int rowsInATransaction) throws Exception;

  /** Lets the next reader begin where the first did. */
  default void rewind() throws IOException {}

  /** How long the server takes to give the rows to nobody, or NaN. */
  default double secondsAlone() throws IOException {
    return Double.NaN;
  }

  /** The CPU time of the process that is sending the log, or NaN. */
  default double senderSeconds() throws IOException {
    return Double.NaN;
  }

  default void execute(String... statements) throws IOException {
    server()
        .run(
            connection -> {
              connection.setNetworkTimeout(Runnable::run, 0);
              for (String statement : statements) {
                Sql.execute(connection, statement);
              }
            });
  }

  default String value(String query) throws IOException {
    return server()
        .with(
            connection -> {
              connection.setNetworkTimeout(Runnable::run, 0);
              return Sql.value(connection, query);
            });
  }

  @Override
  void close();
}
