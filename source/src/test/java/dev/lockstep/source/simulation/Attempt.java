package dev.lockstep.source.simulation;

import dev.lockstep.committer.internal.publish.Ingest;
import dev.lockstep.committer.internal.state.Timeline;
import dev.lockstep.sink.Change;
import dev.lockstep.sink.Resumption;
import dev.lockstep.sink.internal.SinkSettings;
import dev.lockstep.source.internal.connector.LogEvent;
import dev.lockstep.source.internal.connector.LogReader;
import dev.lockstep.source.internal.connector.Session;
import dev.lockstep.source.internal.connector.SourceTable;
import dev.lockstep.source.internal.connector.Store;
import dev.lockstep.source.internal.connector.Subscriptions;
import dev.lockstep.source.internal.connector.Unrescued;
import dev.lockstep.source.internal.load.Effects;
import dev.lockstep.source.internal.load.LakeTable;
import dev.lockstep.source.internal.load.LoadMachine;
import dev.lockstep.source.internal.load.Reload;
import dev.lockstep.source.internal.load.Report;
import dev.lockstep.source.internal.load.SourceSettings;
import dev.lockstep.source.internal.load.Work;
import dev.lockstep.source.internal.runtime.CatalogWork;
import dev.lockstep.source.internal.runtime.CopiedRows;
import dev.lockstep.source.internal.runtime.OwnRows;
import dev.lockstep.source.internal.runtime.PipelineFolder;
import dev.lockstep.source.internal.runtime.RangeCopy;
import dev.lockstep.source.internal.runtime.Takeover;
import dev.lockstep.table.Filter;
import dev.lockstep.table.LockstepException;
import dev.lockstep.table.RowReader;
import dev.lockstep.table.TableName;
import dev.lockstep.table.internal.storage.Host;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.apache.flink.util.function.FunctionWithException;

/** One attempt of a job. It does on one thread, in any order, what a job's threads do. */
final class Attempt implements Effects {
  private interface Task {
    void run() throws IOException;
  }

  private final SourceSettings settings;
  private final Session session;
  private final Timeline timeline;
  private final Random random;
  private final Consumer<String> count;
  private final Dataflow dataflow;
  private final Resumption resumption;
  private final Subscriptions subscriptions = new Subscriptions(this::accept);
  private final Store store = new MemoryStore();
  private final LoadMachine machine;

  /** Work on the source, and its answers. */
  private final List<Task> background = new ArrayList<>();

  /** For each reader: its steps to come, and its reports on their way. */
  private final List<Deque<Task>> readers =
      Stream.<Deque<Task>>generate(ArrayDeque::new).limit(Dataflow.SUBTASKS).toList();

  private final List<Deque<Task>> reports =
      Stream.<Deque<Task>>generate(ArrayDeque::new).limit(Dataflow.SUBTASKS).toList();

  private final Set<Long> cancelled = new HashSet<>();
  private LogReader log;

  /** While it is, a backlog grows, and copies are ahead of the log. */
  private boolean logIsStalled;

  boolean faulty = true;

  Attempt(
      SourceSettings settings,
      SinkSettings sink,
      Timeline timeline,
      Random random,
      boolean refusing,
      Consumer<String> count)
      throws IOException {
    this.settings = settings;
    this.timeline = timeline;
    this.random = random;
    this.count = count;
    session = settings.connector().connect();
    dataflow = new Dataflow(sink, timeline, random, () -> refusing && fails("refusal"));
    Takeover takeover =
        Takeover.begin(
            settings,
            new Takeover.Job(sink.options(), sink.writerId(), Reload.of(false, List.of())),
            timeline,
            null);
    resumption = takeover.resumption();
    emit(resumption.change());
    machine =
        new LoadMachine(
            settings,
            takeover.restored(),
            takeover.requests(),
            Dataflow.SUBTASKS,
            store,
            Host.current()::millis,
            this);
    machine.advance();
  }

  /** Takes one step of any of its threads. */
  void step() throws IOException, InterruptedException {
    int reader = random.nextInt(Dataflow.SUBTASKS);
    switch (random.nextInt(6)) {
      case 0 -> followLog();
      case 1 ->
          run(background.isEmpty() ? null : background.remove(random.nextInt(background.size())));
      case 2, 3 -> run(readers.get(reader).poll());
      case 4 -> run(reports.get(reader).poll());
      default -> {
        machine.landed(resumption.committed());
        machine.requested(PipelineFolder.of(timeline.storage(), Simulation.WRITER).requests());
      }
    }
    machine.advance();
  }

  Optional<Ingest> passBarrier() throws IOException {
    Optional<Ingest> ingest = dataflow.passBarrier(random.nextInt(Dataflow.SUBTASKS));
    machine.passed(dataflow.lastBarrier(0));
    machine.advance();
    return ingest;
  }

  /** The position up to which the source may forget its log; null if none. */
  String confirmable() {
    return machine.confirmable();
  }

  @Override
  public void emit(Change change) {
    dataflow.emit(0, change);
  }

  @Override
  public void follow(SourceTable table, String after) {
    subscriptions.add(table, after);
  }

  @Override
  public void unfollow(TableName table) {
    subscriptions.remove(table);
  }

