package dev.lockstep.committer.internal.state;

import dev.lockstep.committer.internal.timeline.CommitLog;
import dev.lockstep.committer.internal.timeline.Floor;
import dev.lockstep.committer.internal.timeline.WarehouseMarker;
import dev.lockstep.committer.internal.timeline.WarehouseMetadata;
import dev.lockstep.table.LockstepException;
import dev.lockstep.table.internal.storage.Host;
import dev.lockstep.table.internal.storage.Storage;
import java.io.Closeable;
import java.io.IOException;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Follows a warehouse's commits, and finds its state at any of them. Thread-safe. */
public final class Timeline implements Closeable {
  private static final Logger LOG = LoggerFactory.getLogger(Timeline.class);
  private static final Comparator<WarehouseState> FURTHER =
      Comparator.<WarehouseState>comparingLong(state -> state.head().number())
          .thenComparingLong(WarehouseState::foldedAt);

  private final Storage storage;

  private final CommitLog commits;
  private final Folds folds;
  private final Floor floor;
  private final CommitFollower follower;
  private final int interval;
  private volatile WarehouseMarker marker;
  private volatile boolean writable;

  /** The furthest state seen. It may rest on commits that were created a second time. */
  private final AtomicReference<@Nullable WarehouseState> seen = new AtomicReference<>();

  private final AtomicLong refreshesBegun = new AtomicLong();
  private long lastRefresh;
  private @Nullable WarehouseState refreshed;

  private Timeline(Storage real, WarehouseMarker marker) {
    this.storage = new Packs(real);
    this.marker = marker;
    this.interval = marker.foldInterval();
    this.commits = new CommitLog(storage);
    this.floor = new Floor(storage);
    this.folds = new Folds(commits, floor, marker);
    this.follower = new CommitFollower(commits, folds, interval);
  }

  /**
   * Opens a warehouse that exists, and writes nothing. The timeline owns the storage from here on.
   */
  public static Timeline open(Storage storage) throws IOException {
    return new Timeline(storage, WarehouseMarker.read(storage));
  }

  /** Like {@link #open}, but makes the warehouse if it is not there. */
  public static Timeline openOrCreate(Storage storage) throws IOException {
    return new Timeline(storage, WarehouseMarker.create(storage, WarehouseMarker.fresh()));
  }

  /** Opens a warehouse for writing, and makes it if it is not there. */
  public static Timeline create(Storage storage) throws IOException {
    Timeline timeline = openOrCreate(storage);
    timeline.prepareToWrite();
    return timeline;
  }

  /**
   * Comes before anything but a pin is written. The first call proves the storage, and upgrades a
   * warehouse of format 1.
   */
  public void prepareToWrite() throws IOException {
    if (writable) {
      return;
    }
    if (marker.settings() == null) {
      marker = WarehouseMarker.read(storage);
    }
    if (marker.settings() == null) {
      marker = marker.upgrade(storage, metadata(lastSound()).settings());
    }
    marker.proveWritable(storage);
    writable = true;
  }

  /** What holds for the warehouse at a state. */
  public WarehouseMetadata metadata(WarehouseState state) throws IOException {
    Optional<WarehouseMetadata> recorded = state.metadata();
    if (recorded.isPresent()) {
      return recorded.get();
    }
    Map<String, String> settings = marker.settings();
    if (settings == null) {
      long now = Host.current().millis();
      long oldest =
          state.head().number() == 0
              ? now
              : commits.timeNear(Math.max(1, state.head().horizon()), state.head().number());
      settings = Retention.inherited(Duration.ofMillis(now - oldest));
    }
    return WarehouseMetadata.initial(settings);
  }

  public Retention retention(WarehouseState state) throws IOException {
    return Retention.of(metadata(state).settings());
  }

  public Storage storage() {
    return storage;
  }

  public WarehouseMarker marker() {
    return marker;
  }

  public CommitLog commits() {
    return commits;
  }

