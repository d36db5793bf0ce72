package dev.lockstep.committer.internal.transaction;

import dev.lockstep.committer.ConflictException;
import dev.lockstep.committer.OutcomeUnknownException;
import dev.lockstep.committer.internal.state.WarehouseState;
import dev.lockstep.committer.internal.timeline.Completion;
import java.io.IOException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A staged transaction that waits for a commit, and then holds its outcome. */
public final class Candidate {
  private final Completion completion;
  private final Dependencies dependencies;

  /** The last commit that it was put into. It may be there even if we were never told. */
  private long proposedFor;

  private @Nullable Exception failure;

  Candidate(Completion completion, Dependencies dependencies) {
    this.completion = completion;
    this.dependencies = dependencies;
  }

  /**
   * Joins those ahead of it in the commit after a state, or notes why it cannot. A commit that
   * cannot be read is no such reason: it may be the candidate's own, which a cleaner has trimmed.
   */
  void joinIfValid(WarehouseState state, List<Completion> ahead) throws IOException {
    long commit = state.head().number() + 1;
    if (proposedFor != 0 && dependencies.hasExpiredIn(state)) {
      failure = unknown("the commit that would show it has expired", null);
      return;
    }
    try {
      dependencies.validateThrough(state);
      for (Completion other : ahead) {
        dependencies.validate(other, commit, state.storage());
      }
      failure = null;
      proposedFor = commit;
      ahead.add(completion);
    } catch (ConflictException | Dependencies.RolledBack e) {
      failure = e;
    }
  }

  /** The publish broke off. */
  void abandon(Exception cause) {
    failure = proposedFor != 0 ? unknown("publishing failed (%s)".formatted(cause), cause) : cause;
  }

  long commit() throws IOException {
    if (failure instanceof IOException e) {
      throw e;
    }
    if (failure != null) {
      throw (RuntimeException) failure;
    }
    return proposedFor;
  }

  private OutcomeUnknownException unknown(String why, @Nullable Exception cause) {
    return new OutcomeUnknownException(
        "Transaction %s may or may not have committed: %s. Look for its effects before you run it again."
            .formatted(completion.instant(), why),
        cause);
  }
}
