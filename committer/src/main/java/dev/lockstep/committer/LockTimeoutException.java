package dev.lockstep.committer;

import java.io.IOException;

/** A lock was not won in time. The message names its holder, or the ZooKeeper that is away. */
public final class LockTimeoutException extends IOException {
  private static final long serialVersionUID = 1L;

  public LockTimeoutException(String message, Throwable cause) {
    super(message, cause);
  }
}
