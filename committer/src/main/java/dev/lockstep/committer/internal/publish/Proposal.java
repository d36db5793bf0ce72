package dev.lockstep.committer.internal.publish;

import dev.lockstep.committer.internal.state.WarehouseState;
import dev.lockstep.committer.internal.timeline.Completion;
import dev.lockstep.table.LockstepException;
import java.io.IOException;
import java.util.List;

/**
 * A change that wants a commit. It is asked again after each lost race and each storage failure.
 */
public interface Proposal {
  /**
   * The instants to complete on top of a state; none if nothing is left to do. Only the last answer
   * counts: an earlier one may have been about a state that had expired.
   *
   * @throws LockstepException if the change is invalid there
   */
  List<Completion> against(WarehouseState state) throws IOException;
}
