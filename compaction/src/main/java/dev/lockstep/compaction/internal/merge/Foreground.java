package dev.lockstep.compaction.internal.merge;

import java.io.IOException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.flink.util.function.ThrowingRunnable;

/**
 * Lets a checkpoint have this JVM's cores and disk. While any writer flushes, and for a moment
 * after, maintenance that is not urgent stands still. Writers never wait for it in turn.
 */
public final class Foreground {
  /** Covers the rest of the checkpoint, which follows the flush. */
  private static final long LINGER_NANOS = TimeUnit.MILLISECONDS.toNanos(40);

  private static final AtomicInteger ACTIVE = new AtomicInteger();
  private static volatile long endedAt = System.nanoTime() - LINGER_NANOS;

  private Foreground() {}

  public static void run(ThrowingRunnable<IOException> flush) throws IOException {
    ACTIVE.incrementAndGet();
    try {
      flush.run();
    } finally {
      endedAt = System.nanoTime();
      ACTIVE.decrementAndGet();
    }
  }

  /** Waits for a lull, for at most a time. Returns how long it waited. */
  static long giveWay(long mostNanos) throws InterruptedException {
    long start = System.nanoTime();
    long waited = 0;
    while (waited < mostNanos && (ACTIVE.get() > 0 || System.nanoTime() - endedAt < LINGER_NANOS)) {
      Thread.sleep(5);
      waited = System.nanoTime() - start;
    }
    return waited;
  }
}
