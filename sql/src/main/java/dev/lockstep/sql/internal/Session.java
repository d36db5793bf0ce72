package dev.lockstep.sql.internal;

import com.google.common.collect.Streams;
import dev.lockstep.committer.TransactionPlan;
import dev.lockstep.committer.internal.read.InStep;
import dev.lockstep.committer.internal.read.ReadLease;
import dev.lockstep.committer.internal.state.Timeline;
import dev.lockstep.committer.internal.state.WarehouseState;
import dev.lockstep.sql.internal.catalog.Catalog;
import dev.lockstep.sql.internal.catalog.Definitions;
import dev.lockstep.sql.internal.catalog.Hosting;
import dev.lockstep.sql.internal.catalog.Inquiries;
import dev.lockstep.sql.internal.external.ExternalTables;
import dev.lockstep.sql.internal.query.Execution;
import dev.lockstep.sql.internal.query.Plan;
import dev.lockstep.sql.internal.query.Planner;
import dev.lockstep.sql.internal.query.Reads;
import dev.lockstep.sql.internal.query.Variables;
import dev.lockstep.sql.internal.text.Command;
import dev.lockstep.sql.internal.value.SqlError;
import dev.lockstep.table.LockstepException;
import dev.lockstep.table.internal.config.Options;
import java.io.Closeable;
import java.io.IOException;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.apache.flink.util.function.SupplierWithException;
import org.jspecify.annotations.Nullable;

/**
 * Runs statements, one at a time. Outside a transaction a query reads the newest commit in which
 * its tables are in step, and a change is an atomic block of its own. It throws {@link
 * LockstepException}, mostly as a {@link SqlError}, and {@link IOException}.
 */
public final class Session implements Closeable {
  /** A statement with the values of its question marks: one set, or in a batch several. */
  public record Call(Command command, List<List<@Nullable Object>> batch) {
    public Call(Command command) {
      this(command, List.of(List.of()));
    }
  }

  /** A table has changed between planning and the transaction's snapshot. */
  private static final class Replan extends RuntimeException {
    private static final long serialVersionUID = 1L;
  }

  private final SharedLake lake;
  private final Timeline timeline;
  private final ExternalTables externals;
  private final Hosting hosting;
  private final Lock lock = new ReentrantLock();
  private Options options;
  private String schema = Catalog.DEFAULT_SCHEMA;
  private boolean autoCommit = true;
  private boolean readOnly;
  private boolean closed;
  private @Nullable Interactive interactive;

  /** Makes the warehouse if it is not there. */
  public Session(String warehouse, Map<String, String> settings) throws IOException {
    this(warehouse, settings, Hosting.EMBEDDED);
  }

  public Session(String warehouse, Map<String, String> settings, Hosting hosting)
      throws IOException {
    this.hosting = hosting;
    options = Options.parse(settings, SessionOptions.ALL);
    externals = new ExternalTables(options);
    lake = SharedLake.open(warehouse, options);
    timeline = lake.transactor.publisher().timeline();
  }

  public Catalog catalog() throws IOException {
    return catalogAt(timeline.latest());
  }

  public String schema() {
    return schema;
  }

  public ZoneId zone() {
    return options.get(SessionOptions.ZONE);
  }

  public boolean isInTransaction() {
    return interactive != null;
  }

  /**
   * Whether the open transaction has read or written a table. If not, it can be begun again
   * unnoticed.
   */
  public boolean hasUsedTables() {
    return interactive != null && interactive.hasUsedTables();
  }

  /** Whether the open transaction has been rolled back, and waits to be ended. */
  public boolean hasFailed() {
    return interactive != null && interactive.hasFailed();
  }

  /** Without it, each statement that a transaction can run begins one. */
  public void setAutoCommit(boolean on) {
    autoCommit = on;
  }

  public void setReadOnly(boolean on) {
    readOnly = on;
  }

  public Result execute(Command command) throws IOException {
    return execute(new Call(command), () -> {});
  }

  /** The {@code check} is run now and then, and throws to stop the statement. */
  public Result execute(Call call, Runnable check) throws IOException {
    return locked(() -> dispatch(call, settingWith(check)));
  }

  /**
   * The plan of the rows that a statement would give, if any. For a block, they are its last
   * query's. Nothing is run.
   */
  public Optional<Plan> describe(Call call) throws IOException {
    return !call.command.givesRows()
        ? Optional.empty()
        : locked(
            () -> {
              Catalog catalog = catalog();
              return answer(call, catalog)
                  .or(
                      () ->
                          Streams.findLast(
                              plan(callsOf(call), catalog).stream()
                                  .flatMap(step -> step.query().stream())));
            });
  }

