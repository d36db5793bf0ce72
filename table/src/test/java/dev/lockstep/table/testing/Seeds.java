package dev.lockstep.table.testing;

import java.security.SecureRandom;
import java.util.stream.LongStream;

/** Seeds for random tests. Each is printed, and {@code -Dseed=N} replays one. */
public final class Seeds {
  private Seeds() {}

  /** So many fresh seeds, or only the one to replay. */
  public static LongStream stream(int count) {
    Long replayed = Long.getLong("seed");
    long first = replayed != null ? replayed : new SecureRandom().nextLong() >>> 16;
    System.out.println("Seeds from " + first + " on; replay one with -Dseed=N");
    return LongStream.range(first, first + (replayed != null ? 1 : count));
  }

  public static long one() {
    return stream(1).findFirst().orElseThrow();
  }
}
