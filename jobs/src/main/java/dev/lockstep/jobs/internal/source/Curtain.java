package dev.lockstep.jobs.internal.source;

import dev.lockstep.jobs.internal.database.ChangeLog;
import dev.lockstep.jobs.internal.database.SourceDatabase;
import dev.lockstep.table.LockstepException;
import java.io.IOException;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Keeps readers at the last consistent commit while some table is out of step with the others. It
 * opens once the log has passed everything that had happened when it was last drawn.
 */
final class Curtain {
  private static final int MOST_EXTENSIONS = 1000;

  /**
   * What a checkpoint holds of it.
   *
   * @param until the position that the log must reach
   * @param drawnAgain whether it was drawn since that was fixed
   */
  record State(boolean closed, @Nullable String until, boolean drawnAgain) {
    static final State OPEN = new State(false, null, false);
  }

  private final SourceDatabase database;
  private final Consumer<Item> out;
  private State state;
  private int extensions;

  Curtain(SourceDatabase database, Consumer<Item> out, State state) {
    this.database = database;
    this.out = out;
    this.state = state;
  }

  State state() {
    return state;
  }

  /** Hides the current checkpoint too. With {@code untilNow} the log must also pass the present. */
  void draw(boolean untilNow) {
    if (!state.closed) {
      out.accept(new Item.Paused(true));
    }
    state = new State(true, state.until, state.drawnAgain || untilNow);
  }

  /**
   * For a time between transactions at which no load keeps it closed. Returns whether it has
   * opened.
   */
  boolean tryOpen(ChangeLog log) throws IOException {
    if (!state.closed || (state.until != null && !log.hasReached(state.until))) {
      return false;
    }
    if (state.drawnAgain) {
      if (++extensions > MOST_EXTENSIONS) {
        throw new LockstepException(
            "The source changes faster than the pipeline can mend what its log leaves out, so no"
                + " commit can be shown. If updates change the keys of rows with large values, give"
                + " their table REPLICA IDENTITY FULL. Then run the pipeline again.");
      }
      state = new State(true, database.server().with(database::mark), false);
      return false;
    }
    out.accept(new Item.Paused(false));
    state = State.OPEN;
    extensions = 0;
    return true;
  }
}
