package dev.lockstep.sql.internal.change;

import dev.lockstep.sql.internal.query.Execution;
import dev.lockstep.sql.internal.query.Plan;
import dev.lockstep.sql.internal.query.Planner;
import dev.lockstep.sql.internal.query.Source;
import dev.lockstep.sql.internal.text.Lexer;
import dev.lockstep.sql.internal.text.Token;
import dev.lockstep.table.internal.schema.Remarks;
import dev.lockstep.table.internal.schema.Schema;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.apache.flink.table.types.logical.BooleanType;
import org.apache.flink.table.types.logical.RowType;
import org.jspecify.annotations.Nullable;

/** A CHECK constraint, planned. For one thread. */
public final class CheckRule {
  private static final String ROW = "$ROW";

  private final Remarks.Check check;
  private final int[] positions;
  private final Plan plan;
  private @Nullable Object[] current = {};

  public CheckRule(Remarks.Check check, Schema schema, Planner planner) {
    this.check = check;
    List<RowType.RowField> columns =
        new ArrayList<>(List.of(new RowType.RowField(ROW, new BooleanType())));
    check
        .columns()
        .forEach((name, id) -> columns.add(new RowType.RowField(name, schema.field(id).type())));
    positions = check.columns().values().stream().mapToInt(schema::positionOf).toArray();
    plan =
        planner.plan(
            Lexer.compose(
                "SELECT (?) IS NOT FALSE FROM ?",
                Lexer.tokens(check.condition()),
                List.of(Token.quoted(ROW))),
            Map.of(
                ROW,
                new Source.Outside(
                    new RowType(columns),
                    run -> List.<@Nullable Object[]>of(current).iterator(),
                    null)));
  }

  /** Those of a table that have not lapsed. */
  public static List<Remarks.Check> of(Schema schema) {
    return Remarks.of(schema).checks().stream()
        .filter(
            check -> check.columns().values().stream().allMatch(id -> schema.positionOf(id) >= 0))
        .toList();
  }

  public boolean allows(@Nullable Object[] row, Execution run) {
    // The first column is there for a condition that has none.
    current = new Object[1 + positions.length];
    Arrays.setAll(current, i -> i == 0 ? null : row[positions[i - 1]]);
    return Boolean.TRUE.equals(plan.root().open(run).next()[0]);
  }

  @Override
  public String toString() {
    return check.name() + " (" + check.condition() + ")";
  }
}
