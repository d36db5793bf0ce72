package dev.lockstep.committer.internal.publish;

import java.io.InterruptedIOException;
import java.time.Duration;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;

/**
 * Waits that double from one attempt to the next, each a random part of its bound.
 *
 * @param storageRetries how often a storage failure is tried again before it is passed on
 */
public record Backoff(Duration first, Duration longest, int storageRetries) {
  public static final Backoff DEFAULT = new Backoff(Duration.ofMillis(5), Duration.ofSeconds(1), 8);

  /** Waits before an attempt; the first retry is attempt 1. */
  void pause(int attempt) throws InterruptedIOException {
    long bound = Math.min(longest.toNanos(), first.toNanos() << Math.min(attempt - 1, 20));
    try {
      TimeUnit.NANOSECONDS.sleep(ThreadLocalRandom.current().nextLong(bound + 1));
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new InterruptedIOException("Interrupted while waiting to publish again");
    }
  }
}
