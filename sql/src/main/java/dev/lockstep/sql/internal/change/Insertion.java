package dev.lockstep.sql.internal.change;

import dev.lockstep.sql.internal.query.Execution;
import dev.lockstep.sql.internal.query.Planner;
import dev.lockstep.sql.internal.text.Command;
import java.io.IOException;
import java.util.Iterator;
import org.jspecify.annotations.Nullable;

/** An INSERT, whose new rows can also be had without writing them. */
interface Insertion extends Mutation {
  Iterator<@Nullable Object[]> rows(Execution run);

  @Override
  default void collect(Execution run, Pending changes) throws IOException {
    for (Iterator<@Nullable Object[]> rows = rows(run); rows.hasNext(); ) {
      changes.insert(rows.next());
    }
  }

  static Insertion of(Command.Insert insert, Target target, Planner planner) {
    return insert.query().isEmpty()
        ? new InsertValues(insert, target, planner)
        : new InsertQuery(insert, target, planner);
  }
}
