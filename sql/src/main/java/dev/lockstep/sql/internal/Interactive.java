package dev.lockstep.sql.internal;

import dev.lockstep.committer.ConflictException;
import dev.lockstep.committer.TransactionPlan;
import dev.lockstep.committer.internal.read.InStep;
import dev.lockstep.committer.internal.state.WarehouseState;
import dev.lockstep.committer.internal.transaction.OpenTransaction;
import dev.lockstep.committer.internal.transaction.Transactor;
import dev.lockstep.sql.internal.query.Execution;
import dev.lockstep.sql.internal.value.SqlError;
import dev.lockstep.table.LockstepException;
import dev.lockstep.table.internal.config.Options;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.Lock;
import org.apache.flink.util.concurrent.ExecutorThreadFactory;
import org.apache.flink.util.function.SupplierWithException;
import org.jspecify.annotations.Nullable;

/**
 * A transaction from BEGIN to COMMIT or ROLLBACK. It takes its snapshot at its first statement. A
 * statement that is refused before it runs leaves it as it is; one that fails later rolls it back.
 * Callers hold the session's lock.
 */
final class Interactive {
  private static final ScheduledThreadPoolExecutor TIMER =
      new ScheduledThreadPoolExecutor(1, new ExecutorThreadFactory("lockstep-transaction-timer"));

  /** Its pin is renewed between statements, so it must outlast the longest of them too. */
  private static final Duration PIN_MARGIN = Duration.ofHours(1);

  static {
    TIMER.setRemoveOnCancelPolicy(true);
    TIMER.setKeepAliveTime(1, TimeUnit.MINUTES);
    TIMER.allowCoreThreadTimeOut(true);
  }

  private final Transactor lake;
  private final Options options;
  private final Lock lock;
  private final Tally tally;
  private final List<Result> streaming = new ArrayList<>();
  private @Nullable OpenTransaction transaction;
  private @Nullable Future<?> alarm;
  private long usedAt = System.nanoTime();
  private long pinnedAt;

  /** Why it was rolled back, before its user has ended it. */
  private @Nullable SqlError failure;

  Interactive(Transactor lake, Options options, Lock lock) {
    this.lake = lake;
    this.options = options;
    this.lock = lock;
    tally = new Tally(options);
    setAlarm();
  }

  /**
   * Plans all of the work before any runs, so that a refusal leaves none of it done. The work is
   * planned again if taking its locks has changed its tables.
   *
   * @param steps gets the statements as they were run
   */
  Result run(Work work, List<Step> steps, Execution.Setting setting) throws IOException {
    detachResults();
    OpenTransaction latest = guarded(() -> open(null));
    steps.addAll(work.plan(latest.snapshot()));
    OpenTransaction open =
        mustGoBack(latest, steps) ? guarded(() -> goBack(latest, work, steps)) : latest;
    tally.admit(steps, work.kind() == Work.Kind.BATCH);
    Result result =
        guarded(
            () -> {
              while (!Step.allFit(steps, open)) {
                steps.clear();
                steps.addAll(work.plan(open.snapshot()));
              }
              return work.kind() == Work.Kind.STATEMENT
                  ? steps.get(0).run(open, tally.timing(setting))
                  : Step.runAll(steps, open, tally.timing(setting));
            });
    if (result.hasRows()) {
      streaming.add(result);
      result.guardedBy(this::locked);
    }
    return result;
  }

  boolean hasUsedTables() {
    return tally.hasTables();
  }

  boolean hasFailed() {
    return failure != null;
  }

  void commit() throws IOException {
    detachResults();
    guarded(() -> transaction == null ? 0L : transaction.commit());
    end();
  }

  /** Rolls back, unless it has committed. */
  void end() {
    streaming.stream()
        .filter(Result::isStreaming)
        .forEach(
            result ->
                result.failWith(
                    new SqlError(
                        SqlError.TRANSACTION_STATE,
                        "The transaction of these rows was rolled back.")));
    streaming.clear();
    if (alarm != null) {
      alarm.cancel(false);
      alarm = null;
    }
    if (transaction != null) {
      transaction.rollback();
    }
  }

