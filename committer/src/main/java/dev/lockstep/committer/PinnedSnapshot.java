package dev.lockstep.committer;

import dev.lockstep.table.LockstepException;
import java.io.Closeable;
import java.io.IOException;

/**
 * A snapshot whose files the cleaner leaves alone, until it is closed or its time is up. Only
 * Lockstep implements it.
 */
public interface PinnedSnapshot extends Snapshot, Closeable {
  /**
   * Keeps it for as long again, from now.
   *
   * @throws LockstepException if its time was up, and its commit has expired
   */
  void renew() throws IOException;
}
