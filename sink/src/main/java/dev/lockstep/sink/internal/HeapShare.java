package dev.lockstep.sink.internal;

import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** One writer's part of the quarter of the heap that all writers of a process share by default. */
final class HeapShare implements AutoCloseable {
  private static final long MOST_BYTES = 1L << 30;
  private static final long SHARED_BYTES = Runtime.getRuntime().maxMemory() / 4;
  private static final Set<HeapShare> OPEN = ConcurrentHashMap.newKeySet();

  HeapShare() {
    OPEN.add(this);
  }

  /** It shrinks as other writers start, and grows as they end. */
  long bytes() {
    return Math.min(MOST_BYTES, SHARED_BYTES / Math.max(1, OPEN.size()));
  }

  @Override
  public void close() {
    OPEN.remove(this);
  }
}
