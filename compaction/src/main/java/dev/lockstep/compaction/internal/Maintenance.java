package dev.lockstep.compaction.internal;

import dev.lockstep.committer.internal.concurrency.Concurrency;
import dev.lockstep.committer.internal.publish.Publisher;
import dev.lockstep.committer.internal.read.History;
import dev.lockstep.committer.internal.state.Lull;
import dev.lockstep.committer.internal.state.Timeline;
import dev.lockstep.compaction.internal.clean.Cleaner;
import dev.lockstep.compaction.internal.clean.Dependents;
import dev.lockstep.compaction.internal.merge.Compactor;
import dev.lockstep.compaction.internal.merge.IoBudget;
import dev.lockstep.compaction.internal.merge.Masker;
import dev.lockstep.compaction.internal.plan.Decision;
import dev.lockstep.compaction.internal.plan.IngestWatch;
import dev.lockstep.compaction.internal.plan.Job;
import dev.lockstep.compaction.internal.plan.MaintenanceOptions;
import dev.lockstep.compaction.internal.plan.Scheduler;
import dev.lockstep.compaction.internal.plan.Share;
import dev.lockstep.table.internal.config.Options;
import dev.lockstep.table.internal.storage.Host;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.flink.util.function.SupplierWithException;
import org.apache.flink.util.function.ThrowingRunnable;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Compacts, masks and cleans, each on a thread of its own, so that none waits for another. Nothing
 * waits for it, and a failure costs only the work that failed.
 */
