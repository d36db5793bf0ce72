package dev.lockstep.kafka.internal;

import com.google.common.hash.Hashing;
import com.google.common.primitives.Longs;

/**
 * Drops the second copy of one partition's loose events, which have no ordinal to tell it by.
 * Connect's producer sends a batch again, byte for byte, if the broker's answer was lost.
 */
final class RetryFilter {
  /** More records than a batch has. */
  static final int REACH = 2048;

  private final long[] hashes = new long[REACH];
  private int oldest;
  private long newest;
  private boolean repeating;

  /** Takes each loose event in the partition's order, with its record's value. */
  boolean isCopy(Event event, byte[] value) {
    long hash = Hashing.farmHashFingerprint64().hashBytes(value).asLong();
    long processed = event.processed();
    // Where Debezium counts whole milliseconds, two equal rows of a table without a key may look
    // alike.
    boolean exact = processed % 1_000_000 != 0;
    repeating =
        (processed < newest || (processed == newest && (exact || repeating)))
            && Longs.contains(hashes, hash);
    if (!repeating) {
      newest = Math.max(newest, processed);
      hashes[oldest] = hash;
      oldest = (oldest + 1) % REACH;
    }
    return repeating;
  }
}
