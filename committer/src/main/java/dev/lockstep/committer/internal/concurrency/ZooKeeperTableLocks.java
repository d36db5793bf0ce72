package dev.lockstep.committer.internal.concurrency;

import static java.util.Objects.requireNonNull;

import dev.lockstep.committer.LockTimeoutException;
import dev.lockstep.committer.internal.state.Timeline;
import dev.lockstep.lock.internal.LockUnavailableException;
import dev.lockstep.lock.internal.ZooKeeperLocks;
import dev.lockstep.table.LockstepException;
import dev.lockstep.table.TableName;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.TreeSet;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import org.apache.flink.util.concurrent.ExecutorThreadFactory;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The pessimistic mode: one fair lock for each table. */
final class ZooKeeperTableLocks implements TableLocks {
  private static final Logger LOG = LoggerFactory.getLogger(ZooKeeperTableLocks.class);

  private static final long FOLLOW_MILLIS = 200;

  /** The process id and the host. */
  private static final String PROCESS = ManagementFactory.getRuntimeMXBean().getName();

  private final ZooKeeperLocks locks;
  private final Timeline timeline;
  private final ScheduledThreadPoolExecutor follower =
      new ScheduledThreadPoolExecutor(1, new ExecutorThreadFactory("lockstep-lock-wait"));
  private final Duration wait;
  private final boolean proceeds;

  /** Whether the last wait ended with ZooKeeper away. */
  private volatile boolean away;

  /** If it {@code proceeds}, a wait that runs out gives no locks instead of failing. */
  ZooKeeperTableLocks(ZooKeeperLocks locks, Timeline timeline, Duration wait, boolean proceeds) {
    this.timeline = timeline;
    follower.setRemoveOnCancelPolicy(true);
    this.locks = locks;
    this.wait = wait;
    this.proceeds = proceeds;
  }

  @Override
  public Held acquire(Collection<TableName> tables, String owner) throws IOException {
    // One outage should delay one commit, and not every commit until it ends.
    if (proceeds && away && !locks.isConnected()) {
      return () -> {};
    }
    long deadline = System.nanoTime() + wait.toNanos();
    List<ZooKeeperLocks.Held> held = new ArrayList<>();
    Held all = () -> held.forEach(ZooKeeperLocks.Held::close);
    Future<?> following =
        follower.scheduleWithFixedDelay(
            this::follow, FOLLOW_MILLIS, FOLLOW_MILLIS, TimeUnit.MILLISECONDS);
    try {
      for (TableName table : new TreeSet<>(tables)) {
        Duration left =
            held.isEmpty() ? wait : Duration.ofNanos(Math.max(0, deadline - System.nanoTime()));
        held.add(
            locks.acquire(table.toString(), "%s (process %s)".formatted(owner, PROCESS), left));
      }
      away = false;
      return all;
    } catch (IOException e) {
      all.close();
      if (!(e instanceof LockUnavailableException)) {
        throw e;
      }
      away = !locks.isConnected();
      if (!proceeds) {
        throw new LockTimeoutException(requireNonNull(e.getMessage()), e);
      }
      LOG.warn("{} Publishing without it, as lock.on-timeout says.", e.getMessage());
      return () -> {};
    } finally {
      following.cancel(false);
    }
  }

  @Override
  public void close() {
    follower.shutdownNow();
    locks.close();
  }

  /** Reading the commits of those ahead only once the lock is ours would hold up all behind us. */
  private void follow() {
    try {
      timeline.probe();
    } catch (IOException | LockstepException e) {
      LOG.debug("The timeline could not be followed during a wait.", e);
    }
  }
}
