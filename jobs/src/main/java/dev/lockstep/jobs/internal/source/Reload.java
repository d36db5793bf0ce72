package dev.lockstep.jobs.internal.source;

import dev.lockstep.committer.internal.state.Timeline;
import dev.lockstep.table.LockstepException;
import dev.lockstep.table.TableName;
import dev.lockstep.table.internal.storage.RandomIds;
import java.io.IOException;
import java.io.Serializable;
import java.util.List;

/**
 * What the user has asked to be loaded again.
 *
 * @param all whether the pipeline starts afresh, and replaces its tables
 * @param id tells this request from earlier ones, so that a failover does not repeat it
 */
public record Reload(boolean all, List<TableName> tables, String id) implements Serializable {
  public static Reload of(boolean all, List<TableName> tables) {
    return new Reload(all, List.copyOf(tables), RandomIds.next());
  }

  /** A job without state would join its load to the old rows, and keep those deleted since. */
  void requireIfCommitted(Timeline timeline, String writerName) throws IOException {
    if (!all && timeline.latest().holderOf(writerName).isPresent()) {
      throw new LockstepException(
          "'%s' has committed to this warehouse before, but this job has no state. Restore its latest checkpoint, or run it with --reload, which loads its tables again and replaces them in one commit."
              .formatted(writerName));
    }
  }
}
