package dev.lockstep.compaction.internal.clean;

import dev.lockstep.committer.internal.state.WarehouseState;
import java.io.IOException;
import java.util.Set;

/** What refers to data files from outside the timeline, and may be older than its horizon. */
public interface Dependents {
  Dependents NONE = (state, kept, dryRun) -> Set.of();

  /**
   * Lets go of the history that no reader from a commit on needs, and returns the paths of the data
   * files that are still needed from before it. It is called after the pins were listed.
   *
   * @param dryRun whether only to say what would be needed
   */
  Set<String> release(WarehouseState state, long kept, boolean dryRun) throws IOException;
}
