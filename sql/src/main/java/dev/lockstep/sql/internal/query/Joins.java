package dev.lockstep.sql.internal.query;

import com.google.common.collect.Iterators;
import com.google.common.collect.ObjectArrays;
import dev.lockstep.sql.internal.value.SqlError;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.calcite.plan.RelOptUtil;
import org.apache.calcite.rel.RelNode;
import org.apache.calcite.rel.core.Correlate;
import org.apache.calcite.rel.core.Join;
import org.apache.calcite.rel.core.JoinRelType;
import org.apache.calcite.rel.core.Uncollect;
import org.apache.calcite.rel.type.RelDataType;
import org.apache.calcite.rex.RexCall;
import org.apache.calcite.rex.RexNode;
import org.apache.calcite.rex.RexUtil;
import org.apache.calcite.sql.SqlKind;
import org.apache.calcite.sql.fun.SqlStdOperatorTable;
import org.apache.calcite.util.ImmutableBitSet;
import org.apache.commons.lang3.StringUtils;
import org.jspecify.annotations.Nullable;

/**
 * Plans a join: which conditions go to its sides, and which side is looked up or held in memory.
 */
final class Joins {
  /** One input, and what is asked of it. Its expressions are on its own columns. */
  private record Side(
      RelNode rel,
      ImmutableBitSet columns,
      boolean kept,
      List<RexNode> conditions,
      List<RexNode> keys) {
    boolean has(RexNode expression) {
      return RexUtil.containsInputRef(expression)
          && Conditions.canMove(expression)
          && columns.contains(RelOptUtil.InputFinder.bits(expression));
    }

    RexNode own(RexNode expression) {
      return RexUtil.shift(expression, -columns.nth(0));
    }
  }

  private final Compiler compiler;
  private final Join join;
  private final Side left;
  private final Side right;
  private final List<RexNode> matching = new ArrayList<>();

  Joins(Compiler compiler, Join join) {
    if (!join.getJoinType().projectsRight() || join.getRelTypeName().contains("Asof")) {
      throw SqlError.notSupported("A join of the kind " + join.getJoinType());
    }
    this.compiler = compiler;
    this.join = join;
    int width = join.getLeft().getRowType().getFieldCount();
    left =
        new Side(
            join.getLeft(),
            ImmutableBitSet.range(width),
            join.getJoinType().generatesNullsOnRight(),
            new ArrayList<>(),
            new ArrayList<>());
    right =
        new Side(
            join.getRight(),
            ImmutableBitSet.range(width, join.getRowType().getFieldCount()),
            join.getJoinType().generatesNullsOnLeft(),
            new ArrayList<>(),
            new ArrayList<>());
  }

  Operator compile(ImmutableBitSet wanted, List<RexNode> above) {
    Conditions.conjunctions(join.getCondition()).forEach(this::place);
    List<RexNode> after = new ArrayList<>();
    for (RexNode condition : above) {
      if (join.getJoinType() == JoinRelType.INNER) {
        place(condition);
      } else if (left.has(condition) && !right.kept) {
        left.conditions.add(left.own(condition));
      } else if (right.has(condition) && !left.kept) {
        right.conditions.add(right.own(condition));
      } else {
        after.add(condition);
      }
    }
    ImmutableBitSet needed =
        join.getVariablesSet().isEmpty()
            ? wanted.union(RelOptUtil.InputFinder.bits(join.getCondition()))
            : Compiler.everyColumn(join);
    return Conditions.filter(
        compiler.scalars, compiler.outline.step(line -> choose(needed, line)), after);
  }

  /** Of a condition that decides which rows match. */
  private void place(RexNode condition) {
    for (Side side : List.of(left, right)) {
      if (side.has(condition) && !side.kept) {
        side.conditions.add(side.own(condition));
        return;
      }
    }
    if (condition instanceof RexCall call && call.isA(SqlKind.EQUALS)) {
      for (int first = 0; first < 2; first++) {
        if (left.has(call.getOperands().get(first))
            && right.has(call.getOperands().get(1 - first))) {
          left.keys.add(left.own(call.getOperands().get(first)));
          right.keys.add(right.own(call.getOperands().get(1 - first)));
          return;
        }
      }
    }
    if (Probe.in(condition).isEmpty()) {
      matching.add(condition);
    }
  }

