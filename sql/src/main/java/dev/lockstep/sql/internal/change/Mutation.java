package dev.lockstep.sql.internal.change;

import dev.lockstep.sql.internal.query.Execution;
import dev.lockstep.sql.internal.query.Planner;
import dev.lockstep.sql.internal.text.Command;
import java.io.IOException;

/** A statement that writes one table, planned. */
public interface Mutation {
  Target target();

  /** Works out the changes. It writes none, so that it never reads its own. */
  void collect(Execution run, Pending changes) throws IOException;

  /** Whether it reads no table, so that several runs of it can be written together. */
  default boolean isBlind() {
    return false;
  }

  static Mutation of(Command.Change change, Planner planner) {
    if (change instanceof Command.Returning returning) {
      return of(returning.change(), planner);
    }
    Target target = new Target(change.table(), planner);
    if (change instanceof Command.Insert insert) {
      return Insertion.of(insert, target, planner);
    }
    target.requireKey();
    if (change instanceof Command.Upsert upsert) {
      return new UpsertRows(upsert, target, planner);
    }
    return change instanceof Command.Update update
        ? new UpdateRows(update, target, planner)
        : new MergeRows((Command.Merge) change, target, planner);
  }
}