  /**
   * The state at the last commit that was made before this call, or at a later one. Threads that
   * wait together share one look at storage.
   */
  public WarehouseState latest() throws IOException {
    long begunBefore = refreshesBegun.get();
    synchronized (this) {
      if (refreshed == null || lastRefresh <= begunBefore) {
        long ours = refreshesBegun.incrementAndGet();
        refreshed = remember(refresh());
        lastRefresh = ours;
      }
      return refreshed;
    }
  }

  /** Like {@link #latest}, but stops short of damage that hides the latest commit. */
  public WarehouseState lastSound() throws IOException {
    return latestReaching(sound -> true);
  }

  /** Like {@link #latest}, but without the look at the floor, which is left to the caller. */
  public WarehouseState probe() throws IOException {
    WarehouseState from = seen.get();
    try {
      return from == null ? latest() : remember(catchUp(from));
    } catch (LockstepException e) {
      return latest();
    }
  }

  public long floor() throws IOException {
    return floor.read();
  }

  /** The notices that lay beside the floor's when that was last read. */
  public List<String> recentNotices() {
    return floor.lastListed();
  }

  /**
   * The state at a commit from the floor on, expired or not. It holds unless the floor has risen.
   */
  public WarehouseState replayed(long commit) throws IOException {
    return outlivingItsFold(newestFold(commit).replayedThrough(commit));
  }

  /** The state at a commit that has been made and not yet trimmed, expired or not. */
  public WarehouseState kept(long commit) throws IOException {
    while (true) {
      long lowest = floor.read();
      if (commit < lowest) {
        lastSound().requireRetained(commit);
      }
      try {
        WarehouseState state = replayed(commit);
        if (floor.read() == lowest) {
          return state;
        }
      } catch (LockstepException e) {
        if (floor.read() == lowest) {
          throw e;
        }
      }
    }
  }

  /** The horizon check: whether a commit's file may have been deleted, and its number reused. */
  public boolean isBelowFloor(long commit) throws IOException {
    return commit < floor.read();
  }

  /** Whether anything that a state was built from may have been deleted. */
  public boolean isOutdated(WarehouseState state) throws IOException {
    return isBelowFloor(state.foldedAt());
  }

  /** The state at a commit, which may be 0. */
  public WarehouseState at(long commit) throws IOException {
    WarehouseState latest = latestReaching(sound -> commit <= sound.number());
    if (commit < 0 || commit > latest.head().number()) {
      throw new LockstepException(
          "The warehouse %s has no commit %d. Choose one up to %d."
              .formatted(storage.location(), commit, latest.head().number()));
    }
    latest.requireRetained(commit);
    if (commit == latest.head().number()) {
      return latest;
    }
    try {
      if (commit > 0 && commits.read(commit).wasDiscarded()) {
        throw new LockstepException(
            "Commit %d was discarded when the warehouse was repaired. Choose another; a stream must start again without state."
                .formatted(commit));
      }
      return kept(commit);
    } finally {
      // If it expired meanwhile, that is the reason for any failure, and no success counts.
      lastSound().requireRetained(commit);
    }
  }

  /** The number of the last commit at or before a time. It is below the horizon if none is left. */
  public long commitAsOf(long time) throws IOException {
    WarehouseState latest = latestReaching(sound -> time < sound.time());
    long low = Math.max(0, latest.head().horizon() - 1);
    long high = latest.head().number();
    while (low < high) {
      long middle = (low + high + 1) >>> 1;
      if (commits.timeNear(middle, latest.head().number()) <= time) {
        low = middle;
      } else {
        high = middle - 1;
      }
    }
    return low;
  }

  /** Takes note of a commit that this process made, and folds it if it is due. Never fails. */
  public void published(WarehouseState state) {
    remember(state);
    if (state.head().number() % interval == 0) {
      try {
        remember(fold(state));
      } catch (IOException | LockstepException e) {
        LOG.warn("Commit {} stands, and is left for the next fold.", state.head().number(), e);
      }
    }
  }

