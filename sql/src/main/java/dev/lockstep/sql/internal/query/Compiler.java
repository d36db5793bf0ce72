package dev.lockstep.sql.internal.query;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Iterables;
import com.google.common.collect.Iterators;
import dev.lockstep.sql.internal.value.BoundValue;
import dev.lockstep.sql.internal.value.Casts;
import dev.lockstep.sql.internal.value.SqlError;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.calcite.plan.RelOptUtil;
import org.apache.calcite.rel.RelNode;
import org.apache.calcite.rel.core.Aggregate;
import org.apache.calcite.rel.core.Correlate;
import org.apache.calcite.rel.core.CorrelationId;
import org.apache.calcite.rel.core.Filter;
import org.apache.calcite.rel.core.Join;
import org.apache.calcite.rel.core.Project;
import org.apache.calcite.rel.core.SetOp;
import org.apache.calcite.rel.core.Sort;
import org.apache.calcite.rel.core.TableScan;
import org.apache.calcite.rel.core.Uncollect;
import org.apache.calcite.rel.type.RelDataType;
import org.apache.calcite.rel.type.RelDataTypeField;
import org.apache.calcite.rex.RexBuilder;
import org.apache.calcite.rex.RexCorrelVariable;
import org.apache.calcite.rex.RexInputRef;
import org.apache.calcite.rex.RexNode;
import org.apache.calcite.rex.RexSubQuery;
import org.apache.calcite.sql.SqlKind;
import org.apache.calcite.sql.type.SqlTypeUtil;
import org.apache.calcite.util.ImmutableBitSet;
import org.apache.flink.table.types.logical.LogicalType;
import org.jspecify.annotations.Nullable;

/**
 * Turns Calcite's relational algebra into operators. On its way down it takes along the columns
 * that are needed and the conditions that must hold, so that scans read, and transactions depend
 * on, as little as they can. A column that is not needed is null.
 *
 * <p>Calcite's own operators are not used: they cut timestamps to milliseconds, let sums wrap, and
 * have no memory limit.
 */
final class Compiler {
  static final RexBuilder REX = new RexBuilder(Types.FACTORY);

  /** How much a condition may grow as it passes one projection, whose expressions it copies. */
  private static final int MOST_GROWTH = 1000;

  final Scalars scalars = new Scalars(this);
  final List<ValueList> lists;
  final Outline outline;

  /** Whether the order of the rows that are being compiled can show in the result. */
  private boolean ordered = true;

  /** The rows that subqueries may refer to. */
  private final Map<CorrelationId, RelDataType> outerRows = new HashMap<>();

  Compiler(List<ValueList> lists, Outline outline) {
    this.lists = lists;
    this.outline = outline;
  }

  /** With {@code toStore}, a time from a parameter is left for its column to cut. */
  Operator compileResult(RelNode rel, boolean toStore) {
    Operator rows = compile(rel);
    if (!TypeRules.isBound(rel.getRowType())) {
      return rows;
    }
    List<Expression> columns = new ArrayList<>();
    for (RelDataTypeField field : rel.getRowType().getFieldList()) {
      int at = field.getIndex();
      LogicalType type = Types.of(field.getType());
      boolean bound = TypeRules.isBound(field.getType());
      columns.add(
          (row, run) ->
              !bound || row[at] instanceof Supplier
                  ? row[at]
                  : toStore
                      ? BoundValue.of(row[at])
                      : Casts.cast(BoundValue.of(row[at]), type, run.zone()));
    }
    return run -> Iterators.transform(rows.open(run), row -> Expression.all(columns, row, run));
  }

  Operator compile(RelNode rel) {
    return ordering(true, () -> compile(rel, everyColumn(rel), List.of()));
  }

  Operator compileSubquery(RexSubQuery subquery) {
    ImmutableBitSet wanted =
        subquery.isA(SqlKind.EXISTS) ? ImmutableBitSet.of() : everyColumn(subquery.rel);
    return outline.step(
        "Subquery", () -> ordering(false, () -> compile(subquery.rel, wanted, List.of())));
  }

