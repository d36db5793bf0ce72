package dev.lockstep.jobs.internal.source;

import dev.lockstep.jobs.internal.postgres.Database;
import dev.lockstep.jobs.internal.postgres.PostgresSettings;
import dev.lockstep.sink.internal.Failures;
import dev.lockstep.table.LockstepException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.SortedSet;
import java.util.TreeSet;
import org.apache.flink.api.connector.source.SplitEnumerator;
import org.apache.flink.api.connector.source.SplitEnumeratorContext;
import org.apache.flink.util.FlinkRuntimeException;
import org.jspecify.annotations.Nullable;

/**
 * Hands out tasks, stage by stage. A reader asks for a task when it has none, so a stage's rows are
 * all ahead of a checkpoint's barrier if every reader was asking when that checkpoint began.
 *
 * <p>All methods run on the coordinator's thread. Queries run beside it, one at a time.
 */
final class Dispatcher implements SplitEnumerator<Task, Plan> {

  private static final int RANGES_AHEAD_PER_READER = 4;
  private static final long NEVER = Long.MAX_VALUE;

  private final SplitEnumeratorContext<Task> context;
  private final PostgresSettings settings;
  private final Deque<Task> waiting;
  private final SortedSet<Integer> asking = new TreeSet<>();

  private Plan plan;

  private boolean querying;

  /** The first checkpoint that began with the stage's work done. */
  private long doneAtCheckpoint = NEVER;

  Dispatcher(SplitEnumeratorContext<Task> context, PostgresSettings settings, Plan plan) {
    this.context = context;
    this.settings = settings;
    this.plan = plan;
    this.waiting = new ArrayDeque<>(plan.waiting());
  }

  @Override
  public void start() {
    if (plan.stage() == Plan.Stage.NEW) {
      advance();
    }
  }

  @Override
  public void addReader(int reader) {
    // It asks when it is ready.
  }

  @Override
  public void handleSplitRequest(int reader, @Nullable String host) {
    asking.add(reader);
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
        && !plan.hasUncutTables()
        && asking.size() == context.currentParallelism()) {
      doneAtCheckpoint = Math.min(doneAtCheckpoint, checkpoint);
    }
    return plan.withWaiting(List.copyOf(waiting));
  }

  @Override
  public void notifyCheckpointComplete(long checkpoint) {
    if (checkpoint >= doneAtCheckpoint) {
      doneAtCheckpoint = NEVER;
      advance();
    }
  }

  @Override
  public void close() {}

  private void dispatch() {
    asking.retainAll(context.registeredReaders().keySet());
    while (!waiting.isEmpty() && !asking.isEmpty()) {
      int reader = asking.first();
      asking.remove(reader);
      context.assignSplit(waiting.remove(), reader);
    }
    if (!querying && plan.hasUncutTables() && waiting.size() < context.currentParallelism()) {
      int ranges = RANGES_AHEAD_PER_READER * context.currentParallelism();
      replan(connection -> plan.cut(connection, ranges, settings.chunkRows()));
    }
  }

  private void advance() {
    replan(connection -> plan.nextStage(connection, settings));
  }

  private void replan(Database.Work<Plan> query) {
    querying = true;
    context.callAsync(
        () -> settings.database().with(query),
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
