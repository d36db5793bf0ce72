package dev.lockstep.sql.internal.change;

import com.google.common.collect.Iterators;
import com.google.common.collect.ObjectArrays;
import dev.lockstep.sql.internal.query.Execution;
import dev.lockstep.sql.internal.query.Plan;
import dev.lockstep.sql.internal.query.Planner;
import dev.lockstep.sql.internal.text.Command;
import dev.lockstep.sql.internal.text.Lexer;
import dev.lockstep.sql.internal.text.Token;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** INSERT … SELECT. */
final class InsertQuery implements Insertion {
  private final Target target;
  private final Plan query;
  private final Plan defaults;
  private final Setter setter;

  InsertQuery(Command.Insert insert, Target target, Planner planner) {
    this.target = target;
    query = planner.planToStore(insert.query());
    int width = query.names().size();
    List<Integer> given = target.positions(insert.columns(), width);
    List<Integer> all = target.positions(List.of(), target.fields.size());
    List<List<Token>> columns = new ArrayList<>();
    setter =
        new Setter(
            target,
            all,
            all.stream()
                .map(
                    position ->
                        given.contains(position)
                            ? copying(given.indexOf(position))
                            : Cell.of(
                                target.fallback(position), columns, width + 1, planner.context()))
                .toList());
    defaults = planner.plan(Lexer.compose("SELECT 0 ?", Cell.listed(columns)));
  }

  @Override
  public Target target() {
    return target;
  }

  @Override
  public Iterator<@Nullable Object[]> rows(Execution run) {
    @Nullable Object[] fallbacks = defaults.root().open(run).next();
    return Iterators.transform(
        query.root().open(run),
        row -> setter.apply(ObjectArrays.concat(row, fallbacks, Object.class), run));
  }

  private static Cell copying(int column) {
    return (queried, run) -> queried[column];
  }
}
