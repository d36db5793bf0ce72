package dev.lockstep.compaction.internal;

import dev.lockstep.committer.internal.publish.Publisher;
import dev.lockstep.committer.internal.read.StateSnapshot;
import dev.lockstep.committer.internal.state.Timeline;
import dev.lockstep.compaction.internal.merge.Compactor;
import dev.lockstep.compaction.internal.merge.IoBudget;
import dev.lockstep.compaction.internal.merge.Masker;
import dev.lockstep.compaction.internal.plan.Decision;
import dev.lockstep.compaction.internal.plan.IngestWatch;
import dev.lockstep.compaction.internal.plan.Job;
import dev.lockstep.compaction.internal.plan.MaintenanceOptions;
import dev.lockstep.compaction.internal.plan.Scheduler;
import dev.lockstep.compaction.internal.plan.Share;
import dev.lockstep.table.LockstepException;
import dev.lockstep.table.TableName;
import dev.lockstep.table.internal.config.Count;
import dev.lockstep.table.internal.config.Options;
import dev.lockstep.table.internal.storage.Host;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;

/** Compaction on demand: works off what is due on the caller's thread, and then ends. */
public final class CatchUp {
  private static final Duration PAUSE = Duration.ofMillis(250);

  private final Timeline timeline;
  private final Options options;
  private final Share share;
  private final Scheduler scheduler;
  private final boolean full;

  /**
   * Looks at the named tables, or with none named at all.
   *
   * @param full whether each bucket is to become one run
   */
  public CatchUp(Timeline timeline, Options options, List<TableName> tables, boolean full)
      throws IOException {
    StateSnapshot snapshot = new StateSnapshot(timeline.latest());
    Set<Integer> ids = new HashSet<>();
    for (TableName name : tables) {
      ids.add(snapshot.table(name).layout().id());
    }
    this.timeline = timeline;
    this.options = options;
    this.full = full;
    share = new Share(id -> ids.isEmpty() || ids.contains(id), 0, 1);
    scheduler = new Scheduler(options, share, new IngestWatch(null));
  }

  /** What it would do first, and why. */
  public List<Decision> decide() throws IOException {
    return full ? scheduler.decideFully(timeline.latest()) : scheduler.decide(timeline.latest());
  }

  /** Merges and masks, telling of each step, and returns a sentence that sums them up. */
  public String run(Publisher publisher, Consumer<String> progress) throws IOException {
    IoBudget budget = new IoBudget(options.get(MaintenanceOptions.IO_BUDGET));
    int merges = merge(new Compactor(publisher, options, budget), progress);
    int masked = new Masker(share, budget).round(timeline::latest);
    return "Made " + Count.of(merges, "merge") + ", and masked " + Count.of(masked, "bucket") + ".";
  }

  /** A bucket is done once its runs from before the start are, so ingest cannot keep this going. */
  private int merge(Compactor compactor, Consumer<String> progress) throws IOException {
    long start = timeline.latest().head().number();
    int merges = 0;
    Duration waited = Duration.ZERO;
    while (true) {
      List<Decision> left =
          decide().stream()
              .filter(
                  decision ->
                      decision.job().inputs().stream().anyMatch(placed -> placed.commit() <= start)
                          || decision.job().targets().size() > 1)
              .toList();
      if (left.isEmpty() || !left.get(0).isDue()) {
        Optional<Decision> split =
            left.stream().filter(decision -> splitsRunsFrom(start, decision.job())).findFirst();
        if (split.isPresent()) {
          // Whoever has claimed its runs splits them too, or loses the claim with its lease.
          waited = waited.plus(pauseFor(split.get(), waited));
          continue;
        }
        left.forEach(
            decision ->
                progress.accept(
                    "Left for later: %s: %s.".formatted(decision.job(), decision.reason())));
        return merges;
      }
      Job job = left.get(0).job();
      progress.accept(
          String.format(
              Locale.ROOT,
              "Merging %s (%,d bytes); %s to go.",
              job,
              job.bytes(),
              Count.of(left.stream().filter(Decision::isDue).count(), "bucket")));
      List<Decision> batch = scheduler.nextBatch(left);
      if (compactor.run(batch).isPresent()) {
        merges += batch.size();
        waited = Duration.ZERO;
      } else {
        progress.accept("Discarded: another commit got to its runs first.");
        batch.forEach(decision -> scheduler.backOff(decision.job()));
      }
    }
  }

  private static boolean splitsRunsFrom(long commit, Job job) {
    return job.targets().size() > 1
        && job.inputs().stream().anyMatch(placed -> placed.commit() <= commit);
  }

  private Duration pauseFor(Decision split, Duration waited) throws IOException {
    if (waited.compareTo(options.get(MaintenanceOptions.LEASE)) > 0) {
      throw new LockstepException(
          "The bucket count has grown, but %s could not be split yet: %s. Run 'lockstep compact' again later."
              .formatted(split.job(), split.reason()));
    }
    try {
      Host.current().sleep(PAUSE.toNanos());
      return PAUSE;
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new InterruptedIOException("Interrupted while waiting to split a bucket");
    }
  }
}
