package dev.lockstep.compaction.internal.clean;

import static java.util.stream.Collectors.groupingBy;

import dev.lockstep.committer.internal.publish.Attempts;
import dev.lockstep.committer.internal.publish.Expiry;
import dev.lockstep.committer.internal.publish.Publisher;
import dev.lockstep.committer.internal.publish.Rollbacks;
import dev.lockstep.committer.internal.publish.Settings;
import dev.lockstep.committer.internal.read.InStep;
import dev.lockstep.committer.internal.state.InstantStatus;
import dev.lockstep.committer.internal.state.Retention;
import dev.lockstep.committer.internal.state.Timeline;
import dev.lockstep.committer.internal.state.WarehouseState;
import dev.lockstep.committer.internal.timeline.Action;
import dev.lockstep.committer.internal.timeline.Ballast;
import dev.lockstep.committer.internal.timeline.IngestFileName;
import dev.lockstep.committer.internal.timeline.InstantLog;
import dev.lockstep.committer.internal.timeline.OpenInstant;
import dev.lockstep.committer.internal.timeline.Pins;
import dev.lockstep.table.LockstepException;
import dev.lockstep.table.internal.config.Count;
import dev.lockstep.table.internal.config.Options;
import dev.lockstep.table.internal.storage.DamagedFileException;
import dev.lockstep.table.internal.storage.Host;
import dev.lockstep.table.internal.storage.Storage;
import dev.lockstep.table.internal.storage.StorageException;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.flink.util.function.SupplierWithException;