  @Override
  public void cancel(int reader, long range) {
    cancelled.add(range);
  }

  @Override
  public void prepare(Work.Prepare work) {
    background.add(
        () -> {
          if (!work.first() && fails("preparation failed")) {
            machine.notPrepared(work, "The source is away.", random.nextBoolean());
          } else {
            Work.Prepared prepared = CatalogWork.prepare(settings, session, work);
            background.add(() -> machine.prepared(prepared));
          }
        });
  }

  @Override
  public void verify(Work.Verify work) {
    background.add(
        () -> {
          Work.Verified verified = CatalogWork.verify(settings.connector(), session, work);
          background.add(() -> machine.verified(verified));
        });
  }

  @Override
  public void copy(int reader, Work.Range range) {
    readers.get(reader).add(() -> open(reader, range));
  }

  @Override
  public void run(Work.Task task, Consumer<Exception> done) {
    background.add(
        () -> {
          Exception failure = null;
          try {
            task.run(
                new Work.Means() {
                  @Override
                  public Session source() throws IOException {
                    if (fails("task failed")) {
                      throw new IOException("The connection was lost.");
                    }
                    return session;
                  }

                  @Override
                  public RowReader lake(TableName table, List<String> columns, List<Filter> filters)
                      throws IOException {
                    return ownRows().open(table, columns, filters);
                  }

                  @Override
                  public RowReader shown(TableName table, List<Filter> filters) throws IOException {
                    return ownRows().shown(table, filters);
                  }
                });
          } catch (IOException | LockstepException e) {
            failure = e;
          }
          Exception result = failure;
          background.add(() -> done.accept(result));
        });
  }

  @Override
  public <T> T source(FunctionWithException<Session, T, IOException> question) throws IOException {
    if (fails("lookup failed")) {
      throw new IOException();
    }
    count.accept("lookup");
    return question.apply(session);
  }

  @Override
  public void runNow(Work.Task task) {
    throw new AssertionError("Only a source that cannot copy has the machine wait for the lake.");
  }

  @Override
  public LakeTable describe(TableName table) {
    try {
      return ownRows().describe(table);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private OwnRows ownRows() throws IOException {
    return new OwnRows(timeline.latest(), Simulation.WRITER);
  }

  private void followLog() throws IOException, InterruptedException {
    if (log == null && machine.takesLog()) {
      log =
          settings
              .connector()
              .follow(machine.position(), machine.witness(), subscriptions, new MemoryStore());
    }
    logIsStalled = faulty && logIsStalled != (random.nextInt(15) == 0);
    if (log != null && !logIsStalled) {
      for (int left = random.nextInt(1, 4); left > 0 && machine.takesLog(); left--) {
        log.poll();
      }
      machine.reached(log.position(), log.witness(), log.time());
    }
  }

  private void accept(LogEvent event) {
    if (event instanceof LogEvent.ParentChanged || event instanceof LogEvent.NeedsScope) {
      count.accept(event instanceof LogEvent.NeedsScope ? "scope" : "cascade");
    }
    machine.accept(event);
  }

  private void open(int reader, Work.Range range) throws IOException {
    try {
      RangeCopy copy = new RangeCopy(settings, session, store, range);
      report(reader, copy.opened());
      // A frozen state is that of this moment.
      copyRows(reader, range, copy, 1);
    } catch (LockstepException e) {
      refuse(reader, range, e);
    }
  }

  /** Emits some rows, and leaves the rest to a later step. */
  private void copyRows(int reader, Work.Range range, RangeCopy copy, int rows) throws IOException {
    if ((cancelled.contains(range.id()) && random.nextBoolean()) || fails("range given up")) {
      report(
          reader, new Report.Failed(range.id(), Report.Cause.MAY_PASS, "The connection was lost."));
      return;
    }
    try {
      CopiedRows batch = copy.next(rows);
      if (batch == null) {
        report(reader, copy.copied());
        return;
      }
      batch.forEach(change -> dataflow.emit(reader, change));
      readers.get(reader).addFirst(() -> copyRows(reader, range, copy, random.nextInt(1, 6)));
    } catch (Unrescued e) {
      count.accept("unrescued");
      report(reader, new Report.Failed(range.id(), Report.Cause.UNRESCUED, ""));
    } catch (LockstepException e) {
      refuse(reader, range, e);
    }
  }

  private void refuse(int reader, Work.Range range, LockstepException cause) throws IOException {
    boolean same =
        CatalogWork.verify(
                settings.connector(), session, new Work.Verify(List.of(range.replica().table())))
            .changed()
            .isEmpty();
    count.accept("range failed");
    report(
        reader,
        new Report.Failed(
            range.id(),
            same ? Report.Cause.PERMANENT : Report.Cause.TABLE_CHANGED,
            cause.getMessage()));
  }

  private void report(int reader, Report report) {
    long barrier = dataflow.lastBarrier(reader);
    reports.get(reader).add(() -> machine.reported(report, barrier));
  }

  private boolean fails(String event) {
    boolean fails = faulty && random.nextInt(12) == 0;
    if (fails) {
      count.accept(event);
    }
    return fails;
  }

  private static void run(Task task) throws IOException {
    if (task != null) {
      task.run();
    }
  }
}
