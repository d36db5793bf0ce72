package dev.lockstep.mirror.internal;

import dev.lockstep.committer.internal.concurrency.Concurrency;
import dev.lockstep.committer.internal.publish.Publisher;
import dev.lockstep.committer.internal.state.Lull;
import dev.lockstep.committer.internal.state.Timeline;
import dev.lockstep.committer.internal.timeline.Commit;
import dev.lockstep.compaction.internal.Maintenance;
import dev.lockstep.table.internal.config.Options;
import dev.lockstep.table.internal.storage.Host;
import java.io.IOException;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Runs a {@link Mirror} on a thread of its own. Nothing waits for it, and it fails nothing. */
public final class Mirroring implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Mirroring.class);
  private static final Duration FIRST_PAUSE = Duration.ofSeconds(1);
  private static final Duration LONGEST_PAUSE = Duration.ofSeconds(30);

  /** It delays only the commits of other processes. */
  private static final Duration LONGEST_LULL = Duration.ofMinutes(1);

  /** How long a job that ends waits for its last commit to be mirrored. */
  private static final Duration LAST_ROUND = Duration.ofSeconds(15);

  private final Maintenance.Opener opener;
  private final Options options;
  private final Thread thread;
  private final CountDownLatch closing = new CountDownLatch(1);
  private final AtomicLong failures = new AtomicLong();
  private volatile List<String> refusals = List.of();

  /** The time of the oldest commit that is known not to be mirrored, or 0. */
  private volatile long behindSince;

  private List<String> logged = List.of();
  private long mirrored = -1;
  private Duration pause = FIRST_PAUSE;

  public Mirroring(Maintenance.Opener opener, Options options) {
    this.opener = opener;
    this.options = options;
    thread = new Thread(this::live, "lockstep-mirror");
    thread.setDaemon(true);
    thread.start();
  }

  public long lagMillis() {
    long since = behindSince;
    return since == 0 ? 0 : Math.max(0, Host.current().millis() - since);
  }

  public long failures() {
    return failures.get();
  }

  /** How many mirrors the last round could not bring to show their tables. */
  public int refusals() {
    return refusals.size();
  }

  /** Ends after one more round, if that does not take long. */
  @Override
  public void close() {
    closing.countDown();
    try {
      thread.join(LAST_ROUND.toMillis());
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
    thread.interrupt();
  }

  private void live() {
    try {
      for (boolean last = false;
          !last;
          last =
              closing.getCount() == 0 || closing.await(pause.toMillis(), TimeUnit.MILLISECONDS)) {
        try (Timeline timeline = opener.open();
            Mirror mirror =
                new Mirror(new Publisher(timeline, new Concurrency(options).backoff()), options)) {
          repeat(timeline, mirror);
        } catch (IOException | RuntimeException e) {
          fail(e);
        }
      }
    } catch (InterruptedException e) {
      LOG.debug("Mirroring has stopped.");
    }
  }

  private void repeat(Timeline timeline, Mirror mirror) throws InterruptedException {
    Lull lull = new Lull(timeline, LONGEST_LULL);
    for (boolean last = false; !last; ) {
      last = closing.getCount() == 0;
      long next = System.nanoTime() + options.get(MirrorOptions.INTERVAL).toNanos();
      if (!last && behindSince == 0 && !lull.allowsLook()) {
        awaitClosing(next);
        continue;
      }
      try {
        noteLag(timeline);
        Mirror.Report report = mirror.round();
        List<String> sentences =
            Stream.of(report.refusals(), report.failures(), report.warnings())
                .flatMap(List::stream)
                .toList();
        sentences.stream().filter(sentence -> !logged.contains(sentence)).forEach(LOG::warn);
        logged = sentences;
        failures.addAndGet(report.failures().size());
        refusals = report.refusals();
        pause = FIRST_PAUSE;
        if (!report.misread().isEmpty()) {
          continue;
        }
        if (report.failures().isEmpty()) {
          mirrored = report.commit();
          behindSince = 0;
        }
      } catch (IOException | RuntimeException e) {
        fail(e);
        next = Math.max(next, System.nanoTime() + pause.toNanos());
      }
      awaitClosing(next);
    }
  }

  private void awaitClosing(long untilNanos) throws InterruptedException {
    if (closing.await(untilNanos - System.nanoTime(), TimeUnit.NANOSECONDS)) {
      LOG.debug("Mirroring is about to stop.");
    }
  }

  private void noteLag(Timeline timeline) throws IOException {
    if (behindSince == 0) {
      behindSince =
          mirrored < 0
              ? Host.current().millis()
              : timeline.commits().find(mirrored + 1).map(Commit::time).orElse(0L);
    }
  }

  private void fail(Exception failure) throws InterruptedException {
    if (Thread.interrupted()) {
      throw new InterruptedException();
    }
    failures.incrementAndGet();
    pause = Collections.min(List.of(pause.multipliedBy(2), LONGEST_PAUSE));
    LOG.warn("Mirroring failed, and will be tried again. Ingest is not affected.", failure);
  }
}
