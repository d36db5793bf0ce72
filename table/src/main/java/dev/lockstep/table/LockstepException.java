package dev.lockstep.table;

import java.io.IOException;

/**
 * A failure that trying again will not cure. The message names the cause and the cure, and is fit
 * to show to a user as it is.
 *
 * <p>Failures that may pass by themselves are {@link IOException}s instead.
 */
public class LockstepException extends RuntimeException {
  private static final long serialVersionUID = 1L;

  public LockstepException(String message) {
    super(message);
  }

  public LockstepException(String message, Throwable cause) {
    super(message, cause);
  }
}
