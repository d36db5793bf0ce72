package dev.lockstep.sink.internal;

import dev.lockstep.committer.internal.concurrency.TableLocks;
import dev.lockstep.committer.internal.publish.Publisher;
import java.util.concurrent.TimeUnit;
import org.apache.flink.metrics.Histogram;
import org.apache.flink.metrics.MetricGroup;
import org.apache.flink.runtime.metrics.DescriptiveStatisticsHistogram;

/** What the committer tells Flink's metrics. */
final class CommitMetrics {
  /** How many of the last commits a histogram covers. */
  private static final int WINDOW = 128;

  private final Histogram commitMillis = new DescriptiveStatisticsHistogram(WINDOW);
  private final Histogram lockWaitMillis = new DescriptiveStatisticsHistogram(WINDOW);

  CommitMetrics(MetricGroup lockstep, Publisher publisher) {
    lockstep.histogram("commitMillis", commitMillis);
    lockstep.histogram("lockWaitMillis", lockWaitMillis);
    lockstep.gauge("lostRaces", publisher::lostRaces);
  }

  void committedSince(long startNanos) {
    commitMillis.update(millisSince(startNanos));
  }

  /** The same locks, with their waits measured. */
  TableLocks timing(TableLocks locks) {
    return locks == TableLocks.NONE
        ? locks
        : (tables, owner) -> {
          long start = System.nanoTime();
          try {
            return locks.acquire(tables, owner);
          } finally {
            lockWaitMillis.update(millisSince(start));
          }
        };
  }

  private static long millisSince(long startNanos) {
    return TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - startNanos);
  }
}
