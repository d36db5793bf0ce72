package dev.lockstep.jobs.internal.source;

import static java.util.Objects.requireNonNull;

import dev.lockstep.jobs.internal.database.Cures;
import dev.lockstep.jobs.internal.database.Listing;
import dev.lockstep.jobs.internal.database.SourceDatabase;
import dev.lockstep.table.TableName;
import java.io.IOException;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import org.apache.flink.util.ExceptionUtils;
import org.jspecify.annotations.Nullable;

/** Makes the source ready for a round, on a thread of its own, since that may wait for long. */
final class Preparation implements AutoCloseable {
  /** The start, and the sizes of those tables that were asked for and are there. */
  record Outcome(SourceDatabase.Start start, Map<TableName, Long> bytes) {}

  final Set<TableName> tables;

  /** How far the log had been read when it began. */
  final @Nullable String reached;

  private final Connection connection;
  private final FutureTask<Outcome> work;
  private final Thread thread;

  Preparation(SourceSettings settings, Set<TableName> tables, @Nullable String reached)
      throws SQLException {
    this.tables = tables;
    this.reached = reached;
    connection = settings.database().server().connect();
    work = new FutureTask<>(() -> prepare(settings));
    thread = new Thread(work, "lockstep-prepare-load");
    thread.setDaemon(true);
    thread.start();
  }

  /** Null while it is not done. */
  @Nullable Outcome poll() throws SQLException, IOException, InterruptedException {
    try {
      return work.isDone() ? work.get() : null;
    } catch (ExecutionException e) {
      if (e.getCause() instanceof SQLException failure) {
        throw failure;
      }
      ExceptionUtils.rethrowIOException(requireNonNull(e.getCause()));
      throw new AssertionError(e);
    }
  }

  @Override
  public void close() throws SQLException {
    thread.interrupt();
    connection.abort(Runnable::run);
  }

  private Outcome prepare(SourceSettings settings) throws SQLException, IOException {
    SourceDatabase database = settings.database();
    Cures.requireNone(settings.problemsWith(database.tables(connection)));
    SourceDatabase.Start start = database.begin(connection, tables, reached);
    Cures.requireNone(settings.problemsWith(start.tables()));
    Map<TableName, Long> bytes = new HashMap<>();
    for (Listing table : start.tables()) {
      if (tables.contains(table.name())) {
        bytes.put(table.name(), database.size(connection, table.table()).bytes());
      }
    }
    return new Outcome(start, bytes);
  }
}
