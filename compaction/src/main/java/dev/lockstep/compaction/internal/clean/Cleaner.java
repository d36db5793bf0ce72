package dev.lockstep.compaction.internal.clean;

import dev.lockstep.committer.internal.publish.Expiry;
import dev.lockstep.committer.internal.publish.Fate;
import dev.lockstep.committer.internal.publish.Publisher;
import dev.lockstep.committer.internal.publish.Rollbacks;
import dev.lockstep.committer.internal.state.Timeline;
import dev.lockstep.committer.internal.state.WarehouseState;
import dev.lockstep.committer.internal.timeline.Action;
import dev.lockstep.committer.internal.timeline.InstantLog;
import dev.lockstep.committer.internal.timeline.OpenInstant;
import dev.lockstep.committer.internal.timeline.Pins;
import dev.lockstep.compaction.internal.MaintenanceOptions;
import dev.lockstep.table.LockstepException;
import dev.lockstep.table.internal.config.Count;
import dev.lockstep.table.internal.config.Options;
import dev.lockstep.table.internal.storage.Host;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import org.apache.flink.util.function.FunctionWithException;

/**
 * Deletes what nobody can need. A round goes in this order, which is what makes it safe:
 *
 * <ol>
 *   <li>End the instants that are decided or have lapsed, and commit the horizon.
 *   <li>List the pins. The oldest commit to keep is the horizon, or an older pinned one.
 *   <li>Delete the data files that no state from that commit on has. Tags are part of the state,
 *       and those that a {@link Dependents dependent} still needs are spared.
 *   <li>Trim the timeline. That comes last, so a round that breaks off is made up for by the next.
 * </ol>
 */
public final class Cleaner {
  /**
   * What a round did, or would do.
   *
   * @param horizon the oldest commit that may be read
   * @param kept the oldest commit whose files stay
   */
  public record Report(long horizon, long kept, List<String> rolledBack, Deletions deleted) {
    /** A sentence for whoever asked for the round. */
    public String summary(Deletions orphans, boolean dryRun) {
      return String.format(
          Locale.ROOT,
          "%s %s and %s, of %,d bytes. The oldest commit left %s %d%s.",
          dryRun ? "Would delete" : "Deleted",
          Count.of(deleted.paths().size(), "expired file"),
          Count.of(orphans.paths().size(), "orphan"),
          deleted.bytes() + orphans.bytes(),
          dryRun ? "would be" : "is",
          Math.max(1, horizon),
          kept < horizon ? ", and a reader's pin keeps the files from commit " + kept + " on" : "");
    }
  }

  private final Publisher publisher;
  private final Timeline timeline;
  private final Options options;
  private final Dependents dependents;

  /** The files that were dead by this commit are known to be gone. */
  private long sweptThrough;

  public Cleaner(Publisher publisher, Options options, Dependents dependents) {
    this.dependents = dependents;
    this.publisher = publisher;
    this.timeline = publisher.timeline();
    this.options = options;
  }

  public Report expire(boolean dryRun) throws IOException {
    List<OpenInstant> ended = dryRun ? doomedInstants() : new Rollbacks(publisher).settle();
    WarehouseState state = timeline.latest();
    long horizon = Math.max(state.head().horizon(), wantedHorizon(state));
    if (!dryRun && horizon > state.head().horizon()) {
      state = new Expiry(publisher).expireBefore(horizon);
      horizon = state.head().horizon();
    }
    long kept = oldestPinned(horizon, !dryRun);
    Deletions deleted = new Deletions(timeline.storage(), dryRun);
    Optional<Set<String>> dead =
        unlessOvertaken(state, latest -> DeadFiles.between(timeline, sweptThrough, kept, latest));
    if (dead.isPresent()) {
      SparedFiles.sweep(
          timeline.storage(), dead.get(), dependents.release(state, kept, dryRun), deleted);
      if (!dryRun) {
        sweptThrough = Math.max(sweptThrough, kept);
        timeline.trim(kept);
      }
    }
    return new Report(horizon, kept, ended.stream().map(OpenInstant::id).toList(), deleted);
  }

  /** Deletes files that no commit ever had, or will have. It lists every table's folder. */
  public Deletions removeOrphans(boolean dryRun) throws IOException {
    Deletions deleted = new Deletions(timeline.storage(), dryRun);
    Set<String> orphans =
        new HashSet<>(
            unlessOvertaken(timeline.latest(), state -> Orphans.find(timeline, state))
                .orElse(Set.of()));
    if (!orphans.isEmpty()) {
      // The timeline has forgotten a file that was spared.
      orphans.removeAll(
          dependents.release(
              timeline.latest(), oldestPinned(timeline.latest().head().horizon(), false), true));
    }
    deleted.deleteAll(orphans);
    return deleted;
  }

  /**
   * Nothing if another cleaner has trimmed what the search was reading, and so has done the work.
   */
  private Optional<Set<String>> unlessOvertaken(
      WarehouseState state, FunctionWithException<WarehouseState, Set<String>, IOException> search)
      throws IOException {
    long floor = timeline.floor();
    try {
      Set<String> found = search.apply(state);
      return timeline.floor() == floor && state.foldedAt() >= floor
          ? Optional.of(found)
          : Optional.empty();
    } catch (LockstepException e) {
      if (timeline.floor() == floor && state.foldedAt() >= floor) {
        throw e;
      }
      return Optional.empty();
    }
  }

  /** Keeps the commit that was current at the start of the retention time, and the last few. */
  private long wantedHorizon(WarehouseState state) throws IOException {
    try {
      long byTime =
          timeline.commitAsOf(
              Host.current().millis() - options.get(MaintenanceOptions.RETENTION_TIME).toMillis());
      long byCount = state.head().number() + 1;
      // Our own commits do not count, or an idle warehouse would fill up with them.
      for (int left = options.get(MaintenanceOptions.RETENTION_COMMITS);
          left > 0 && byCount > Math.max(1, state.head().horizon()); ) {
        left -=
            timeline.commits().read(--byCount).instants().get(0).action() == Action.CLEAN ? 0 : 1;
      }
      long wanted = Math.min(byTime, byCount);
      return wanted > 1 ? wanted : 0;
    } catch (LockstepException e) {
      if (timeline.latest().head().horizon() == state.head().horizon()) {
        throw e;
      }
      return 0;
    }
  }

  private long oldestPinned(long horizon, boolean removesLapsed) throws IOException {
    Pins pins = new Pins(timeline.storage());
    long oldest = horizon;
    for (Pins.Pin pin : pins.list()) {
      if (!pin.hasLapsed()) {
        oldest = Math.min(oldest, pin.commit());
      } else if (removesLapsed) {
        pins.remove(pin);
      }
    }
    return oldest;
  }

  private List<OpenInstant> doomedInstants() throws IOException {
    List<OpenInstant> open = new InstantLog(timeline.storage()).list();
    WarehouseState state = timeline.latest();
    List<OpenInstant> doomed = new ArrayList<>();
    for (OpenInstant instant : open) {
      Fate fate = Fate.of(instant, state);
      if (fate.isUndecided() ? instant.hasLapsed() : !fate.mayHaveCompleted()) {
        doomed.add(instant);
      }
    }
    return doomed;
  }
}
