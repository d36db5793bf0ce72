package dev.lockstep.source.internal.runtime;

import static java.util.Objects.requireNonNull;

import dev.lockstep.committer.internal.read.ReadLease;
import dev.lockstep.committer.internal.state.Timeline;
import dev.lockstep.committer.internal.state.WarehouseState;
import dev.lockstep.sink.Change;
import dev.lockstep.sink.Resumption;
import dev.lockstep.sink.internal.SinkOptions;
import dev.lockstep.sink.internal.wire.Failures;
import dev.lockstep.source.internal.connector.LogReader;
import dev.lockstep.source.internal.connector.Session;
import dev.lockstep.source.internal.connector.SourceTable;
import dev.lockstep.source.internal.connector.Store;
import dev.lockstep.source.internal.connector.Subscriptions;
import dev.lockstep.source.internal.load.Effects;
import dev.lockstep.source.internal.load.LakeTable;
import dev.lockstep.source.internal.load.LoadMachine;
import dev.lockstep.source.internal.load.Reload;
import dev.lockstep.source.internal.load.Report;
import dev.lockstep.source.internal.load.SourceSettings;
import dev.lockstep.source.internal.load.Work;
import dev.lockstep.table.Filter;
import dev.lockstep.table.LockstepException;
import dev.lockstep.table.RowReader;
import dev.lockstep.table.TableName;
import dev.lockstep.table.internal.storage.Host;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.List;
import java.util.OptionalLong;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.Consumer;
import org.apache.flink.util.ExceptionUtils;
import org.apache.flink.util.function.FunctionWithException;
import org.apache.flink.util.function.ThrowingRunnable;
import org.jspecify.annotations.Nullable;

/**
 * Runs the {@link LoadMachine} against a source and a warehouse. Its methods are for the task's
 * thread. A poll passes on whole transactions, and Flink takes a checkpoint only between two polls.
 */
public final class Follower implements AutoCloseable {
  private static final int TRANSACTIONS_PER_POLL = 64;

  /** The machine has a few preparations and one verification at once. */
  private static final int CATALOG_THREADS = 8;

  private static final int TASK_THREADS = 3;
  private static final long LEAST_MILLIS_BETWEEN_REQUESTS = 100;

  /** A commit to remote storage costs money, so there a little log may wait longer to be let go. */
  private static final Duration REMOTE_IDLE_POSITIONS = Duration.ofMinutes(5);

  private static final long MUCH_LOG_BYTES = 128 << 20;

  /** Where its changes and its work for readers go. */
  public interface Outlet {
    void emit(Change change);

    void copy(int reader, Work.Range range);

    void cancel(int reader, long range);

    void requestCheckpoint();

    /** Is called on another thread. */
    void status(PipelineStatus status);
  }

  private final SourceSettings settings;
  private final Takeover.Job job;
  private final Outlet outlet;
  private final Timeline timeline;
  private final Store store;
  private final BackgroundSessions background;
  private final BackgroundSessions tasks;
  private final Subscriptions subscriptions = new Subscriptions(event -> machine().accept(event));

  /** What other threads have for the machine. */
  private final Queue<ThrowingRunnable<IOException>> inbox = new ConcurrentLinkedQueue<>();

  private @Nullable LoadMachine machine;
  private @Nullable LakeWatch watch;
  private @Nullable LogReader log;
  private @Nullable Session lookups;
  private @Nullable String confirmed;
  private long requestedAt;

  public Follower(SourceSettings settings, Takeover.Job job, Store store, Outlet outlet)
      throws IOException {
    this.store = store;
    this.settings = settings;
    this.job = job;
    this.outlet = outlet;
    timeline = Timeline.create(SinkOptions.openStorage(job.sink()));
    background = new BackgroundSessions(settings.connector(), CATALOG_THREADS);
    tasks = new BackgroundSessions(settings.connector(), TASK_THREADS);
  }

  /** Takes the writer over, and goes on from the lake. */
  public void start(int readers, @Nullable ReleasedState released) throws IOException {
    Takeover takeover = Takeover.begin(settings, job, timeline, released);
    outlet.emit(takeover.resumption().change());
    machine =
        new LoadMachine(
            settings,
            takeover.restored(),
            takeover.requests(),
            readers,
            store,
            Host.current()::millis,
            new Carrying());
    watch = new LakeWatch(timeline, job.writerName(), takeover.resumption(), new Listening());
  }

  /** Returns whether there may be more to do at once. */
  public boolean poll() throws IOException, InterruptedException {
    for (ThrowingRunnable<IOException> input = inbox.poll(); input != null; input = inbox.poll()) {
      input.run();
    }
    boolean busy = false;
    if (machine().takesLog()) {
      if (log == null) {
        log =
            settings
                .connector()
                .follow(
                    requireNonNull(machine().position()),
                    machine().witness(),
                    subscriptions,
                    store);
      }
      busy = follow(log);
    }
    OptionalLong retained = log == null ? OptionalLong.empty() : log.retainedBytes();
    machine()
        .commitIdlePositionsEvery(
            timeline.storage().isRemote() && retained.orElse(0) < MUCH_LOG_BYTES
                ? REMOTE_IDLE_POSITIONS
                : LoadMachine.IDLE_POSITIONS);
    busy |= machine().advance();
    if (Math.abs(Host.current().millis() - requestedAt) >= LEAST_MILLIS_BETWEEN_REQUESTS
        && machine().takeCommitRequest()) {
      requestedAt = Host.current().millis();
      outlet.requestCheckpoint();
    }
    requireNonNull(watch)
        .note(
            machine().rightAsOf(),
            machine().rightThrough(),
            retained,
            machine().rescuedValues(),
            log == null ? null : log.stall());
    return busy;
  }

