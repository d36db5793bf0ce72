package dev.lockstep.jobs.internal.source;

import dev.lockstep.committer.internal.state.Timeline;
import dev.lockstep.sink.internal.Failures;
import dev.lockstep.sink.internal.SinkOptions;
import dev.lockstep.sink.internal.Wakeup;
import dev.lockstep.table.LockstepException;
import dev.lockstep.table.internal.config.Options;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.sql.SQLException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.apache.flink.api.connector.source.ReaderOutput;
import org.apache.flink.api.connector.source.SourceEvent;
import org.apache.flink.api.connector.source.SourceReader;
import org.apache.flink.api.connector.source.SourceReaderContext;
import org.apache.flink.core.io.InputStatus;
import org.jspecify.annotations.Nullable;

/**
 * Works through tasks on the task thread. Flink takes a checkpoint only between two polls, and a
 * poll emits transactions whole, so no barrier falls inside one.
 */
final class TaskReader implements SourceReader<Item, Task> {
  private static final long IDLE_MILLIS = 5;

  private final SourceReaderContext context;
  private final SourceSettings settings;
  private final Reload reload;
  private final Options sink;

  /** The first is the one being worked on. There are more only after a rescale. */
  private final Deque<Task.Copy> copies = new ArrayDeque<>();

  private final Wakeup wakeup = new Wakeup();
  private boolean asked;
  private boolean ended;
  private @Nullable RangeCopy copy;
  private Task.@Nullable Follow follow;
  private @Nullable Follower follower;

  TaskReader(SourceReaderContext context, SourceSettings settings, Reload reload, Options sink) {
    this.context = context;
    this.settings = settings;
    this.reload = reload;
    this.sink = sink;
  }

  @Override
  public void start() {}

  @Override
  public void addSplits(List<Task> assigned) {
    for (Task task : assigned) {
      if (task instanceof Task.Copy range) {
        copies.add(range);
      } else {
        follow = (Task.Follow) task;
      }
    }
    asked = false;
    wakeup.wake();
  }

  @Override
  public InputStatus pollNext(ReaderOutput<Item> output) throws IOException, InterruptedException {
    if (ended) {
      return InputStatus.END_OF_INPUT;
    }
    try {
      boolean busy = copy(output::collect);
      busy |= follow(output::collect);
      if (busy) {
        return InputStatus.MORE_AVAILABLE;
      }
      return follower == null ? wakeup.idle() : wakeup.idleFor(IDLE_MILLIS);
    } catch (SQLException | LockstepException e) {
      throw forFlink(e);
    }
  }

  @Override
  public CompletableFuture<@Nullable Void> isAvailable() {
    return wakeup.future();
  }

  @Override
  public List<Task> snapshotState(long checkpoint) {
    return Stream.<Task>concat(
            Stream.ofNullable(follower != null ? follower.snapshot(checkpoint) : follow),
            copies.stream())
        .toList();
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
  public void handleSourceEvents(SourceEvent event) {
    if (follower != null) {
      follower.copied(((Plan.Copied) event).round());
    }
  }

  @Override
  public void notifyNoMoreSplits() {
    ended = true;
    wakeup.wake();
  }

  @Override
  public void close() {
    Failures.closeAll(follower, copy);
  }

  private boolean copy(Consumer<Item> out) throws SQLException, IOException {
    Task.Copy task = copies.peek();
    if (task == null) {
      if (!asked) {
        asked = true;
        context.sendSplitRequest();
      }
      return false;
    }
    if (copy == null && task.load().isWanted(settings)) {
      copy = new RangeCopy(settings.database(), task.load(), task.range());
    }
    if (copy == null || !copy.emitSome(out)) {
      Failures.closeAll(copy);
      copy = null;
      copies.remove();
    }
    return true;
  }

  private boolean follow(Consumer<Item> out)
      throws SQLException, IOException, InterruptedException {
    if (follower == null && follow != null) {
      if (follow.position() == null) {
        try (Timeline timeline = Timeline.create(SinkOptions.openStorage(sink))) {
          reload.requireIfCommitted(timeline, sink.get(SinkOptions.WRITER_NAME));
        }
      }
      follower =
          new Follower(settings, reload, sink, follow, context::sendSourceEventToCoordinator);
    }
    return follower != null && follower.poll(out);
  }

  /** Explains a failure, and marks it if a restart cannot cure it. */
  private RuntimeException forFlink(Exception failure) {
    try {
      return failure instanceof SQLException sql
          ? new UncheckedIOException(settings.database().server().explain(sql))
          : Failures.permanent((LockstepException) failure);
    } catch (LockstepException permanent) {
      return Failures.permanent(permanent);
    }
  }
}
