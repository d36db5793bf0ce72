package dev.lockstep.committer.internal.concurrency;

import dev.lockstep.committer.LockTimeoutException;
import dev.lockstep.table.TableName;
import java.io.IOException;
import java.util.Collection;

/**
 * Turns at tables. They spare retries and keep order; what is published is validated regardless.
 */
public interface TableLocks extends AutoCloseable {
  /** The optimistic mode. */
  TableLocks NONE = (tables, owner) -> () -> {};

  /** Locks that were taken together. Closing never fails. */
  interface Held extends AutoCloseable {
    @Override
    void close();
  }

  /**
   * Takes all of the locks, in name order, or none.
   *
   * @param owner what waiters are told
   * @throws LockTimeoutException if that takes too long
   */
  Held acquire(Collection<TableName> tables, String owner) throws IOException;

  @Override
  default void close() {}
}
