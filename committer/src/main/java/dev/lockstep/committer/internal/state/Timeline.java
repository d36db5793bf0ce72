package dev.lockstep.committer.internal.state;

import dev.lockstep.committer.internal.timeline.Commit;
import dev.lockstep.committer.internal.timeline.CommitLog;
import dev.lockstep.committer.internal.timeline.WarehouseMarker;
import dev.lockstep.table.LockstepException;
import dev.lockstep.table.internal.storage.Storage;
import java.io.Closeable;
import java.io.IOException;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Follows a warehouse's commits, and finds its state at any of them. Thread-safe. */
public final class Timeline implements Closeable {
  private static final Logger LOG = LoggerFactory.getLogger(Timeline.class);

  private final Storage storage;
  private final WarehouseMarker marker;
  private final CommitLog commits;
  private final Folds folds;
  private @Nullable WarehouseState known;

  private Timeline(Storage storage, WarehouseMarker marker) {
    this.storage = storage;
    this.marker = marker;
    this.commits = new CommitLog(storage);
    this.folds = new Folds(storage);
  }

  /** Opens a warehouse that exists. The timeline owns the storage from here on. */
  public static Timeline open(Storage storage) throws IOException {
    return new Timeline(storage, WarehouseMarker.read(storage));
  }

  /** Opens a warehouse for writing, and makes it if it is not there. */
  public static Timeline create(Storage storage) throws IOException {
    return new Timeline(storage, WarehouseMarker.create(storage));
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

  /** The state at the last commit that was made before this call, or at a later one. */
  public synchronized WarehouseState latest() throws IOException {
    known = known == null ? load() : catchUp(known);
    return known;
  }

  /** The state at a commit, which may be 0. */
  public WarehouseState at(long commit) throws IOException {
    WarehouseState latest = latest();
    if (commit < 0 || commit > latest.head().number()) {
      throw new LockstepException(
          "The warehouse %s has no commit %d. Choose one up to %d."
              .formatted(storage.location(), commit, latest.head().number()));
    }
    WarehouseState state = commit == latest.head().number() ? latest : foldAtOrBefore(commit);
    while (state.head().number() < commit) {
      state = apply(state, commits.read(state.head().number() + 1));
    }
    return state;
  }

  /** The number of the last commit at or before a time; 0 if there is none. */
  public long commitAsOf(long time) throws IOException {
    long low = 0;
    long high = latest().head().number();
    while (low < high) {
      long middle = (low + high + 1) >>> 1;
      if (commits.read(middle).time() <= time) {
        low = middle;
      } else {
        high = middle - 1;
      }
    }
    return low;
  }

  /** Takes note of a commit that this process made, and folds it if it is due. Never fails. */
  public void published(WarehouseState state) {
    WarehouseState kept = state;
    if (state.head().number() % Folds.INTERVAL == 0) {
      try {
        kept = folds.write(state);
      } catch (IOException | LockstepException e) {
        LOG.warn("Commit {} stands, but could not be folded.", state.head().number(), e);
      }
    }
    advanceTo(kept);
  }

  @Override
  public void close() throws IOException {
    storage.close();
  }

  private synchronized void advanceTo(WarehouseState state) {
    if (known == null || known.head().number() <= state.head().number()) {
      known = state;
    }
  }

  private WarehouseState load() throws IOException {
    WarehouseState state = catchUp(foldAtOrBefore(folds.hint()));
    // Writing into a gap would fork the timeline, and reading up to it would hide commits.
    long next = state.head().number() + 1;
    return commits.find(next + 1).isPresent() ? catchUp(apply(state, commits.read(next))) : state;
  }

  private WarehouseState catchUp(WarehouseState from) throws IOException {
    WarehouseState state = from;
    while (true) {
      Optional<Commit> next = commits.find(state.head().number() + 1);
      if (next.isEmpty()) {
        return state;
      }
      state = apply(state, next.get());
      // Moving on to the folds of others frees the steps since ours, and skips a long backlog.
      long behind = state.head().number() - state.foldedAt();
      if (behind >= 2 * Folds.INTERVAL && behind % Folds.INTERVAL == 0) {
        long hint = folds.hint();
        state = hint > state.foldedAt() ? newer(foldAtOrBefore(hint), state) : state;
      }
    }
  }

  private static WarehouseState newer(WarehouseState fold, WarehouseState state) {
    return fold.foldedAt() > state.foldedAt() ? fold : state;
  }

  private WarehouseState apply(WarehouseState state, Commit next) {
    return state.after(commits.requireChild(next, state.head().number(), state.head().id()));
  }

  private WarehouseState foldAtOrBefore(long commit) throws IOException {
    return folds.atOrBefore(commit).orElseGet(() -> WarehouseState.empty(storage, marker));
  }
}
