package dev.lockstep.lock.internal;

import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** A lock was not won. The message names its holder, or the ensemble that did not answer. */
public final class LockUnavailableException extends IOException {
  private static final long serialVersionUID = 1L;

  LockUnavailableException(String message, @Nullable Throwable cause) {
    super(message, cause);
  }
}
