package dev.lockstep.sql.internal.change;

import dev.lockstep.sql.internal.query.Execution;
import dev.lockstep.sql.internal.query.Plan;
import dev.lockstep.sql.internal.query.Planner;
import dev.lockstep.sql.internal.text.Command;
import dev.lockstep.sql.internal.text.Lexer;
import dev.lockstep.sql.internal.text.Token;
import dev.lockstep.sql.internal.value.Values;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** UPDATE and DELETE: a query for the rows, each followed by its new values. */
final class UpdateRows implements Mutation {
  private final Target target;
  private final @Nullable Setter setter;
  private final Plan query;

  /** Whether other tables are joined, so that a row may be found more than once. */
  private final boolean joined;

  UpdateRows(Command.Update update, Target target, Planner planner) {
    this.target = target;
    List<Command.Assignment> assignments = update.assignments();
    List<List<Token>> columns = new ArrayList<>();
    setter =
        assignments.isEmpty()
            ? null
            : Setter.of(target, assignments, columns, target.fields.size(), planner.context());
    List<Token> alias = List.of(update.alias());
    joined = !update.others().isEmpty();
    query =
        planner.plan(
            Lexer.compose(
                "SELECT ?.* ? FROM ? AS ? ? WHERE (?)",
                alias,
                Cell.listed(columns),
                update.table().tokens(),
                alias,
                Cell.listed(joined ? List.of(update.others()) : List.of()),
                update.condition()));
  }

  @Override
  public Target target() {
    return target;
  }

  @Override
  public void collect(Execution run, Pending changes) throws IOException {
    Map<List<@Nullable Object>, List<@Nullable Object>> outcomes = new HashMap<>();
    for (Iterator<@Nullable Object[]> rows = query.root().open(run); rows.hasNext(); ) {
      @Nullable Object[] row = rows.next();
      @Nullable Object[] after = setter == null ? null : setter.apply(row, run);
      if (joined) {
        List<@Nullable Object> outcome = after == null ? List.of() : Values.keys(after);
        List<@Nullable Object> earlier = outcomes.putIfAbsent(target.identityOf(row), outcome);
        if (earlier != null) {
          if (!earlier.equals(outcome)) {
            throw target.changedTwice(row);
          }
          continue;
        }
        run.hold(List.of(target.keyOf(row), outcome));
      }
      changes.replace(row, after);
    }
  }
}