/**
 * Deletes what nobody can need. A round goes in this order, which is what makes it safe:
 *
 * <ol>
 *   <li>End the instants that are decided or have lapsed, and commit the horizon. That commit also
 *       keeps the dropped tables that outlive the horizon.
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

  /** No write takes this long, so an older temporary file was left by a process that died. */
  private static final Duration LONGEST_WRITE = Duration.ofHours(1);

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

  /** A round that somebody has asked for, which also works on a full disk. */
  public Report expireOnDemand(boolean dryRun) throws IOException {
    return dryRun ? expire(true) : Ballast.withRoom(timeline.storage(), () -> expire(false));
  }

  public Report expire(boolean dryRun) throws IOException {
    return expire(dryRun, /* measures= */ true);
  }

  /** A round whose report nobody reads, and which so need not look each file up. */
  public void expireInBackground() throws IOException {
    expire(/* dryRun= */ false, /* measures= */ false);
  }

  private Report expire(boolean dryRun, boolean measures) throws IOException {
    if (!dryRun) {
      timeline.prepareToWrite();
      new Settings(publisher).lengthenRetention(options);
    }
    List<OpenInstant> ended = dryRun ? doomedInstants() : new Rollbacks(publisher).settle();
    WarehouseState state = timeline.latest();
    state.requireWritable();
    Retention retention = timeline.retention(state).lengthenedBy(options);
    long wanted = Math.max(state.head().horizon(), wantedHorizon(state, retention));
    Expiry expiry = new Expiry(publisher);
    WarehouseState after =
        dryRun ? expiry.rehearse(state, wanted, retention) : expiry.expireBefore(wanted, retention);
    long horizon = after.head().horizon();
    long kept = oldestPinned(horizon, !dryRun);
    Deletions deleted = new Deletions(timeline.storage(), dryRun, measures);
    Optional<Set<String>> dead =
        unlessOvertaken(
            Math.min(kept, state.foldedAt()),
            () -> new DeadFiles(timeline, kept, state, after).since(sweptThrough));
    if (dead.isPresent()) {
      sweep(dead.get(), dryRun ? state : after, kept, deleted);
      if (!dryRun) {
        sweptThrough = Math.max(sweptThrough, kept);
        timeline.trim(kept);
        timeline.rebuildFolds(/* all= */ false);
        Ballast.refill(timeline.storage());
      }
    }
    return new Report(horizon, kept, ended.stream().map(OpenInstant::id).toList(), deleted);
  }

  /** Deletes files that no commit ever had, or will have. It lists every table's folder. */
  public Deletions removeOrphans(boolean dryRun) throws IOException {
    return remove(strays().orphans(), LONGEST_WRITE, dryRun);
  }

  /** The files of jobs that have not committed them and may yet, and recent temporary files. */
  public List<Storage.Entry> uncommitted() throws IOException {
    Orphans.Found found = strays();
    return Stream.concat(found.unproven().stream(), Orphans.temporary(timeline).stream())
        .sorted(Comparator.comparing(Storage.Entry::path))
        .toList();
  }

  /**
   * Like {@link #removeOrphans}, but first abandons the tasks whose uncommitted files are all older
   * than an age. That is safe at any age: a task that still runs writes its files again.
   */
  public Deletions removeUncommitted(Duration age, boolean dryRun) throws IOException {
    Orphans.Found found = strays();
    Map<String, List<Storage.Entry>> idle =
        new HashMap<>(
            found.unproven().stream()
                .collect(
                    groupingBy(file -> IngestFileName.of(file.path()).orElseThrow().attempt())));
    idle.values().removeIf(files -> !files.stream().allMatch(file -> isOlder(file, age)));
    if (dryRun) {
      return remove(
          Stream.concat(found.orphans().stream(), idle.values().stream().flatMap(List::stream))
              .toList(),
          age,
          true);
    }
    Ballast.withRoom(timeline.storage(), () -> Attempts.abandon(publisher, idle.keySet()));
    return remove(strays().orphans(), age, false);
  }

  private Deletions remove(List<Storage.Entry> orphans, Duration temporaryAge, boolean dryRun)
      throws IOException {
    Deletions deleted = new Deletions(timeline.storage(), dryRun, /* measures= */ true);
    deleted.deleteListed(orphans);
    deleted.deleteListed(
        Orphans.temporary(timeline).stream().filter(file -> isOlder(file, temporaryAge)).toList());
    return deleted;
  }

  private Orphans.Found strays() throws IOException {
    WarehouseState proof = timeline.latest();
    proof.requireWritable();
    Orphans.Found found =
        unlessOvertaken(proof.foldedAt(), () -> Orphans.find(timeline, proof))
            .orElse(Orphans.Found.NONE);
    if (found.equals(Orphans.Found.NONE)) {
      return found;
    }
    // The timeline has forgotten a file that was spared.
    WarehouseState latest = timeline.latest();
    return found.without(
        dependents.release(latest, oldestPinned(latest.head().horizon(), false), true));
  }

  private void sweep(Set<String> dead, WarehouseState state, long kept, Deletions deleted)
      throws IOException {
    Storage storage = timeline.storage();
    Set<String> needed;
    try {
      needed = dependents.release(state, kept, deleted.isDryRun());
    } catch (StorageException full) {
      // Letting go takes writes, so what the dependents can do without goes first.
      SparedFiles.sweep(storage, dead, dependents.release(state, kept, true), deleted);
      needed = dependents.release(state, kept, deleted.isDryRun());
    }
    SparedFiles.sweep(storage, dead, needed, deleted);
  }

  private static boolean isOlder(Storage.Entry file, Duration age) {
    return age.isZero() || file.modified() <= Host.current().millis() - age.toMillis();
  }

  /**
   * Nothing if another cleaner has trimmed what the search reads, and so has done the work.
   *
   * @param oldest the lowest commit that the search counts on
   */
  private <T> Optional<T> unlessOvertaken(long oldest, SupplierWithException<T, IOException> search)
      throws IOException {
    long floor = timeline.floor();
    try {
      T found = search.get();
      return timeline.floor() == floor && oldest >= floor ? Optional.of(found) : Optional.empty();
    } catch (LockstepException e) {
      if (timeline.floor() == floor && oldest >= floor) {
        throw e;
      }
      return Optional.empty();
    }
  }

  /**
   * Keeps the commit that was current at the start of the retention time, the last few, and the
   * last in which every table was in step.
   */
  private long wantedHorizon(WarehouseState state, Retention retention) throws IOException {
    try {
      long byTime = timeline.commitAsOf(Host.current().millis() - retention.time().toMillis());
      long byCount = state.head().number() + 1;
      // Our own commits do not count, or an idle warehouse would fill up with them.
      for (int left = retention.minCommits();
          left > 0 && byCount > Math.max(1, state.head().horizon()); ) {
        left -= isOurs(--byCount) ? 0 : 1;
      }
      long wanted =
          Math.min(Math.min(byTime, byCount), InStep.all(timeline, state).head().number());
      return wanted > 1 ? wanted : 0;
    } catch (LockstepException e) {
      if (timeline.latest().head().horizon() == state.head().horizon()) {
        throw e;
      }
      return 0;
    }
  }

  private boolean isOurs(long commit) throws IOException {
    try {
      return timeline.commits().read(commit).instants().get(0).action() == Action.CLEAN;
    } catch (DamagedFileException e) {
      return false;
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
      InstantStatus status = InstantStatus.of(instant, state);
      if (status.isUndecided() ? instant.hasLapsed() : !status.mayHaveCompleted()) {
        doomed.add(instant);
      }
    }
    return doomed;
  }
}
