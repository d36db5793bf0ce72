package dev.lockstep.committer.internal.transaction;

import dev.lockstep.committer.ConflictException;
import dev.lockstep.committer.internal.concurrency.ConflictRules;
import dev.lockstep.committer.internal.state.WarehouseState;
import dev.lockstep.committer.internal.timeline.Commit;
import dev.lockstep.committer.internal.timeline.Completion;
import dev.lockstep.committer.internal.timeline.Operation;
import dev.lockstep.committer.internal.timeline.Pins;
import dev.lockstep.table.LockstepException;
import dev.lockstep.table.TableName;
import dev.lockstep.table.internal.scan.Footprint;
import dev.lockstep.table.internal.schema.TableLayout;
import dev.lockstep.table.internal.storage.Storage;
import java.io.IOException;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * What a transaction has read and written, and up to which commit that is known to be untouched.
 */
final class Dependencies {
  /** A commit has ended the transaction. */
  static final class RolledBack extends LockstepException {
    private static final long serialVersionUID = 1L;

    RolledBack(String message) {
      super(message);
    }
  }

  private record Used(TableName name, Footprint footprint) {}

  private final String instant;
  private final SortedMap<Integer, Used> tables = new TreeMap<>();
  private long validThrough;
  private Pins.@Nullable Pin pin;

  Dependencies(String instant, long snapshot) {
    this.instant = instant;
    this.validThrough = snapshot;
  }

  Footprint on(TableLayout table, boolean byRow) {
    Footprint footprint = new Footprint(table);
    if (!byRow) {
      footprint.addWholeTable();
    }
    tables.put(table.id(), new Used(table.name(), footprint));
    return footprint;
  }

  Turns.Sketch sketch() {
    return tables.entrySet().stream()
        .map(table -> new Turns.Sketch(1L << table.getKey(), table.getValue().footprint.sketch()))
        .reduce(Turns.Sketch.NONE, Turns.Sketch::plus);
  }

  /** While a pin on the snapshot holds, later commits can be checked though they have expired. */
  void keptBy(Pins.Pin held) {
    pin = held;
  }

  /** Whether a commit that has yet to be checked may be gone. */
  boolean hasExpiredIn(WarehouseState state) {
    return validThrough + 1 < state.head().horizon() && (pin == null || pin.hasLapsed());
  }

  /**
   * Checks the commits since the last call.
   *
   * @throws ConflictException if one is in the way
   * @throws RolledBack if one has rolled the transaction back
   * @throws LockstepException if one cannot be read, which says nothing of the transaction's fate
   */
  void validateThrough(WarehouseState state) throws IOException {
    if (tables.isEmpty()) {
      validThrough = state.head().number();
    }
    if (hasExpiredIn(state)) {
      TableName table = tables.values().iterator().next().name;
      throw new ConflictException(
          "The transaction's snapshot of %s has expired, and it was rolled back. Run it again."
              .formatted(table),
          table,
          state.head().horizon());
    }
    for (Commit commit : state.commitsAfter(validThrough)) {
      for (Completion landed : commit.instants()) {
        validate(landed, commit.number(), state.storage());
      }
      validThrough = commit.number();
    }
  }

  void validate(Completion landed, long commit, Storage storage) throws IOException {
    if (landed.rollsBack(instant)) {
      throw new RolledBack(
          "Transaction %s was rolled back in commit %d, by an operator or at the end of its lease. Run it again, with a longer transaction.lease if it is slow."
              .formatted(instant, commit));
    }
    for (Operation operation : landed.visibleOperations()) {
      Used used = tables.get(operation.table());
      Optional<String> how =
          used == null
              ? Optional.empty()
              : ConflictRules.againstTransaction(operation, used.footprint, storage);
      if (used != null && how.isPresent()) {
        throw new ConflictException(
            "Commit %d has %s of %s that the transaction depends on, so it was rolled back. Run it again."
                .formatted(commit, how.get(), used.name),
            used.name,
            commit);
      }
    }
  }
}
