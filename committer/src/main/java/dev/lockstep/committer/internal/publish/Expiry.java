package dev.lockstep.committer.internal.publish;

import dev.lockstep.committer.internal.state.WarehouseState;
import dev.lockstep.committer.internal.timeline.Completion;
import java.io.IOException;
import java.util.List;

/** Moves the horizon: the oldest commit that may be read, restored, or built on. */
public final class Expiry {
  private final Publisher publisher;

  public Expiry(Publisher publisher) {
    this.publisher = publisher;
  }

  /**
   * Commits a horizon, which is never past the latest commit. It deletes nothing of the timeline.
   * Returns a state whose horizon is at least that.
   */
  public WarehouseState expireBefore(long commit) throws IOException {
    long horizon = Math.min(commit, publisher.timeline().latest().head().number());
    // Once a commit has expired, nothing could show that its instants have completed.
    new Rollbacks(publisher).settle();
    return publisher.publish(
        state -> horizon > state.head().horizon() ? List.of(Completion.clean(horizon)) : List.of());
  }
}
