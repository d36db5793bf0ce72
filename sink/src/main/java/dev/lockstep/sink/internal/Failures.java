package dev.lockstep.sink.internal;

import dev.lockstep.table.LockstepException;
import org.apache.flink.runtime.execution.SuppressRestartsException;
import org.apache.flink.util.function.ThrowingRunnable;

/** Tells Flink which failures a restart cannot cure. */
public final class Failures {
  private Failures() {}

  /** Thrown from a task, this fails the job for good, whatever its restart strategy. */
  public static SuppressRestartsException permanent(LockstepException cause) {
    return new SuppressRestartsException(cause);
  }

  /** Runs an action, and makes its {@link LockstepException} permanent. */
  public static <E extends Exception> void guard(ThrowingRunnable<E> action) throws E {
    try {
      action.run();
    } catch (LockstepException e) {
      throw permanent(e);
    }
  }
}