public final class Maintenance implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Maintenance.class);
  private static final Duration IDLE_PAUSE = Duration.ofMillis(500);

  private static final Duration LONGEST_LULL = Duration.ofMinutes(10);

  private static final Duration WATCH_INTERVAL = Duration.ofSeconds(15);
  private static final Duration LONGEST_PAUSE = Duration.ofSeconds(30);
  private static final Duration ORPHAN_INTERVAL = Duration.ofHours(1);

  /** Sooner, or a job that restarts every hour would never get to it. */
  private static final Duration FIRST_ORPHAN_SEARCH = Duration.ofMinutes(5);

  /** What it has done so far and what it last saw, for metrics. */
  public record Counts(
      AtomicLong compactions,
      AtomicLong discarded,
      AtomicLong failures,
      AtomicLong bytesWritten,
      AtomicLong mostRuns,
      AtomicLong backlogBytes,
      AtomicLong oldestUndecidedMillis) {
    Counts() {
      this(
          new AtomicLong(),
          new AtomicLong(),
          new AtomicLong(),
          new AtomicLong(),
          new AtomicLong(),
          new AtomicLong(),
          new AtomicLong());
    }
  }

  /** Opens the warehouse, on the maintenance thread. */
  public interface Opener {
    Timeline open() throws IOException;
  }

  private final Counts counts = new Counts();
  private final Dependents dependents;
  private final Thread thread;

  /**
   * Starts the thread.
   *
   * @param graph limits it to the tables that this job graph writes; null for all
   */
  public Maintenance(
      Opener opener,
      Options options,
      Dependents dependents,
      @Nullable String graph,
      int index,
      int count) {
    this.dependents = dependents;
    thread =
        new Thread(
            () -> live(opener, options, graph, index, count), "lockstep-maintenance-" + index);
    thread.setDaemon(true);
    thread.start();
  }

  public Counts counts() {
    return counts;
  }

  /** Breaks off what is under way, and waits a moment for it to clear up. */
  @Override
  public void close() {
    thread.interrupt();
    try {
      thread.join(TimeUnit.SECONDS.toMillis(5));
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  private void live(Opener opener, Options options, @Nullable String graph, int index, int count) {
    try {
      while (true) {
        try (Timeline timeline = opener.open()) {
          IngestWatch ingest = new IngestWatch(graph);
          new Rounds(timeline, options, ingest, new Share(ingest::isWritten, index, count))
              .repeat();
        } catch (IOException | RuntimeException e) {
          fail("Opening the warehouse", e);
          Thread.sleep(LONGEST_PAUSE.toMillis());
        }
      }
    } catch (InterruptedException e) {
      LOG.debug("Maintenance has stopped.");
    }
  }

  private void fail(String what, Exception failure) throws InterruptedException {
    if (Thread.interrupted()) {
      throw new InterruptedException();
    }
    counts.failures.incrementAndGet();
    LOG.warn("{} failed, and will be tried again. Ingest is not affected.", what, failure);
  }

  private final class Rounds {
    private final Timeline timeline;
    private final Options options;
    private final Share share;
    private final Scheduler scheduler;
    private final Compactor compactor;
    private final Masker masker;
    private final Cleaner cleaner;
    private final Map<String, Long> lastDone = new ConcurrentHashMap<>();
    private final Map<String, Lull> lulls = new ConcurrentHashMap<>();
    private boolean orphansSought;

    Rounds(Timeline timeline, Options options, IngestWatch ingest, Share share) {
      this.timeline = timeline;
      this.options = options;
      this.share = share;
      Publisher publisher = new Publisher(timeline, new Concurrency(options).backoff());
      long budget = options.get(MaintenanceOptions.IO_BUDGET);
      scheduler = new Scheduler(options, share, ingest).outwaitingBursts();
      compactor = new Compactor(publisher, options, new IoBudget(budget));
      masker = new Masker(share, new IoBudget(budget));
      cleaner = new Cleaner(publisher, options, dependents);
    }

    /** Ends only by an interrupt. */
    void repeat() throws InterruptedException {
      List<Thread> others = new ArrayList<>(List.of(start("masks", this::mask)));
      if (share.isFirst()) {
        others.add(start("cleaner", this::clean));
      }
      try {
        Lull lull = new Lull(timeline, LONGEST_LULL);
        keepDoing(() -> lull.allowsLook() && compactOnce());
      } finally {
        others.forEach(Thread::interrupt);
        for (Thread other : others) {
          other.join();
        }
      }
    }

    private Thread start(String name, ThrowingRunnable<InterruptedException> chores) {
      Thread started =
          new Thread(
              () -> {
                try {
                  keepDoing(
                      () -> {
                        chores.run();
                        return false;
                      });
                } catch (InterruptedException e) {
                  LOG.debug("{} has stopped.", Thread.currentThread().getName());
                }
              },
              Thread.currentThread().getName() + "-" + name);
      started.setDaemon(true);
      started.start();
      return started;
    }

    /** Pauses after each turn, unless the turn says that more is to do. */
    private void keepDoing(SupplierWithException<Boolean, InterruptedException> turn)
        throws InterruptedException {
      Duration pause = IDLE_PAUSE;
      while (true) {
        long failures = counts.failures.get();
        boolean busy = turn.get();
        pause = busy ? IDLE_PAUSE : pauseAfter(pause, failures);
        Thread.sleep(busy ? 0 : pause.toMillis());
      }
    }

    private void mask() throws InterruptedException {
      ifDue(
          "Masking",
          options.get(MaintenanceOptions.MASK_INTERVAL),
          () -> masker.round(timeline::latest));
    }

    /** A failure in one kind of work does not keep the others from their turns. */
    private void clean() throws InterruptedException {
      ifDue(
          "Cleaning", options.get(MaintenanceOptions.CLEAN_INTERVAL), cleaner::expireInBackground);
      ifDue(
          "Removing orphans",
          orphansSought ? ORPHAN_INTERVAL : FIRST_ORPHAN_SEARCH,
          () -> {
            orphansSought = true;
            cleaner.removeOrphans(false);
          });
      ifDue("Looking for undecided instants", WATCH_INTERVAL, this::watchInstants);
    }

    /** It doubles while there are new failures. */
    private Duration pauseAfter(Duration last, long failuresBefore) {
      return counts.failures.get() == failuresBefore
          ? IDLE_PAUSE
          : Collections.min(List.of(last.multipliedBy(2), LONGEST_PAUSE));
    }

    private void watchInstants() throws IOException {
      List<Long> times = new ArrayList<>();
      History.read(timeline, 0, open -> times.add(open.time().toEpochMilli()));
      long now = Host.current().millis();
      counts.oldestUndecidedMillis.set(
          Math.max(0, now - times.stream().min(Long::compare).orElse(now)));
    }

    private List<Decision> survey() throws IOException {
      List<Decision> decisions = scheduler.decide(timeline.latest());
      counts.mostRuns.set(scheduler.mostRuns());
      counts.backlogBytes.set(
          decisions.stream().mapToLong(decision -> decision.job().bytes()).sum());
      return decisions;
    }

    /** Returns whether there was a merge to try. */
    private boolean compactOnce() throws InterruptedException {
      List<Job> jobs = List.of();
      try {
        List<Decision> next = scheduler.nextBatch(survey());
        jobs = next.stream().map(Decision::job).toList();
        if (!jobs.isEmpty()) {
          // Until they have landed, so that a failure is backed off from too.
          jobs.forEach(scheduler::backOff);
          OptionalLong written = compactor.run(next);
          written.ifPresent(counts.bytesWritten::addAndGet);
          (written.isPresent() ? counts.compactions : counts.discarded).addAndGet(jobs.size());
          jobs.forEach(written.isPresent() ? scheduler::landed : scheduler::backOff);
        }
      } catch (IOException | RuntimeException e) {
        fail(
            jobs.isEmpty() ? "Planning a compaction" : "Compacting " + Compactor.describe(jobs), e);
      }
      return !jobs.isEmpty();
    }

    private void ifDue(String what, Duration interval, ThrowingRunnable<IOException> work)
        throws InterruptedException {
      if (System.nanoTime() - lastDone.computeIfAbsent(what, unused -> System.nanoTime())
              >= interval.toNanos()
          && lulls.computeIfAbsent(what, unused -> new Lull(timeline, LONGEST_LULL)).allowsLook()) {
        try {
          work.run();
        } catch (IOException | RuntimeException e) {
          fail(what, e);
        }
        lastDone.put(what, System.nanoTime());
      }
    }
  }
}
