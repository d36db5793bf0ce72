package dev.lockstep.sql.internal.change;

import dev.lockstep.sql.internal.query.Execution;
import dev.lockstep.sql.internal.query.Plan;
import dev.lockstep.sql.internal.query.Planner;
import dev.lockstep.sql.internal.query.Source;
import dev.lockstep.sql.internal.text.Command;
import dev.lockstep.sql.internal.text.Lexer;
import dev.lockstep.sql.internal.text.Token;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** RETURNING: a query on the rows that a statement has changed, which wait in memory. */
public final class ReturnedRows {
  private static final String CHANGED = "$CHANGED";

  private final List<@Nullable Object[]> changed = new ArrayList<>();
  private final int width;
  private final Plan query;

  public ReturnedRows(Command.Returning returning, Target target, Planner planner) {
    width = target.fields.size();
    query =
        planner.plan(
            Lexer.compose(
                "SELECT ? FROM ? AS ?",
                returning.columns(),
                List.of(Token.quoted(CHANGED)),
                List.of(returning.alias())),
            Map.of(CHANGED, new Source.Outside(target.rowType(), run -> changed.iterator(), null)));
  }

  public Plan query() {
    return query;
  }

  /** Forgets the last run, and returns what takes the rows of the next. */
  public Consumer<@Nullable Object[]> start(Execution run) {
    changed.clear();
    return row -> {
      changed.add(Arrays.copyOf(row, width));
      run.hold(changed.get(changed.size() - 1));
    };
  }
}