  /**
   * * Runs changes together, in the open transaction or else as one atomic block, and returns each
   * one's count.
   */
  public long[] executeBatch(List<Call> calls, Runnable check) throws IOException {
    Execution.Setting setting = settingWith(check);
    calls.forEach(call -> requireAllowed(call.command));
    return locked(
        () -> {
          List<Step> steps = new ArrayList<>();
          run(Work.Kind.BATCH, calls, steps, setting).close();
          return steps.stream().flatMapToLong(step -> LongStream.of(step.counts)).toArray();
        });
  }

  /** Rolls back an open transaction. */
  @Override
  public void close() throws IOException {
    execute(Command.Control.ROLLBACK);
    if (!closed) {
      closed = true;
      lake.close();
    }
  }

  private Result dispatch(Call call, Execution.Setting setting) throws IOException {
    Command command = call.command;
    requireAllowed(command);
    if (command instanceof Command.Control control) {
      control(control);
    } else if (command instanceof Command.Set set) {
      requireOutside("SET");
      Map<String, String> changed = new HashMap<>(options.asMap());
      changed.put(Options.check(set.key(), set.value(), SessionOptions.OWN), set.value());
      options = Options.parse(changed, SessionOptions.ALL);
    } else if (command instanceof Command.Use use) {
      schema = catalog().schema(use.schema());
    } else if (command instanceof Command.Inquiry || command instanceof Command.Explain) {
      if (command instanceof Command.Inquiry) {
        requireOutside("SHOW or DESCRIBE");
      }
      return new Result(
          answer(call, catalog()).orElseThrow(), new Execution(Reads.SNAPSHOT, setting));
    } else if (command instanceof Command.Definition definition) {
      define(definition, setting);
    } else if (command instanceof Command.Atomic) {
      return run(Work.Kind.BLOCK, callsOf(call), new ArrayList<>(), setting);
    } else if (commitsByItself() && !(command instanceof Command.Change)) {
      return read(call, setting);
    } else {
      return run(Work.Kind.STATEMENT, List.of(call), new ArrayList<>(), setting);
    }
    return new Result(0);
  }

  /** The rows of SHOW, DESCRIBE or EXPLAIN. */
  private Optional<Plan> answer(Call call, Catalog catalog) {
    if (call.command instanceof Command.Explain explain) {
      Planner planner = planner(catalog, call.batch.get(0), new Variables());
      Step unused = new Step(explain.statement(), call.batch, parameters -> planner);
      return Optional.of(Inquiries.explanation(planner.explanation()));
    }
    return call.command instanceof Command.Inquiry inquiry
        ? Optional.of(Inquiries.answer(inquiry, catalog, schema))
        : Optional.empty();
  }

  private static List<Call> callsOf(Call call) {
    return call.command instanceof Command.Atomic block
        ? block.body().stream().map(inner -> new Call(inner, call.batch)).toList()
        : List.of(call);
  }

  private void control(Command.Control control) throws IOException {
    if (control == Command.Control.BEGIN) {
      requireOutside("Another BEGIN");
      begun();
      return;
    }
    Interactive ending = interactive;
    interactive = null;
    if (ending != null && control == Command.Control.COMMIT) {
      ending.commit();
    } else if (ending != null) {
      ending.end();
    }
  }

  private void define(Command.Definition definition, Execution.Setting setting) throws IOException {
    requireOutside("DDL");
    Catalog catalog = catalog();
    if (definition instanceof Command.CreateExternal external) {
      catalog.requireExternalTablesAllowed();
      externals.bindCredentialsOf(external);
    }
    boolean before = autoCommit;
    autoCommit = true;
    try {
      new Definitions(
              lake.transactor,
              catalog,
              planner(catalog, List.of(), new Variables()),
              inner -> dispatch(new Call(inner), setting).close())
          .run(definition);
    } finally {
      autoCommit = before;
    }
  }

  /**
   * Runs statements in the open transaction, or else in one of their own.
   *
   * @param steps gets the statements as they were run
   */
  private Result run(Work.Kind kind, List<Call> calls, List<Step> steps, Execution.Setting setting)
      throws IOException {
    Work work = new Work(kind, state -> plan(calls, catalogAt(state)));
    return commitsByItself() ? atomically(work, steps, setting) : begun().run(work, steps, setting);
  }

