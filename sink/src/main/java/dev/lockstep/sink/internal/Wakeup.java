package dev.lockstep.sink.internal;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.apache.flink.core.io.InputStatus;
import org.jspecify.annotations.Nullable;

/**
 * Tells Flink when to poll an idle source reader again. Flink may poll sooner, and yet go on
 * waiting for the future that it was given first, so one is replaced only once it has completed.
 */
public final class Wakeup {
  private CompletableFuture<@Nullable Void> future = new CompletableFuture<>();

  public CompletableFuture<@Nullable Void> future() {
    return future;
  }

  /** Idles until {@link #wake}. */
  public InputStatus idle() {
    if (future.isDone()) {
      future = new CompletableFuture<>();
    }
    return InputStatus.NOTHING_AVAILABLE;
  }

  /** Idles until {@link #wake}, but no longer than this. */
  @SuppressWarnings("FutureReturnValueIgnored") // It returns the future that it is called on.
  public InputStatus idleFor(long millis) {
    InputStatus status = idle();
    future.completeOnTimeout(null, millis, TimeUnit.MILLISECONDS);
    return status;
  }

  public void wake() {
    future.complete(null);
  }
}
