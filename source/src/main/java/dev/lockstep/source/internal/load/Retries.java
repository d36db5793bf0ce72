package dev.lockstep.source.internal.load;

import java.time.Duration;

/**
 * When a table is tried again. A load is costly for the source, and a look at its catalog is not.
 */
final class Retries {
  private static final Duration LONGEST_WAIT_FOR_A_LOAD = Duration.ofMinutes(15);
  private static final Duration LONGEST_WAIT_FOR_A_LOOK = Duration.ofSeconds(15);

  /** After so many failures, the tables that began with it no longer wait for it. */
  private static final int FAILURES_TO_GO_ALONE = 3;

  final GrowingWait loads = new GrowingWait();
  final GrowingWait looks = new GrowingWait();

  /** Returns whether it has failed too often for others to wait. */
  boolean loadFailed(long now) {
    loads.failed(now, LONGEST_WAIT_FOR_A_LOAD);
    return loads.failures() >= FAILURES_TO_GO_ALONE;
  }

  /** The same for a look at the catalog, or one range. */
  boolean lookFailed(long now) {
    looks.failed(now, LONGEST_WAIT_FOR_A_LOOK);
    return looks.failures() >= FAILURES_TO_GO_ALONE;
  }
}
