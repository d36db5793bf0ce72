package dev.lockstep.committer;

import java.io.IOException;
import java.io.Serializable;

/**
 * A rule that every commit of a writer must keep, such as "the ledger balances". It runs before the
 * commit is published, and again if another writer gets in first, so it must have no side effects.
 * Commits that change only tables on hold are not checked; their release is.
 */
@FunctionalInterface
public interface PreCommitCheck extends Serializable {
  /**
   * Returns to let the commit through. Any unchecked exception refuses it: the job then fails
   * without restarting, and the staged files are kept.
   *
   * @param before the warehouse as it is
   * @param after the warehouse as it would be
   * @throws IOException to be asked again
   */
  void check(Snapshot before, Snapshot after) throws IOException;
}