  /** The conditions have no subquery. */
  Operator compile(RelNode rel, ImmutableBitSet wanted, List<RexNode> conditions) {
    ImmutableBitSet needed = wanted.union(RelOptUtil.InputFinder.bits(conditions, null));
    rel.getVariablesSet()
        .forEach(
            variable ->
                outerRows.put(
                    variable, (rel instanceof Join ? rel : rel.getInput(0)).getRowType()));
    if (rel instanceof Filter filter) {
      return filter(filter, needed, conditions);
    }
    if (rel instanceof Project project && !project.containsOver()) {
      return project(project, needed, conditions);
    }
    if (rel instanceof Join join) {
      return JoinOrder.choose(join, conditions)
          .map(order -> compile(order.rel(), needed, order.conditions()))
          .orElseGet(() -> new Joins(this, join).compile(needed, conditions));
    }
    if (rel instanceof JoinOrder.Factor factor) {
      return compile(factor.rel, needed, conditions);
    }
    if (rel instanceof TableScan scan) {
      return scan(scan, needed, conditions);
    }
    if (rel instanceof Shared.Use use) {
      Shared shared = use.shared();
      return shared.isHeld(!outerRows.isEmpty())
          ? Conditions.apply(scalars, rel, shared.held(() -> compile(shared.query)), conditions)
          : shared.compile(() -> compile(shared.query, needed, conditions));
    }
    if (rel instanceof Sort sort) {
      return sort(sort, needed, conditions);
    }
    return Conditions.apply(
        scalars,
        rel,
        outline.step(
            rel instanceof Project ? "Window" : rel.getRelTypeName().replace("Logical", ""),
            () -> whole(rel)),
        conditions);
  }

  private Operator ordering(boolean matters, Supplier<Operator> compiler) {
    boolean before = ordered;
    ordered = matters;
    Operator compiled = compiler.get();
    ordered = before;
    return compiled;
  }

  /** Without a limit, conditions may pass it, and it may be left out. */
  private Operator sort(Sort sort, ImmutableBitSet needed, List<RexNode> conditions) {
    boolean limits = sort.fetch != null || sort.offset != null;
    if (!limits && !ordered) {
      return compile(sort.getInput(), needed, conditions);
    }
    ImmutableBitSet keys = ImmutableBitSet.of(sort.getCollation().getKeys());
    Operator input =
        outline.step(
            keys.isEmpty() ? "Limit" : limits ? "Sort and limit" : "Sort",
            () ->
                ordering(
                    keys.isEmpty(),
                    () ->
                        compile(
                            sort.getInput(), needed.union(keys), limits ? List.of() : conditions)));
    return Conditions.apply(
        scalars, sort, new Sorting(sort, input), limits ? conditions : List.of());
  }

  /**
   * Calcite sometimes leaves a variable unbound, or types it as another row than it is bound to.
   */
  void requireBound(RexCorrelVariable variable, RelDataTypeField wanted) {
    List<RelDataTypeField> fields =
        outerRows.getOrDefault(variable.id, Types.FACTORY.builder().build()).getFieldList();
    RelDataTypeField found =
        wanted.getIndex() < fields.size() ? fields.get(wanted.getIndex()) : null;
    if (found == null
        || !SqlTypeUtil.equalSansNullability(Types.FACTORY, found.getType(), wanted.getType())
        || !(found.getName().startsWith(wanted.getName())
            || wanted.getName().startsWith(found.getName()))) {
      throw new SqlError(
          SqlError.NOT_SUPPORTED,
          "A subquery cannot refer to '%s' of the enclosing query from this place. Write it as a join."
              .formatted(wanted.getName()));
    }
  }

  static ImmutableBitSet everyColumn(RelNode rel) {
    return ImmutableBitSet.range(rel.getRowType().getFieldCount());
  }

  static Source sourceOf(TableScan scan) {
    return scan.getTable().unwrapOrThrow(Planner.Named.class).source.get();
  }

  /** Lets the subqueries that follow refer to each row. */
  static Operator binding(Set<CorrelationId> variables, Operator input) {
    return variables.isEmpty()
        ? input
        : run ->
            Iterators.transform(
                input.open(run),
                row -> {
                  variables.forEach(variable -> run.shared.put(variable, row));
                  return row;
                });
  }

  private Operator filter(Filter filter, ImmutableBitSet needed, List<RexNode> above) {
    List<RexNode> own = Conditions.conjunctions(filter.getCondition());
    List<RexNode> staying =
        own.stream().filter(condition -> !Conditions.canMove(condition)).toList();
    Operator input =
        compile(
            filter.getInput(),
            neededBy(filter, staying).union(needed),
            Stream.concat(own.stream().filter(Conditions::canMove), above.stream()).toList());
    return Conditions.filter(scalars, binding(filter.getVariablesSet(), input), staying);
  }

