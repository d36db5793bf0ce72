package dev.lockstep.committer.internal.state;

import dev.lockstep.committer.internal.timeline.RunId;
import dev.lockstep.table.internal.run.Run;

/** A run with the commit that added it, and its ordinal there. The two identify it for good. */
public record PlacedRun(long commit, int ordinal, Run run) {
  public RunId id() {
    return new RunId(commit, ordinal);
  }
}
