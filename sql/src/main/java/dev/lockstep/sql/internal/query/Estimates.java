package dev.lockstep.sql.internal.query;

import dev.lockstep.table.internal.schema.Schema;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import org.apache.calcite.plan.RelOptCost;
import org.apache.calcite.plan.RelOptCostImpl;
import org.apache.calcite.plan.RelOptTable;
import org.apache.calcite.plan.RelOptUtil;
import org.apache.calcite.rel.RelNode;
import org.apache.calcite.rel.core.Join;
import org.apache.calcite.rel.core.Project;
import org.apache.calcite.rel.core.TableScan;
import org.apache.calcite.rel.metadata.DefaultRelMetadataProvider;
import org.apache.calcite.rel.metadata.MetadataHandlerProvider;
import org.apache.calcite.rel.metadata.ProxyingMetadataHandlerProvider;
import org.apache.calcite.rel.metadata.RelMetadataQuery;
import org.apache.calcite.rex.RexNode;
import org.apache.calcite.util.ImmutableBitSet;
import org.jspecify.annotations.Nullable;

/**
 * Rough counts of rows, from the sizes and keys of the stored tables. They steer Calcite's ordering
 * of joins.
 */
final class Estimates extends RelMetadataQuery {
  /** A proxy for each kind of metadata starts much sooner than Calcite's generated code. */
  private static final MetadataHandlerProvider HANDLERS =
      new ProxyingMetadataHandlerProvider(DefaultRelMetadataProvider.INSTANCE);

  Estimates() {
    super(HANDLERS);
  }

  /** What is not in the warehouse counts as small. */
  static double rows(RelNode node) {
    RelNode rel = node.stripped();
    if (rel instanceof JoinOrder.Factor factor) {
      return factor.rows;
    }
    if (rel instanceof Shared.Use use) {
      return use.shared().rows();
    }
    if (rel instanceof TableScan scan && Compiler.sourceOf(scan) instanceof Source.Stored stored) {
      try {
        return 1
            + stored.table().runs().stream()
                .mapToDouble(placed -> (double) placed.run().rows())
                .sum();
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }
    return rel instanceof Join join && JoinOrder.isOfFactors(join)
        ? joined(join)
        : rel.getInputs().stream().mapToDouble(Estimates::rows).max().orElse(0);
  }

  @Override
  public Double getRowCount(RelNode rel) {
    return rows(rel);
  }

  /** The rows that all steps give. */
  @Override
  public RelOptCost getCumulativeCost(RelNode node) {
    RelNode rel = node.stripped();
    return rel.getInputs().stream()
        .map(this::getCumulativeCost)
        .reduce(
            RelOptCostImpl.FACTORY.makeCost(rel instanceof Project ? 0 : rows(rel), 0, 0),
            RelOptCost::plus);
  }

  @Override
  public @Nullable Double getDistinctRowCount(
      RelNode rel, ImmutableBitSet columns, @Nullable RexNode condition) {
    return null;
  }

  @Override
  public @Nullable RelOptTable getTableOrigin(RelNode rel) {
    return null;
  }

  /**
   * An equality keeps one pair for each value of a key, or else for each of a guessed number of
   * values.
   */
  private static double joined(Join join) {
    double rows = rows(join.getLeft()) * rows(join.getRight());
    for (RexNode equality : RelOptUtil.conjunctions(join.getCondition())) {
      List<Column> columns =
          RelOptUtil.InputFinder.bits(equality).asList().stream()
              .map(column -> Column.of(join, column))
              .toList();
      rows /=
          columns.stream()
              .filter(Column::isKey)
              .mapToDouble(Column::storedRows)
              .max()
              .orElseGet(
                  () ->
                      Math.sqrt(columns.stream().mapToDouble(Column::storedRows).min().orElse(1)));
    }
    return Math.max(1, rows);
  }

  private record Column(JoinOrder.Factor factor, int position) {
    static Column of(RelNode node, int position) {
      RelNode rel = node.stripped();
      if (rel instanceof JoinOrder.Factor factor) {
        return new Column(factor, position);
      }
      if (rel instanceof Project project) {
        return of(
            project.getInput(),
            RelOptUtil.InputFinder.bits(project.getProjects().get(position)).nth(0));
      }
      int left = rel.getInput(0).getRowType().getFieldCount();
      return position < left ? of(rel.getInput(0), position) : of(rel.getInput(1), position - left);
    }

    double storedRows() {
      return factor.unfilteredRows;
    }

    boolean isKey() {
      if (factor.rel instanceof TableScan scan
          && Compiler.sourceOf(scan) instanceof Source.Stored stored) {
        Schema schema = stored.table().layout().schema();
        return schema.key().equals(List.of(schema.fields().get(position).id()));
      }
      return false;
    }
  }
}