  private Operator project(Project project, ImmutableBitSet needed, List<RexNode> conditions) {
    Map<Boolean, List<RexNode>> byMove =
        conditions.stream()
            .collect(
                Collectors.partitioningBy(
                    condition -> {
                      RexNode pushed = RelOptUtil.pushPastProject(condition, project);
                      return pushed.nodeCount() <= condition.nodeCount() + MOST_GROWTH
                          && Conditions.canMove(pushed);
                    }));
    List<RexNode> used = needed.asList().stream().map(project.getProjects()::get).toList();
    Operator input =
        binding(
            project.getVariablesSet(),
            compile(
                project.getInput(),
                neededBy(project, used),
                requireNonNull(byMove.get(true)).stream()
                    .map(condition -> RelOptUtil.pushPastProject(condition, project))
                    .toList()));
    List<Expression> columns =
        everyColumn(project).asList().stream()
            .map(
                column ->
                    needed.get(column)
                        ? scalars.column(
                            project.getProjects().get(column), project.getVariablesSet())
                        : Scalars.NULL)
            .toList();
    return Conditions.filter(
        scalars,
        run -> Iterators.transform(input.open(run), row -> Expression.all(columns, row, run)),
        requireNonNull(byMove.get(false)));
  }

  private static ImmutableBitSet neededBy(RelNode rel, List<RexNode> expressions) {
    return rel.getVariablesSet().isEmpty()
        ? RelOptUtil.InputFinder.bits(expressions, null)
        : everyColumn(rel.getInput(0));
  }

  private Operator scan(TableScan scan, ImmutableBitSet needed, List<RexNode> conditions) {
    Source source = sourceOf(scan);
    if (source instanceof Source.Stored stored) {
      return outline.step(
          line -> new TableScans(scalars, scan, stored, needed).compile(conditions, line));
    }
    Operator rows =
        outline.step(
            "Read " + Iterables.getLast(scan.getTable().getQualifiedName()),
            () -> ((Source.Outside) source).rows()::apply);
    return Conditions.apply(scalars, scan, rows, conditions);
  }

  /** Those that no condition can pass. */
  private Operator whole(RelNode rel) {
    if (rel instanceof org.apache.calcite.rel.core.Values values) {
      List<@Nullable Object[]> rows =
          values.getTuples().stream()
              .map(tuple -> tuple.stream().map(Literals::valueOf).toArray())
              .toList();
      return run -> rows.iterator();
    }
    if (rel instanceof Aggregate aggregate) {
      ImmutableBitSet columns = ImmutableBitSet.of(RelOptUtil.getAllFields(aggregate));
      return new Grouping(
          aggregate,
          ordering(
              Grouping.showsOrder(aggregate, ordered),
              () -> compile(aggregate.getInput(), columns, List.of())));
    }
    if (rel instanceof Project project) {
      return new Windows(
          scalars,
          project,
          ordering(
              true,
              () ->
                  compile(
                      project.getInput(), neededBy(project, project.getProjects()), List.of())));
    }
    if (rel instanceof SetOp sets) {
      return new SetOperation(
          sets, sets.getInputs().stream().map(input -> castTo(sets, input)).toList());
    }
    if (rel instanceof Correlate correlate) {
      return Joins.lateral(
          correlate,
          binding(correlate.getVariablesSet(), compile(correlate.getLeft())),
          compile(correlate.getRight()));
    }
    if (rel instanceof Uncollect unnest && unnest.getInput().getRowType().getFieldCount() == 1) {
      return Joins.unnest(unnest, compile(unnest.getInput()));
    }
    throw SqlError.notSupported(
        "A query with a "
            + rel.getRelTypeName().replace("Logical", "").replace("RepeatUnion", "recursive WITH"));
  }

  private Operator castTo(RelNode parent, RelNode input) {
    Operator rows = compile(input, everyColumn(input), List.of());
    List<Expression> columns =
        parent.getRowType().getFieldList().stream()
            .map(
                field ->
                    scalars.as(
                        field.getType(), RexInputRef.of(field.getIndex(), input.getRowType())))
            .toList();
    return run -> Iterators.transform(rows.open(run), row -> Expression.all(columns, row, run));
  }
}