  /**
   * Plans all statements first, which finds most errors and every table to lock. Then it runs them
   * by row, and again after a conflict.
   */
  private Result atomically(Work work, List<Step> steps, Execution.Setting setting)
      throws IOException {
    while (true) {
      Tally tally = new Tally(options);
      steps.clear();
      WarehouseState latest = timeline.latest();
      steps.addAll(work.plan(latest));
      if (work.kind() == Work.Kind.BLOCK) {
        tally.admit(steps, false);
      }
      String[] tables =
          steps.stream()
              .flatMap(Step::tables)
              .map(table -> table.name().toString())
              .distinct()
              .toArray(String[]::new);
      try (ReadLease unused = pin(latest, steps.stream().flatMap(Step::pastStates))) {
        return lake.transactor.run(
            TransactionPlan.byRow().declaring(tables),
            transaction -> {
              if (!Step.allFit(steps, transaction)) {
                throw new Replan();
              }
              return Step.runAll(steps, transaction, tally.timing(setting));
            });
      } catch (Replan e) {
        tally.requireTimeLeft();
      }
    }
  }

  /** Runs a query or an ASSERT outside any transaction. */
  private Result read(Call call, Execution.Setting setting) throws IOException {
    WarehouseState latest = timeline.latest();
    Catalog catalog = catalogAt(latest);
    Step step = plan(call, catalog);
    List<Integer> tables = Step.tablesOf(List.of(step));
    WarehouseState read = InStep.of(timeline, latest, tables);
    if (!read.head().equals(latest.head())) {
      step = plan(call, catalog.readingAt(read, tables));
    }
    ReadLease lease = pin(latest, Stream.concat(step.pastStates(), Stream.of(read)));
    try {
      return step.run(null, setting).keeping(lease);
    } catch (IOException | RuntimeException | Error e) {
      lease.close();
      throw e;
    }
  }

  /** Pins the oldest of the states that are read, which keeps all later ones too. */
  private ReadLease pin(WarehouseState latest, Stream<WarehouseState> read) throws IOException {
    WarehouseState oldest =
        read.filter(past -> past.head().number() < latest.head().number())
            .min(Comparator.comparingLong(past -> past.head().number()))
            .orElse(null);
    return oldest == null ? ReadLease.onLatest(timeline, latest) : ReadLease.on(timeline, oldest);
  }

  private boolean commitsByItself() {
    return autoCommit && interactive == null;
  }

  private Step plan(Call call, Catalog catalog) {
    return plan(List.of(call), catalog).get(0);
  }

  /** In their order, since each sees the variables that those before it declare. */
  private List<Step> plan(List<Call> calls, Catalog catalog) {
    Variables variables = new Variables();
    List<Step> steps = new ArrayList<>();
    calls.forEach(
        call ->
            steps.add(
                new Step(
                    call.command,
                    call.batch,
                    parameters -> planner(catalog, parameters, variables))));
    return steps;
  }

  private Planner planner(Catalog catalog, List<@Nullable Object> parameters, Variables variables) {
    return new Planner(
        new Planner.Context(catalog, schema, zone(), parameters),
        hosting.functions(catalog),
        variables);
  }

  private Catalog catalogAt(WarehouseState state) {
    return new Catalog(timeline, state, externals, hosting);
  }

  private Execution.Setting settingWith(Runnable check) {
    return new Execution.Setting(
        zone(), options.get(SessionOptions.MEMORY), check, hosting::reserve);
  }

  private Interactive begun() {
    if (interactive == null) {
      interactive = new Interactive(lake.transactor, options, lock);
    }
    return interactive;
  }

  private void requireOutside(String what) {
    if (interactive != null) {
      throw new SqlError(
          SqlError.TRANSACTION_STATE,
          what + " cannot run inside a transaction. COMMIT or ROLLBACK first.");
    }
  }

  private void requireAllowed(Command command) {
    if (command instanceof Command.Atomic block) {
      block.body().forEach(this::requireAllowed);
    } else if (readOnly
        && (command instanceof Command.Change || command instanceof Command.Definition)) {
      throw new SqlError(
          SqlError.TRANSACTION_STATE, "The connection is read-only. Open one that is not.");
    }
  }

  private <T> T locked(SupplierWithException<T, IOException> work) throws IOException {
    lock.lock();
    try {
      return Failures.unwrapped(work);
    } finally {
      lock.unlock();
    }
  }
}
