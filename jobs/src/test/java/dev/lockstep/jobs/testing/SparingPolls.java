package dev.lockstep.jobs.testing;

import java.time.Duration;
import org.awaitility.pollinterval.PollInterval;

/** Rests longer after a costly look, which leaves the cores to the job that is waited for. */
public final class SparingPolls implements PollInterval {
  private static final long SHORTEST_MILLIS = 25;
  private static final long LONGEST_MILLIS = 1000;

  private long lookBegan = System.nanoTime();

  @Override
  public Duration next(int polls, Duration previous) {
    long now = System.nanoTime();
    long cost = Duration.ofNanos(now - lookBegan).toMillis();
    Duration rest =
        Duration.ofMillis(Math.max(SHORTEST_MILLIS, Math.min(LONGEST_MILLIS, 2 * cost)));
    lookBegan = now + rest.toNanos();
    return rest;
  }
}
