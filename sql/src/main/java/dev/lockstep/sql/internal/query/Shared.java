package dev.lockstep.sql.internal.query;

import dev.lockstep.sql.internal.value.SqlError;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;
import org.apache.calcite.plan.Convention;
import org.apache.calcite.rel.AbstractRelNode;
import org.apache.calcite.rel.RelNode;
import org.apache.calcite.rel.RelWriter;
import org.apache.calcite.rel.core.CorrelationId;
import org.apache.calcite.rel.type.RelDataType;
import org.apache.calcite.rex.RexCall;
import org.apache.calcite.rex.RexCorrelVariable;
import org.apache.calcite.rex.RexNode;
import org.apache.calcite.rex.RexShuttle;
import org.apache.calcite.rex.RexSubQuery;
import org.jspecify.annotations.Nullable;

/**
 * The query of a view or a WITH, translated once for all its uses. Each use normally runs a copy of
 * it, which takes that use's conditions and streams. Its rows are held in memory instead if copies
 * would give different rows, or would multiply.
 */
final class Shared {
  private static final int MOST_COPIES = 32;

  /** Stands for the query in another's plan. */
  final class Use extends AbstractRelNode {
    private Use() {
      super(query.getCluster(), query.getCluster().traitSetOf(Convention.NONE));
      rowType = columns;
    }

    Shared shared() {
      return Shared.this;
    }

    /** Calcite takes two relations with the same terms to be one. */
    @Override
    public RelWriter explainTerms(RelWriter writer) {
      return writer.item("query", query.getId());
    }
  }

  final RelNode query;
  final RelDataType columns;
  private final @Nullable String view;
  private final Set<CorrelationId> used = new HashSet<>();
  private final Set<CorrelationId> bound = new HashSet<>();
  private boolean random;

  /** How many shared queries one copy of this one holds, itself included. */
  private long copies = 1;

  private int uses;
  private double rows = -1;
  private @Nullable Operator held;

  /** The {@code view} is its name, or null for a WITH. */
  Shared(RelNode query, RelDataType columns, @Nullable String view) {
    this.query = query;
    this.columns = columns;
    this.view = view;
    survey(query);
  }

  Use use() {
    uses++;
    return new Use();
  }

  /** A rough count, for choosing the sides of a join. */
  double rows() {
    if (rows < 0) {
      rows = Estimates.rows(query);
    }
    return rows;
  }

  boolean isCorrelated() {
    return !bound.containsAll(used);
  }

  boolean isRandom() {
    return random;
  }

  /** With {@code repeated}, even a single use may be run many times. */
  boolean isHeld(boolean repeated) {
    return (uses > 1 && copies > MOST_COPIES) || (view == null && random && (uses > 1 || repeated));
  }

  /** Gives the rows from memory, where they stay until the statement ends. */
  Operator held(Supplier<Operator> compiler) {
    if (held == null) {
      Operator all = compile(compiler);
      held = run -> run.<List<@Nullable Object[]>>once(this, () -> all.list(run)).iterator();
    }
    return held;
  }

  Operator compile(Supplier<Operator> compiler) {
    try {
      return compiler.get();
    } catch (SqlError e) {
      throw view == null || String.valueOf(e.getMessage()).startsWith("In view")
          ? e
          : e.in("In view " + view);
    }
  }

  private void survey(RelNode rel) {
    if (rel instanceof Shared.Use use) {
      random |= use.shared().random;
      copies = Math.min(Integer.MAX_VALUE, copies + use.shared().copies);
    }
    bound.addAll(rel.getVariablesSet());
    rel.getInputs().forEach(this::survey);
    rel.accept(
        new RexShuttle() {
          @Override
          public RexNode visitCall(RexCall call) {
            random |= Conditions.RANDOM.contains(call.getOperator());
            return super.visitCall(call);
          }

          @Override
          public RexNode visitCorrelVariable(RexCorrelVariable variable) {
            used.add(variable.id);
            return variable;
          }

          @Override
          public RexNode visitSubQuery(RexSubQuery subquery) {
            survey(subquery.rel);
            return super.visitSubQuery(subquery);
          }
        });
  }
}