  /** A first query reads the newest commit in which its tables are in step, as any query does. */
  private static boolean mustGoBack(OpenTransaction open, List<Step> steps) {
    return open.mayGoBack()
        && steps.stream().allMatch(step -> step.written().isEmpty())
        && !InStep.areTogether(open.snapshot(), Step.tablesOf(steps));
  }

  private OpenTransaction goBack(OpenTransaction latest, Work work, List<Step> steps)
      throws IOException {
    WarehouseState earlier =
        InStep.of(lake.publisher().timeline(), latest.snapshot(), Step.tablesOf(steps));
    latest.rollback();
    transaction = null;
    OpenTransaction open = open(earlier);
    steps.clear();
    steps.addAll(work.plan(open.snapshot()));
    return open;
  }

  /** Begins the transaction if need be, at a given state or the latest. */
  private OpenTransaction open(@Nullable WarehouseState at) throws IOException {
    Duration pinTime = options.get(SessionOptions.LONGEST_IDLE).plus(PIN_MARGIN);
    for (WarehouseState state = at; transaction == null; state = null) {
      transaction =
          lake.begin(isByRow() ? TransactionPlan.byRow() : TransactionPlan.byTable(), state);
      pinnedAt = System.nanoTime();
      if (!transaction.keepFor(pinTime)) {
        transaction.rollback();
        transaction = null;
      }
    }
    if (System.nanoTime() - pinnedAt > TimeUnit.MINUTES.toNanos(1)) {
      pinnedAt = System.nanoTime();
      transaction.keepFor(pinTime);
    }
    return transaction;
  }

  private void detachResults() {
    for (Result result : streaming) {
      try {
        if (result.isStreaming()) {
          result.detach();
        }
      } catch (LockstepException | UncheckedIOException e) {
        // Whoever reads on is told.
      }
    }
    streaming.clear();
  }

  private <T extends @Nullable Object> T locked(SupplierWithException<T, IOException> work)
      throws IOException {
    lock.lock();
    try {
      return guarded(work);
    } finally {
      lock.unlock();
    }
  }

  private <T extends @Nullable Object> T guarded(SupplierWithException<T, IOException> work)
      throws IOException {
    if (failure != null) {
      throw failure;
    }
    try {
      return Failures.unwrapped(
          () -> {
            tally.requireTimeLeft();
            try {
              return work.get();
            } catch (ConflictException e) {
              throw isByRow()
                  ? e
                  : new ConflictException(
                      e.getMessage()
                          + " Conflicts are told by table; set transaction.conflicts = row to tell"
                          + " them by row.",
                      e.table(),
                      e.winningCommit());
            }
          });
    } catch (IOException | RuntimeException e) {
      fail(
          new SqlError(
              SqlError.TRANSACTION_STATE,
              "The transaction was rolled back, and takes no statement until it is ended. Its error"
                  + " was: "
                  + e.getMessage()));
      throw e;
    } finally {
      usedAt = System.nanoTime();
    }
  }

  private void fail(SqlError cause) {
    failure = cause;
    end();
  }

  private boolean isByRow() {
    return options.get(SessionOptions.CONFLICTS) == SessionOptions.Conflicts.ROW;
  }

  private long idleNanosLeft() {
    return usedAt + options.get(SessionOptions.LONGEST_IDLE).toNanos() - System.nanoTime();
  }

  private void setAlarm() {
    alarm =
        TIMER.schedule(
            this::ring,
            Math.max(
                TimeUnit.MILLISECONDS.toNanos(10), Math.min(tally.nanosLeft(), idleNanosLeft())),
            TimeUnit.NANOSECONDS);
  }

  /** A statement that is running watches the time itself. */
  private void ring() {
    if (!lock.tryLock()) {
      Future<?> unused = TIMER.schedule(this::ring, 100, TimeUnit.MILLISECONDS);
      return;
    }
    try {
      if (alarm != null && tally.nanosLeft() <= 0) {
        fail(tally.overdue(SessionOptions.LONGEST, "has lasted"));
      } else if (alarm != null && idleNanosLeft() <= 0) {
        fail(tally.overdue(SessionOptions.LONGEST_IDLE, "was idle"));
      } else if (alarm != null) {
        setAlarm();
      }
    } finally {
      lock.unlock();
    }
  }
}
