package dev.lockstep.jobs.internal.source;

import dev.lockstep.jobs.internal.postgres.PostgresSettings;
import dev.lockstep.jobs.internal.postgres.TableCopy;
import dev.lockstep.sink.Change;
import dev.lockstep.sink.internal.Failures;
import dev.lockstep.table.LockstepException;
import java.io.UncheckedIOException;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.apache.flink.api.connector.source.ReaderOutput;
import org.apache.flink.api.connector.source.SourceReader;
import org.apache.flink.api.connector.source.SourceReaderContext;
import org.apache.flink.core.io.InputStatus;
import org.jspecify.annotations.Nullable;

/**
 * Works through tasks on the task thread. Flink takes a checkpoint only between two polls, and a
 * poll emits a transaction whole, so no barrier falls inside one.
 */
final class TaskReader implements SourceReader<Change, Task> {
  private static final int ROWS_PER_POLL = 512;
  private static final Executor AFTER_IDLE_PAUSE =
      CompletableFuture.delayedExecutor(5, TimeUnit.MILLISECONDS, Runnable::run);

  private final SourceReaderContext context;
  private final PostgresSettings settings;

  /** The first is the one being worked on. There are more only after a rescale. */
  private final Deque<Task> tasks = new ArrayDeque<>();

  private CompletableFuture<Void> available = new CompletableFuture<>();
  private boolean asked;
  private @Nullable Connection connection;
  private @Nullable TableCopy copy;
  private @Nullable LogFollower follower;

  TaskReader(SourceReaderContext context, PostgresSettings settings) {
    this.context = context;
    this.settings = settings;
  }

  @Override
  public void start() {}

  @Override
  public void addSplits(List<Task> assigned) {
    tasks.addAll(assigned);
    asked = false;
    available.complete(null);
  }

  @Override
  public InputStatus pollNext(ReaderOutput<Change> output) throws InterruptedException {
    try {
      return work(output::collect) ? InputStatus.MORE_AVAILABLE : InputStatus.NOTHING_AVAILABLE;
    } catch (SQLException | LockstepException e) {
      throw forFlink(e);
    }
  }

  @Override
  public CompletableFuture<Void> isAvailable() {
    return available;
  }

  @Override
  public List<Task> snapshotState(long checkpoint) {
    try {
      return follower != null ? List.of(follower.snapshot(checkpoint)) : List.copyOf(tasks);
    } catch (SQLException | LockstepException e) {
      throw forFlink(e);
    }
  }

  @Override
  public void notifyCheckpointComplete(long checkpoint) {
    try {
      if (follower != null) {
        follower.completed(checkpoint);
      }
    } catch (SQLException e) {
      throw forFlink(e);
    }
  }

  @Override
  public void notifyNoMoreSplits() {}

  @Override
  public void close() {
    Failures.closeAll(follower, connection);
  }

  /** Returns whether there may be more to do at once. */
  private boolean work(Consumer<Change> out) throws SQLException, InterruptedException {
    Task task = tasks.peek();
    if (task instanceof Task.Follow follow) {
      return follow(follow, out);
    }
    if (task instanceof Task.Copy range) {
      copy(range, out);
    } else if (task instanceof Task.Hold hold) {
      hold.tables()
          .forEach(
              table ->
                  table
                      .definitions(settings.tableOptions())
                      .forEach(
                          target ->
                              out.accept(
                                  hold.replaces()
                                      ? Change.holdToReplace(target)
                                      : Change.holdToJoin(target))));
      tasks.remove();
    } else if (!asked) {
      asked = true;
      available = new CompletableFuture<>();
      context.sendSplitRequest();
    }
    return task != null;
  }

  private void copy(Task.Copy task, Consumer<Change> out) throws SQLException {
    if (connection == null) {
      connection = settings.database().connect();
    }
    if (copy == null) {
      copy = new TableCopy(connection, task.table(), task.range(), settings.tableOptions());
    }
    for (int row = 0; row < ROWS_PER_POLL; row++) {
      if (!copy.emitNext(out)) {
        copy = null;
        tasks.remove();
        // A reader is not told which range is its last, and must not sit on a connection for ever.
        connection.close();
        connection = null;
        return;
      }
    }
  }

  private boolean follow(Task.Follow task, Consumer<Change> out)
      throws SQLException, InterruptedException {
    if (follower == null) {
      follower = new LogFollower(settings, task);
    }
    boolean emitted = follower.poll(out);
    if (!emitted) {
      available = CompletableFuture.runAsync(() -> {}, AFTER_IDLE_PAUSE);
    }
    return emitted;
  }

  /** Explains a failure, and marks it if a restart cannot cure it. */
  private RuntimeException forFlink(Exception failure) {
    try {
      return failure instanceof SQLException sql
          ? new UncheckedIOException(settings.database().explain(sql))
          : Failures.permanent((LockstepException) failure);
    } catch (LockstepException permanent) {
      return Failures.permanent(permanent);
    }
  }
}
