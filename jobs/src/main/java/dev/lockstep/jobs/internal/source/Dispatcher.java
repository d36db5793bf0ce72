package dev.lockstep.jobs.internal.source;

import dev.lockstep.sink.internal.Failures;
import dev.lockstep.table.LockstepException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.SortedSet;
import java.util.TreeSet;
import org.apache.flink.api.connector.source.SourceEvent;
import org.apache.flink.api.connector.source.SplitEnumerator;
import org.apache.flink.api.connector.source.SplitEnumeratorContext;
import org.apache.flink.util.FlinkRuntimeException;
import org.jspecify.annotations.Nullable;

/**
 * Hands out the ranges of each round. A reader asks for a task when it has none to copy, so a
 * round's rows are all ahead of a checkpoint's barrier if every reader was asking when that began.
 *
 * <p>All methods run on the coordinator's thread. Queries run beside it, one at a time.
 */
final class Dispatcher implements SplitEnumerator<Task, Plan> {
  private static final int RANGES_AHEAD_PER_READER = 4;
  private static final long NEVER = Long.MAX_VALUE;

  private final SplitEnumeratorContext<Task> context;
  private final SourceSettings settings;
  private final Deque<Task> waiting;
  private final SortedSet<Integer> asking = new TreeSet<>();

  private Plan plan;
  private boolean querying;
  private boolean ended;

  /** The reader that waits to hear that the round is copied. */
  private @Nullable Integer follower;

  /** The first checkpoint that began with the round's work done. */
  private long doneAtCheckpoint = NEVER;

  Dispatcher(SplitEnumeratorContext<Task> context, SourceSettings settings, Plan plan) {
    this.context = context;
    this.settings = settings;
    this.plan = plan;
    this.waiting = new ArrayDeque<>(plan.waiting());
    this.ended = plan.ended();
  }

  @Override
  public void start() {}

  @Override
  public void addReader(int reader) {
    // It asks when it is ready.
  }

  @Override
  public void handleSplitRequest(int reader, @Nullable String host) {
    asking.add(reader);
    dispatch();
  }

  @Override
  public void handleSourceEvent(int reader, SourceEvent event) {
    if (event instanceof Plan.Begun begun) {
      Plan next = begun.plan().open();
      follower = reader;
      if (next.round() > plan.round()) {
        plan = next;
        doneAtCheckpoint = NEVER;
      }
    } else {
      ended = true;
    }
    dispatch();
  }

  /** The reader has failed, and is back at the last checkpoint, where it may have had work left. */
  @Override
  public void addSplitsBack(List<Task> tasks, int reader) {
    asking.remove(reader);
    doneAtCheckpoint = NEVER;
    waiting.addAll(tasks);
    dispatch();
  }

  @Override
  public Plan snapshotState(long checkpoint) {
    if (!querying
        && waiting.isEmpty()
        && plan.uncut().isEmpty()
        && asking.size() == context.currentParallelism()) {
      doneAtCheckpoint = Math.min(doneAtCheckpoint, checkpoint);
    }
    return plan.with(List.copyOf(waiting), ended);
  }

  @Override
  public void notifyCheckpointComplete(long checkpoint) {
    if (checkpoint >= doneAtCheckpoint
        && follower != null
        && context.registeredReaders().containsKey(follower)) {
      context.sendEventToSourceReader(follower, new Plan.Copied(plan.round()));
      follower = null;
    }
  }

  @Override
  public void close() {}

  private void dispatch() {
    asking.retainAll(context.registeredReaders().keySet());
    if (ended) {
      asking.forEach(context::signalNoMoreSplits);
      asking.clear();
    }
    while (!waiting.isEmpty() && !asking.isEmpty()) {
      int reader = asking.first();
      asking.remove(reader);
      context.assignSplit(waiting.remove(), reader);
    }
    if (!querying && !plan.uncut().isEmpty() && waiting.size() < context.currentParallelism()) {
      cut(plan, RANGES_AHEAD_PER_READER * context.currentParallelism());
    }
  }

  private void cut(Plan from, int ranges) {
    querying = true;
    context.callAsync(
        () ->
            settings.database().server().with(connection -> from.cut(connection, ranges, settings)),
        (next, failure) -> {
          failOn(failure);
          querying = false;
          plan = next;
          waiting.addAll(next.waiting());
          dispatch();
        });
  }

  private static void failOn(@Nullable Throwable failure) {
    if (failure instanceof LockstepException permanent) {
      throw Failures.permanent(permanent);
    }
    if (failure != null) {
      throw new FlinkRuntimeException(failure);
    }
  }
}
