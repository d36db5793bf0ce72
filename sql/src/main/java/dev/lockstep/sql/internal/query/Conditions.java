package dev.lockstep.sql.internal.query;

import com.google.common.collect.Iterators;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.calcite.plan.RelOptUtil;
import org.apache.calcite.rel.RelNode;
import org.apache.calcite.rex.RexCall;
import org.apache.calcite.rex.RexNode;
import org.apache.calcite.rex.RexUtil;
import org.apache.calcite.sql.SqlKind;
import org.apache.calcite.sql.SqlOperator;
import org.apache.calcite.sql.fun.SqlStdOperatorTable;
import org.jspecify.annotations.Nullable;

/** Takes conditions apart, and applies them. */
final class Conditions {
  /**
   * A comparison, turned so that what depends on the row stands on the left, and nothing on the
   * right does.
   */
  record Comparison(RexNode column, SqlKind kind, RexNode constant) {
    static Optional<Comparison> of(RexNode condition) {
      if (!(condition instanceof RexCall call) || !call.isA(SqlKind.BINARY_COMPARISON)) {
        return Optional.empty();
      }
      RexNode left = call.getOperands().get(0);
      RexNode right = call.getOperands().get(1);
      if (RexUtil.containsInputRef(left) == RexUtil.containsInputRef(right)) {
        return Optional.empty();
      }
      return Optional.of(
          RexUtil.containsInputRef(left)
              ? new Comparison(left, call.getKind(), right)
              : new Comparison(right, call.getKind().reverse(), left));
    }
  }

  static final List<SqlOperator> RANDOM =
      List.of(SqlStdOperatorTable.RAND, SqlStdOperatorTable.RAND_INTEGER);

  private Conditions() {}

  /**
   * The parts of a condition that must all hold. An equality of columns that each branch of an OR
   * has is one too, so that it can join.
   */
  static List<RexNode> conjunctions(RexNode condition) {
    List<RexNode> parts = new ArrayList<>();
    for (RexNode part : RelOptUtil.conjunctions(condition)) {
      if (part.isA(SqlKind.OR)) {
        List<RexNode> branches = RelOptUtil.disjunctions(part);
        List<RexNode> common =
            new ArrayList<>(RelOptUtil.conjunctions(branches.isEmpty() ? part : branches.get(0)));
        common.removeIf(each -> !isEqualityOfColumns(each));
        branches.forEach(branch -> common.retainAll(RelOptUtil.conjunctions(branch)));
        parts.addAll(common);
      }
      parts.add(part);
    }
    return parts;
  }

  static boolean isEqualityOfColumns(RexNode condition) {
    return condition instanceof RexCall call
        && call.isA(SqlKind.EQUALS)
        && call.getOperands().stream()
            .allMatch(
                operand ->
                    RexUtil.isReferenceOrAccess(operand, true)
                        && RexUtil.containsInputRef(operand));
  }

  /** Whether it may be evaluated elsewhere in the plan, or twice. */
  static boolean canMove(RexNode condition) {
    return RexUtil.SubQueryFinder.find(condition) == null
        && RANDOM.stream().allMatch(random -> RexUtil.findOperatorCall(random, condition) == null);
  }

  /** Whether it refers to the row of an enclosing query. */
  static boolean isCorrelated(RexNode condition) {
    return RexUtil.containsCorrelation(condition);
  }

  static Operator filter(Scalars scalars, Operator input, List<RexNode> conditions) {
    List<Expression> tests =
        conditions.stream()
            .filter(condition -> !condition.isAlwaysTrue() && Probe.in(condition).isEmpty())
            .map(scalars::compile)
            .toList();
    return tests.isEmpty()
        ? input
        : run -> Iterators.filter(input.open(run), row -> allHold(tests, row, run));
  }

  static boolean allHold(List<Expression> tests, @Nullable Object[] row, Execution run) {
    for (Expression test : tests) {
      if (!test.holds(row, run)) {
        return false;
      }
    }
    return true;
  }

  /**
   * Filters the rows of a relation. If an enclosing query asks for them again and again by equal
   * values, they are read once into an index.
   */
  static Operator apply(Scalars scalars, RelNode rel, Operator input, List<RexNode> conditions) {
    List<Comparison> equalities =
        conditions.stream()
            .flatMap(condition -> Comparison.of(condition).stream())
            .filter(
                each ->
                    each.kind == SqlKind.EQUALS
                        && isCorrelated(each.constant)
                        && !isCorrelated(each.column))
            .toList();
    if (equalities.isEmpty() || !RelOptUtil.getVariablesUsed(rel).isEmpty()) {
      return filter(scalars, input, conditions);
    }
    Operator all =
        filter(
            scalars,
            input,
            conditions.stream().filter(condition -> !isCorrelated(condition)).toList());
    List<Expression> columns =
        equalities.stream().map(each -> scalars.comparable(each.column, each.constant)).toList();
    List<Expression> wanted =
        equalities.stream().map(each -> scalars.comparable(each.constant, each.column)).toList();
    Operator found =
        run ->
            run.once(columns, () -> index(all.list(run), columns, run))
                .getOrDefault(Expression.key(wanted, new Object[0], run), List.of())
                .iterator();
    return filter(scalars, found, conditions.stream().filter(Conditions::isCorrelated).toList());
  }

  /** Rows with a null in their key are left out. */
  static Map<@Nullable List<@Nullable Object>, List<@Nullable Object[]>> index(
      List<@Nullable Object[]> rows, List<Expression> columns, Execution run) {
    Map<@Nullable List<@Nullable Object>, List<@Nullable Object[]>> index = new HashMap<>();
    for (Object[] row : rows) {
      List<@Nullable Object> key = Expression.key(columns, row, run);
      if (key != null) {
        run.hold(key);
        index.computeIfAbsent(key, unused -> new ArrayList<>(1)).add(row);
      }
    }
    return index;
  }
}
