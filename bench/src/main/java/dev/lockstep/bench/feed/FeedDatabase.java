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
  Server server();

  String password();

  /** In the lake. */
  TableName table();

  /** The source of a pipeline file, whose password is in {@code PGPASSWORD}. */
  String source();

  /** The options of Flink CDC's source, but for the password. */
  String flinkCdc();

  void create(List<Column> columns) throws IOException;

  void fill(List<Column> columns, long rows) throws IOException;

  /** Commits rows that a pipeline which has run before will find in the log. */
  void commit(List<Column> columns, long rows, int rowsInATransaction) throws IOException;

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
