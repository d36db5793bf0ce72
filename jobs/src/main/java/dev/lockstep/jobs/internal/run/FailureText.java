package dev.lockstep.jobs.internal.run;

import dev.lockstep.committer.LockTimeoutException;
import dev.lockstep.lock.internal.LockUnavailableException;
import dev.lockstep.table.LockstepException;
import dev.lockstep.table.internal.storage.StorageException;
import java.io.IOException;
import java.util.List;
import org.apache.commons.lang3.exception.ExceptionUtils;

/** Finds the one sentence for a user in a failure that Flink has wrapped many times over. */
public final class FailureText {
  private FailureText() {}

  public static String of(Throwable failure) {
    List<Throwable> chain = ExceptionUtils.getThrowableList(failure);
    return chain.stream()
        .filter(
            cause ->
                cause instanceof LockstepException
                    || cause instanceof StorageException
                    || cause instanceof LockTimeoutException
                    || cause instanceof LockUnavailableException)
        .findFirst()
        // A plain IOException is one of ours, and its message stands by itself.
        .or(
            () ->
                chain.stream()
                    .filter(cause -> cause.getClass() == IOException.class)
                    .reduce((outer, inner) -> inner))
        .map(Throwable::getMessage)
        .orElseGet(() -> chain.get(chain.size() - 1).toString());
  }
}
