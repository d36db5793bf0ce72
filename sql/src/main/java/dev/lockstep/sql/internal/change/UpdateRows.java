package dev.lockstep.sql.internal.change;

import dev.lockstep.sql.internal.query.Execution;
import dev.lockstep.sql.internal.query.Plan;
import dev.lockstep.sql.internal.query.Planner;
import dev.lockstep.sql.internal.text.Command;
import dev.lockstep.sql.internal.text.Lexer;
import dev.lockstep.sql.internal.text.Token;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** UPDATE and DELETE: a query for the rows, each followed by its new values. */
final class UpdateRows implements Mutation {
  private final Target target;
  private final @Nullable Setter setter;
  private final Plan query;

  UpdateRows(Command.Update update, Target target, Planner planner) {
    this.target = target;
    List<Command.Assignment> assignments = update.assignments();
    List<List<Token>> columns = new ArrayList<>();
    setter =
        assignments.isEmpty()
            ? null
            : Setter.of(
                target,
                target.positions(Setter.columnsOf(assignments), assignments.size()),
                Setter.valuesOf(assignments),
                columns,
                target.fields.size(),
                planner.context());
    List<Token> alias = List.of(update.alias());
    query =
        planner.plan(
            Lexer.compose(
                "SELECT ?.* ? FROM ? AS ? WHERE (?)",
                alias,
                Cell.listed(columns),
                update.table().tokens(),
                alias,
                update.condition()));
  }

  @Override
  public Target target() {
    return target;
  }

  @Override
  public void collect(Execution run, Pending changes) throws IOException {
    for (Iterator<@Nullable Object[]> rows = query.root().open(run); rows.hasNext(); ) {
      @Nullable Object[] row = rows.next();
      changes.replace(row, setter == null ? null : setter.apply(row, run));
    }
  }
}