  /** Whether it has done all that a pipeline which ends is for. */
  public boolean hasEnded() {
    return settings.startup().ends() && machine().isSettled();
  }

  /** See {@link LoadMachine#reported}. */
  public void reported(Report report, long checkpoint) {
    inbox.add(() -> machine().reported(report, checkpoint));
  }

  public void passed(long checkpoint) {
    inbox.add(() -> machine().passed(checkpoint));
  }

  public void checkpointCompleted() {
    if (watch != null && machine().awaitsCommit()) {
      watch.expectCommit();
    }
  }

  @Override
  public void close() {
    Failures.closeAll(log, lookups, background, tasks, watch, timeline);
  }

  private boolean follow(LogReader reader) throws IOException, InterruptedException {
    int passed = 0;
    while (passed < TRANSACTIONS_PER_POLL && machine().takesLog() && reader.poll()) {
      passed++;
    }
    machine().reached(reader.position(), reader.witness(), reader.time());
    String durable = machine().confirmable();
    if (durable != null && !durable.equals(confirmed)) {
      reader.confirm(durable);
      confirmed = durable;
    }
    return passed > 0;
  }

  private LoadMachine machine() {
    return requireNonNull(machine);
  }

  private void fail(Throwable cause) {
    inbox.add(() -> ExceptionUtils.rethrowIOException(cause));
  }

  private final class Carrying implements Effects {
    @Override
    public void emit(Change change) {
      outlet.emit(change);
    }

    @Override
    public void follow(SourceTable table, @Nullable String after) {
      subscriptions.add(table, after);
    }

    @Override
    public void unfollow(TableName table) {
      subscriptions.remove(table);
    }

    @Override
    public void prepare(Work.Prepare work) {
      background.start(
          source -> CatalogWork.prepare(settings, source.get(), work),
          prepared -> inbox.add(() -> machine().prepared(prepared)),
          failure -> {
            if (work.first()
                || !(failure instanceof IOException || failure instanceof LockstepException)) {
              fail(failure);
            } else {
              inbox.add(
                  () ->
                      machine()
                          .notPrepared(
                              work,
                              String.valueOf(failure.getMessage()),
                              failure instanceof IOException));
            }
          });
    }

    @Override
    public void verify(Work.Verify work) {
      background.start(
          source -> CatalogWork.verify(settings.connector(), source.get(), work),
          verified -> inbox.add(() -> machine().verified(verified)),
          Follower.this::fail);
    }

    @Override
    public void copy(int reader, Work.Range range) {
      outlet.copy(reader, range);
    }

    @Override
    public void cancel(int reader, long range) {
      outlet.cancel(reader, range);
    }

    @Override
    public void run(Work.Task task, Consumer<@Nullable Exception> done) {
      tasks.start(
          source -> {
            runOnLatest(task, source);
            return task;
          },
          finished -> inbox.add(() -> done.accept(null)),
          failure -> {
            if (failure instanceof IOException || failure instanceof LockstepException) {
              inbox.add(() -> done.accept((Exception) failure));
            } else {
              fail(failure);
            }
          });
    }

    @Override
    public void runNow(Work.Task task) throws IOException {
      runOnLatest(task, () -> source(session -> session));
    }

    private void runOnLatest(Work.Task task, BackgroundSessions.Source source) throws IOException {
      WarehouseState state = timeline.latest();
      try (ReadLease unused = ReadLease.onLatest(timeline, state)) {
        task.run(new Reading(source, new OwnRows(state, job.writerName())));
      }
    }

    @Override
    public LakeTable describe(TableName table) {
      try {
        return new OwnRows(timeline.latest(), job.writerName()).describe(table);
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }

    @Override
    public <T extends @Nullable Object> T source(
        FunctionWithException<Session, T, IOException> question) throws IOException {
      try {
        lookups = lookups != null ? lookups : settings.connector().connect();
        return question.apply(lookups);
      } catch (IOException | LockstepException e) {
        Failures.closeAll(lookups);
        lookups = null;
        throw e;
      }
    }
  }

  private record Reading(BackgroundSessions.Source sessions, OwnRows rows) implements Work.Means {
    @Override
    public Session source() throws IOException {
      return sessions.get();
    }

    @Override
    public RowReader lake(TableName table, List<String> columns, List<Filter> filters)
        throws IOException {
      return rows.open(table, columns, filters);
    }

    @Override
    public @Nullable RowReader shown(TableName table, List<Filter> filters) throws IOException {
      return rows.shown(table, filters);
    }
  }

  private final class Listening implements LakeWatch.Listener {
    @Override
    public void landed(Resumption.Committed committed) {
      inbox.add(() -> machine().landed(committed));
    }

    @Override
    public void requested(List<Reload> requests) {
      inbox.add(() -> machine().requested(job.with(requests)));
    }

    @Override
    public void failed(Exception cause) {
      fail(cause);
    }

    @Override
    public void status(PipelineStatus status) {
      outlet.status(status);
    }
  }
}
