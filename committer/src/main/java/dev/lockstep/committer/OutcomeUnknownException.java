package dev.lockstep.committer;

import java.io.IOException;
import org.jspecify.annotations.Nullable;

/**
 * A transaction may or may not have committed. Do not simply run it again: look for its effects
 * first, or for its instant on the timeline.
 */
public final class OutcomeUnknownException extends IOException {
  private static final long serialVersionUID = 1L;

  public OutcomeUnknownException(String message, @Nullable Throwable cause) {
    super(message, cause);
  }
}
