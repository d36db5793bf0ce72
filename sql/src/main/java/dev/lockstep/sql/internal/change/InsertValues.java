package dev.lockstep.sql.internal.change;

import com.google.common.collect.Iterators;
import com.google.common.collect.Lists;
import dev.lockstep.sql.internal.query.Execution;
import dev.lockstep.sql.internal.query.Operator;
import dev.lockstep.sql.internal.query.Plan;
import dev.lockstep.sql.internal.query.Planner;
import dev.lockstep.sql.internal.text.Command;
import dev.lockstep.sql.internal.text.Lexer;
import dev.lockstep.sql.internal.text.Token;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * INSERT … VALUES. Each value is cast to its column alone, and not to a type that all rows share.
 */
final class InsertValues implements Insertion {
  /** Planning slows down with the width of a query. */
  private static final int VALUES_PER_QUERY = 500;

  /** Its plan is absent if all its values are plain. */
  private record Part(List<Setter> rows, @Nullable Plan expressions) {}

  private final Target target;
  private final List<Part> parts = new ArrayList<>();
  private final boolean blind;

  InsertValues(Command.Insert insert, Target target, Planner planner) {
    this.target = target;
    int sources = planner.sources().size();
    for (List<List<List<Token>>> rows :
        Lists.partition(insert.rows(), 1 + VALUES_PER_QUERY / target.fields.size())) {
      List<List<Token>> columns = new ArrayList<>();
      List<Setter> setters =
          rows.stream()
              .map(
                  row ->
                      Setter.ofNewRow(target, insert.columns(), row, columns, 1, planner.context()))
              .toList();
      parts.add(
          new Part(
              setters,
              columns.isEmpty()
                  ? null
                  : planner.plan(Lexer.compose("SELECT 0 ?", Cell.listed(columns)))));
    }
    blind = planner.sources().size() == sources;
  }

  @Override
  public Target target() {
    return target;
  }

  @Override
  public boolean isBlind() {
    return blind;
  }

  @Override
  public Iterator<@Nullable Object[]> rows(Execution run) {
    return Operator.flatMap(
        parts.iterator(),
        part -> {
          @Nullable Object[] queried =
              part.expressions == null ? new Object[0] : part.expressions.root().open(run).next();
          return Iterators.transform(part.rows.iterator(), row -> row.apply(queried, run));
        });
  }
}
