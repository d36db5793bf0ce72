package dev.lockstep.committer.internal.concurrency;

import static java.util.stream.Collectors.toSet;

import dev.lockstep.committer.internal.state.PlacedRun;
import dev.lockstep.committer.internal.state.TableState;
import dev.lockstep.committer.internal.state.WarehouseState;
import dev.lockstep.committer.internal.timeline.Operation;
import dev.lockstep.committer.internal.timeline.RunId;
import dev.lockstep.table.internal.run.Run;
import dev.lockstep.table.internal.scan.Footprint;
import dev.lockstep.table.internal.schema.SchemaEvolution;
import dev.lockstep.table.internal.storage.Storage;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * What happens to an instant when another has landed since it began. This is the whole table:
 *
 * <pre>
 * landed meanwhile:  rows          truncate, release, restore   schema change
 * ingest             both stand    ours is later                stands if the schemas merge
 * transaction        if they meet  conflict                     conflict
 * compaction         both stand    discarded if its runs went   both stand
 * restore            ours is later ours is later                ours is later
 * </pre>
 *
 * <p>A compaction that has landed upsets only another of the same runs. Changes under a hold count
 * only at its release. Where both stand, a key's winner has the highest ordering field, and then
 * the later commit. So ingest compares no rows, and only {@link SchemaEvolution} or a dropped table
 * can stop it.
 */
public final class ConflictRules {
  private ConflictRules() {}

  /**
   * How an operation that has landed on a table upsets a transaction, if it does.
   *
   * @param ours what the transaction has read and written of that table
   */
  public static Optional<String> againstTransaction(
      Operation landed, Footprint ours, Storage storage) throws IOException {
    if (landed instanceof Operation.Append append) {
      for (Run run : append.runs()) {
        if (ours.isTouchedBy(storage, run)) {
          return Optional.of("changed rows");
        }
      }
      return Optional.empty();
    }
    if (landed instanceof Operation.Truncate
        || landed instanceof Operation.Remove
        || landed instanceof Operation.Release) {
      return Optional.of("replaced or loaded the rows");
    }
    if (landed instanceof Operation.Drop) {
      return Optional.of("dropped the rows");
    }
    return landed instanceof Operation.Define
            || landed instanceof Operation.Alter
            || landed instanceof Operation.Rename
        ? Optional.of("changed the schema")
        : Optional.empty();
  }

  /**
   * Where a compaction's inputs are: under a writer's hold, or visible (the empty string). Nothing
   * if any is gone, and the compaction with it.
   */
  public static Optional<String> placeOfInputs(WarehouseState state, int table, List<RunId> inputs)
      throws IOException {
    for (Map.Entry<String, TableState.Contents> part :
        state.table(table).state().changeable().entrySet()) {
      if (part.getValue().runs().load(state.storage()).stream()
          .map(PlacedRun::id)
          .collect(toSet())
          .containsAll(inputs)) {
        return Optional.of(part.getKey());
      }
    }
    return Optional.empty();
  }
}
