package dev.lockstep.sql.internal.query;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.ImmutableMap;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import org.apache.calcite.plan.Convention;
import org.apache.calcite.plan.RelOptUtil;
import org.apache.calcite.plan.hep.HepPlanner;
import org.apache.calcite.plan.hep.HepProgram;
import org.apache.calcite.rel.AbstractRelNode;
import org.apache.calcite.rel.RelNode;
import org.apache.calcite.rel.RelWriter;
import org.apache.calcite.rel.core.Join;
import org.apache.calcite.rel.core.JoinRelType;
import org.apache.calcite.rel.metadata.RelMdUtil;
import org.apache.calcite.rel.rules.CoreRules;
import org.apache.calcite.rel.rules.MultiJoin;
import org.apache.calcite.rex.RexNode;
import org.apache.calcite.rex.RexUtil;
import org.apache.calcite.util.ImmutableBitSet;
import org.apache.calcite.util.ImmutableIntList;

/**
 * Has Calcite choose the order of three or more inner joins. It sees only the sizes of their inputs
 * and the equalities of columns between them, so it rewrites none of the query's own expressions.
 *
 * @param rel has the columns of the original
 * @param conditions all that must still hold for its rows
 */
record JoinOrder(RelNode rel, List<RexNode> conditions) {
  /** Calcite's search grows with the fourth power of them. Past this, the written order stays. */
  private static final int MOST_FACTORS = 16;

  /** An input of the joins, which Calcite takes for a leaf. */
  static final class Factor extends AbstractRelNode {
    final RelNode rel;
    final double unfilteredRows;
    final double rows;

    private Factor(RelNode rel, double selectivity) {
      super(rel.getCluster(), rel.getCluster().traitSetOf(Convention.NONE));
      this.rel = rel;
      rowType = rel.getRowType();
      unfilteredRows = Math.max(1, Estimates.rows(rel));
      rows = Math.max(1, unfilteredRows * selectivity);
    }

    /** Calcite takes two relations with the same terms to be one. */
    @Override
    public RelWriter explainTerms(RelWriter writer) {
      return writer.item("factor", getId());
    }
  }

  /** Empty if there is nothing to choose. */
  static Optional<JoinOrder> choose(Join join, List<RexNode> above) {
    List<RelNode> inputs = new ArrayList<>();
    List<RexNode> conditions = new ArrayList<>();
    flatten(join, 0, inputs, conditions);
    if (inputs.size() < 3 || inputs.size() > MOST_FACTORS || isOfFactors(join)) {
      return Optional.empty();
    }
    conditions.addAll(above);
    List<RelNode> factors = new ArrayList<>();
    List<ImmutableBitSet> columns = new ArrayList<>();
    int start = 0;
    for (RelNode input : inputs) {
      ImmutableBitSet own =
          ImmutableBitSet.range(start, start + input.getRowType().getFieldCount());
      start += own.cardinality();
      columns.add(own);
      factors.add(
          new Factor(
              input,
              conditions.stream()
                  .filter(condition -> isWithin(condition, own))
                  .mapToDouble(RelMdUtil::guessSelectivity)
                  .reduce(1, (a, b) -> a * b)));
    }
    Map<Boolean, List<RexNode>> byRole =
        conditions.stream()
            .collect(
                Collectors.partitioningBy(
                    condition ->
                        Conditions.isEqualityOfColumns(condition)
                            && columns.stream().noneMatch(own -> isWithin(condition, own))));
    return Optional.of(
        new JoinOrder(
            order(join, factors, requireNonNull(byRole.get(true))),
            requireNonNull(byRole.get(false))));
  }

  /** Whether Calcite has made the join, so that its order is settled. */
  static boolean isOfFactors(RelNode node) {
    RelNode rel = node.stripped();
    return rel instanceof Factor || (!rel.getInputs().isEmpty() && isOfFactors(rel.getInput(0)));
  }

  private static void flatten(
      RelNode rel, int offset, List<RelNode> inputs, List<RexNode> conditions) {
    if (rel instanceof Join join
        && join.getJoinType() == JoinRelType.INNER
        && join.getVariablesSet().isEmpty()
        && Conditions.canMove(join.getCondition())) {
      flatten(join.getLeft(), offset, inputs, conditions);
      flatten(
          join.getRight(),
          offset + join.getLeft().getRowType().getFieldCount(),
          inputs,
          conditions);
      conditions.addAll(Conditions.conjunctions(RexUtil.shift(join.getCondition(), offset)));
    } else {
      inputs.add(rel);
    }
  }

  private static boolean isWithin(RexNode condition, ImmutableBitSet columns) {
    return RexUtil.containsInputRef(condition)
        && columns.contains(RelOptUtil.InputFinder.bits(condition));
  }

  private static RelNode order(Join join, List<RelNode> factors, List<RexNode> equalities) {
    int count = factors.size();
    Map<Integer, ImmutableIntList> uses = new HashMap<>();
    for (int factor = 0; factor < count; factor++) {
      uses.put(
          factor, ImmutableIntList.of(new int[factors.get(factor).getRowType().getFieldCount()]));
    }
    join.getCluster().setMetadataQuerySupplier(Estimates::new);
    join.getCluster().invalidateMetadataQuery();
    HepPlanner planner =
        new HepPlanner(HepProgram.builder().addRuleInstance(CoreRules.MULTI_JOIN_OPTIMIZE).build());
    planner.setRoot(
        new MultiJoin(
            join.getCluster(),
            factors,
            RexUtil.composeConjunction(Compiler.REX, equalities),
            join.getRowType(),
            false,
            Collections.nCopies(count, null),
            Collections.nCopies(count, JoinRelType.INNER),
            Collections.nCopies(count, null),
            ImmutableMap.copyOf(uses),
            null));
    return planner.findBestExp();
  }
}
