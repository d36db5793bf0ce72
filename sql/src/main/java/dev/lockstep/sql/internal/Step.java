package dev.lockstep.sql.internal;

import static java.util.Objects.requireNonNull;

import dev.lockstep.committer.internal.read.InStep;
import dev.lockstep.committer.internal.read.StateSnapshot;
import dev.lockstep.committer.internal.state.WarehouseState;
import dev.lockstep.committer.internal.transaction.OpenTransaction;
import dev.lockstep.sql.internal.change.Mutation;
import dev.lockstep.sql.internal.change.Pending;
import dev.lockstep.sql.internal.change.ReturnedRows;
import dev.lockstep.sql.internal.query.Execution;
import dev.lockstep.sql.internal.query.Plan;
import dev.lockstep.sql.internal.query.Planner;
import dev.lockstep.sql.internal.query.Reads;
import dev.lockstep.sql.internal.query.Source;
import dev.lockstep.sql.internal.text.Command;
import dev.lockstep.table.TableName;
import dev.lockstep.table.internal.schema.TableLayout;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One statement that a transaction can run, planned for each of its sets of parameters. */
final class Step {
  /** A change with RETURNING has a {@code query} too. */
  private record Planned(
      @Nullable Plan query,
      @Nullable Mutation mutation,
      @Nullable ReturnedRows returned,
      @Nullable Directive directive) {}

  private final Command command;
  private final List<List<@Nullable Object>> batch;
  private final List<Planned> plans = new ArrayList<>();
  private final List<Source> sources = new ArrayList<>();

  /** How many rows each set of parameters changed in the last run. */
  final long[] counts;

  /** How many of the next steps the last run has passed by. */
  private int skipped;

  Step(
      Command command,
      List<List<@Nullable Object>> batch,
      Function<List<@Nullable Object>, Planner> planners) {
    this.command = command;
    this.batch = batch;
    counts = new long[batch.size()];
    Map<List<String>, Planned> byShape = new HashMap<>();
    for (List<@Nullable Object> parameters : batch) {
      plans.add(
          byShape.computeIfAbsent(
              Planner.shapeOf(parameters), shape -> plan(planners.apply(parameters))));
    }
  }

  /** The plan of its rows, if it gives any. */
  Optional<Plan> query() {
    return Optional.ofNullable(plans.get(0).query);
  }

  List<Source> sources() {
    return sources;
  }

  Stream<TableLayout> tables() {
    return sources.stream()
        .flatMap(
            source ->
                source instanceof Source.Stored stored && !stored.past()
                    ? Stream.of(stored.table().layout())
                    : Stream.empty());
  }

  /** The states that it reads by time travel. */
  Stream<WarehouseState> pastStates() {
    return sources.stream()
        .flatMap(
            source ->
                source instanceof Source.Stored stored && stored.past()
                    ? Stream.of(stored.table().snapshot().state())
                    : Stream.empty());
  }

  /** The ids of the tables that some steps use, other than by time travel. */
  static List<Integer> tablesOf(List<Step> steps) {
    return steps.stream().flatMap(Step::tables).map(TableLayout::id).toList();
  }

  Optional<TableName> written() {
    return Optional.ofNullable(plans.get(0).mutation).map(mutation -> mutation.target().name());
  }

  /** Takes the locks of their tables, and says whether those still are as they were planned for. */
  static boolean allFit(List<Step> steps, OpenTransaction transaction) throws IOException {
    for (TableLayout planned :
        steps.stream()
            .flatMap(Step::tables)
            .distinct()
            .sorted(Comparator.comparing(TableLayout::name))
            .toList()) {
      if (!transaction.layoutOf(planned.name()).equals(planned)) {
        return false;
      }
    }
    return true;
  }

  /** Returns the rows of the last query, or else how many rows were changed. */
  static Result runAll(List<Step> steps, OpenTransaction transaction, Execution.Setting setting)
      throws IOException {
    Result rows = null;
    long count = 0;
    for (int next = 0; next < steps.size(); next += 1 + steps.get(next).skipped) {
      Step step = steps.get(next);
      setting.check().run();
      Result result = step.run(transaction, setting);
      rows = result.hasRows() ? result.detach() : rows;
      count += Math.max(0, result.count());
    }
    return rows != null ? rows : new Result(count);
  }

  /** Without a transaction, it must not write. */
  Result run(@Nullable OpenTransaction transaction, Execution.Setting setting) throws IOException {
    Execution run =
        new Execution(transaction == null ? Reads.SNAPSHOT : Reads.in(transaction), setting);
    Planned first = plans.get(0);
    if (first.mutation == null && first.query != null) {
      return new Result(first.query, run.with(batch.get(0)));
    }
    try (run) {
      if (first.directive != null) {
        skipped = first.directive.run(run.with(batch.get(0)));
      } else {
        write(requireNonNull(transaction), run);
      }
      return first.query == null
          ? new Result(LongStream.of(counts).sum())
          : new Result(first.query, run).detach();
    }
  }

  private void write(OpenTransaction transaction, Execution run) throws IOException {
    for (int next = 0; next < batch.size(); ) {
      Mutation first = requireNonNull(plans.get(next).mutation);
      ReturnedRows returned = plans.get(next).returned;
      try (Pending changes =
          new Pending(first.target(), returned == null ? row -> {} : returned.start(run))) {
        do {
          long before = changes.count();
          requireNonNull(plans.get(next).mutation).collect(run.with(batch.get(next)), changes);
          counts[next++] = changes.count() - before;
        } while (next < batch.size() && first.isBlind());
        changes.writeTo(transaction, run);
      }
    }
  }

  private Planned plan(Planner planner) {
    Planned planned;
    if (command instanceof Command.Change change) {
      Mutation mutation = Mutation.of(change, planner);
      ReturnedRows returned =
          change instanceof Command.Returning returning
              ? new ReturnedRows(returning, mutation.target(), planner)
              : null;
      planned = new Planned(returned == null ? null : returned.query(), mutation, returned, null);
    } else if (command instanceof Command.Procedural procedural) {
      planned = new Planned(null, null, null, Directive.of(procedural, planner));
    } else {
      planned = new Planned(planner.plan(((Command.Query) command).tokens()), null, null, null);
    }
    sources.addAll(planner.sources());
    requirePastTablesTogether();
    return planned;
  }

  private void requirePastTablesTogether() {
    Map<Long, List<Integer>> byCommit = new HashMap<>();
    for (Source source : sources) {
      if (source instanceof Source.Stored stored
          && stored.past()
          && stored.table().snapshot().tag() == null) {
        StateSnapshot then = stored.table().snapshot();
        List<Integer> tables = byCommit.computeIfAbsent(then.commit(), commit -> new ArrayList<>());
        tables.add(stored.table().layout().id());
        InStep.requireTogether(then.state(), tables);
      }
    }
  }
}