  /**
   * Deletes commits and folds that no state from a committed horizon on is built from. A follower
   * moves on to newer folds late, so two more stay.
   */
  public void trim(long horizon) throws IOException {
    long lowest = floor.read();
    Optional<WarehouseState> oldest = folds.newest(lowest, horizon - 2L * interval);
    if (oldest.isPresent()) {
      long number = oldest.get().head().number();
      try {
        if (number > lowest) {
          // Afterwards nothing is left to rebuild this fold from.
          folds.repair(number);
        }
        floor.raiseTo(number);
        commits.deleteBefore(number);
        folds.deleteBefore(oldest.get());
      } catch (LockstepException e) {
        if (!isOutdated(oldest.get())) {
          throw e;
        }
      }
    }
  }

  /** A sentence for each damaged fold that reading has met, and made up for. */
  public List<String> foldDamage() {
    return List.copyOf(folds.damage().values());
  }

  /**
   * Stores those folds anew, or with {@code all} looks into each fold. Returns how many it
   * repaired.
   */
  public int rebuildFolds(boolean all) throws IOException {
    SortedSet<Long> numbers = new TreeSet<>(folds.damage().keySet());
    if (all) {
      long last = lastSound().head().number();
      for (long number = floor.read() + interval; number <= last; number += interval) {
        numbers.add(number);
      }
    }
    int repaired = 0;
    for (long number : numbers) {
      repaired += folds.repair(number) ? 1 : 0;
    }
    return repaired;
  }

  /** For a repair, which gives up the commits after one. */
  public void deleteFoldsAfter(long commit) throws IOException {
    folds.deleteAfter(commit);
  }

  @Override
  public void close() throws IOException {
    storage.close();
  }

  private WarehouseState refresh() throws IOException {
    for (WarehouseState known = seen.get(); ; known = null) {
      WarehouseState from = known != null ? known : newestFold(folds.hint());
      try {
        WarehouseState state = catchUp(from);
        if (!isOutdated(state)) {
          return state;
        }
      } catch (LockstepException e) {
        if (!isOutdated(from)) {
          throw e;
        }
      }
      follower.distrust();
    }
  }

  /** The latest state or, if damage hides it, the last sound one where that is far enough. */
  private WarehouseState latestReaching(Predicate<WarehouseState.Head> farEnough)
      throws IOException {
    try {
      return latest();
    } catch (BrokenTimelineException e) {
      if (!farEnough.test(e.sound().head())) {
        throw e;
      }
      return e.sound();
    }
  }

  private WarehouseState remember(WarehouseState state) {
    WarehouseState before =
        seen.getAndAccumulate(
            state, (old, fresh) -> old == null || FURTHER.compare(old, state) < 0 ? state : old);
    Lull.saw(before, state);
    return state;
  }

  private WarehouseState catchUp(WarehouseState from) throws IOException {
    return outlivingItsFold(follower.catchUp(from));
  }

  /**
   * While folds fail to be written, a state falls so far behind its own that {@link #trim} may
   * delete that one although the state's commit is kept. Such a state reads all that it needs at
   * once.
   */
  private WarehouseState outlivingItsFold(WarehouseState state) throws IOException {
    if (state.head().number() - state.foldedAt() >= 2L * interval) {
      for (TableEntry table : state.tables()) {
        try {
          table.loadWhole();
        } catch (LockstepException e) {
          LOG.debug("Table {} is left to fail whoever uses it.", table.name(), e);
        }
      }
    }
    return state;
  }

  /** Also writes the folds that others have failed to. */
  private WarehouseState fold(WarehouseState state) throws IOException {
    long commit = state.head().number();
    if (state.foldedAt() == commit - interval) {
      return folds.write(state);
    }
    WarehouseState fold = newestFold(commit);
    while (fold.head().number() < commit) {
      fold = folds.write(fold.replayedThrough(fold.head().number() + interval));
    }
    return fold;
  }

  /** The newest fold up to a commit, or the oldest that is left. */
  private WarehouseState newestFold(long commit) throws IOException {
    while (true) {
      long lowest = floor.read();
      Optional<WarehouseState> fold = folds.newest(lowest, Math.max(lowest, commit));
      if (fold.isPresent()) {
        return fold.get();
      }
      if (lowest == 0) {
        return folds.empty();
      }
      if (!isBelowFloor(lowest)) {
        return folds.read(lowest);
      }
    }
  }
}