  /** The larger side is looked up by key if it can be. Otherwise the smaller is held in memory. */
  private Operator choose(ImmutableBitSet needed, Outline.Line line) {
    boolean leftIsLarger = Estimates.rows(left.rel) > Estimates.rows(right.rel);
    boolean probesLeft = left.kept != right.kept ? right.kept : leftIsLarger;
    Side probed = probesLeft ? left : right;
    Side other = probesLeft ? right : left;
    Probe probe = new Probe();
    List<RexNode> offers =
        probed.kept
            ? List.of()
            : IntStream.range(0, probed.keys.size())
                .<RexNode>mapToObj(
                    i ->
                        Compiler.REX.makeCall(
                            SqlStdOperatorTable.EQUALS,
                            probed.keys.get(i),
                            probe.part(i, other.keys.get(i).getType())))
                .toList();
    HashJoin.Input probedInput = input(probed, other, needed, offers);
    HashJoin.Input otherInput = input(other, probed, needed, List.of());
    boolean holdsProbed = probe.taken || probesLeft != leftIsLarger;
    line.describe(
        () ->
            "%s join%s: %s"
                .formatted(
                    StringUtils.capitalize(join.getJoinType().lowerName),
                    left.keys.isEmpty() ? " of all pairs" : "",
                    probe.taken
                        ? "looks up the first input for each row of the second"
                        : "holds the %s input in memory"
                            .formatted(holdsProbed ? "first" : "second")));
    List<Expression> tests = matching.stream().map(compiler.scalars::compile).toList();
    return new HashJoin(
        holdsProbed ? otherInput : probedInput,
        holdsProbed ? probedInput : otherInput,
        probe,
        (row, run) -> {
          join.getVariablesSet().forEach(variable -> run.shared.put(variable, row));
          return Conditions.allHold(tests, row, run);
        });
  }

  private HashJoin.Input input(
      Side side, Side other, ImmutableBitSet needed, List<RexNode> offers) {
    Operator rows =
        compiler.compile(
            side.rel,
            needed.intersect(side.columns).shift(-side.columns.nth(0)),
            Stream.concat(side.conditions.stream(), offers.stream()).toList());
    return new HashJoin.Input(
        rows,
        side.columns,
        side.kept,
        IntStream.range(0, side.keys.size())
            .mapToObj(i -> compiler.scalars.comparable(side.keys.get(i), other.keys.get(i)))
            .toList());
  }

  static Operator lateral(Correlate correlate, Operator left, Operator right) {
    List<@Nullable Object[]> unmatched =
        correlate.getJoinType() == JoinRelType.LEFT
            ? List.<@Nullable Object[]>of(
                new Object[correlate.getRight().getRowType().getFieldCount()])
            : List.of();
    return run ->
        Operator.flatMap(
            left.open(run),
            row -> {
              List<@Nullable Object[]> found = run.briefly(() -> right.list(run));
              return Iterators.transform(
                  (found.isEmpty() ? unmatched : found).iterator(),
                  more -> ObjectArrays.concat(row, more, Object.class));
            });
  }

  /** Of one array or map. */
  static Operator unnest(Uncollect unnest, Operator input) {
    int width = unnest.getRowType().getFieldCount() - (unnest.withOrdinality ? 1 : 0);
    RelDataType element =
        unnest.getInput().getRowType().getFieldList().get(0).getType().getComponentType();
    boolean spreads = element == null || element.isStruct();
    return run ->
        Operator.flatMap(
            input.open(run),
            row -> {
              List<?> items =
                  row[0] instanceof Map<?, ?> map
                      ? map.entrySet().stream()
                          .map(entry -> Arrays.asList(entry.getKey(), entry.getValue()))
                          .toList()
                      : row[0] instanceof List<?> list ? list : List.of();
              return IntStream.range(0, items.size())
                  .mapToObj(
                      i -> {
                        @Nullable Object[] values =
                            Arrays.copyOf(
                                spreads && items.get(i) instanceof List<?> fields
                                    ? fields.toArray()
                                    : new Object[] {items.get(i)},
                                unnest.getRowType().getFieldCount(),
                                Object[].class);
                        if (unnest.withOrdinality) {
                          values[width] = i + 1L;
                        }
                        return values;
                      })
                  .iterator();
            });
  }
}
