package dev.lockstep.committer.internal.publish;

import dev.lockstep.committer.internal.concurrency.ConflictRules;
import dev.lockstep.committer.internal.read.StateSnapshot;
import dev.lockstep.committer.internal.state.PlacedRun;
import dev.lockstep.committer.internal.state.Timeline;
import dev.lockstep.committer.internal.state.WarehouseState;
import dev.lockstep.committer.internal.timeline.Commit;
import dev.lockstep.committer.internal.timeline.Operation;
import dev.lockstep.table.Filter;
import dev.lockstep.table.LockstepException;
import dev.lockstep.table.internal.run.Run;
import dev.lockstep.table.internal.scan.Footprint;
import dev.lockstep.table.internal.scan.StoredFilter;
import dev.lockstep.table.internal.scan.TableReader;
import dev.lockstep.table.internal.schema.TableLayout;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Holds one {@link Read} against the commits since, by the rules for transactions. */
final class ReadCheck {
  /** The read is out of date, and will stay so. */
  static final class Outdated extends LockstepException {
    private static final long serialVersionUID = 1L;

    Outdated(String why) {
      super(why + ", so the statement was rolled back and has changed nothing. Run it again.");
    }
  }

  private final Timeline timeline;
  private final Read read;
  private long validThrough;
  private @Nullable Footprint footprint;

  ReadCheck(Timeline timeline, Read read) {
    this.timeline = timeline;
    this.read = read;
    this.validThrough = read.commit();
  }

  void validateThrough(WarehouseState state) throws IOException {
    TableLayout table = read.table();
    if (read.commit() < state.head().horizon()) {
      throw new Outdated(
          "Commit %d, at which %s was read, has expired".formatted(read.commit(), table.name()));
    }
    for (Commit commit : state.commitsAfter(validThrough)) {
      for (Operation landed : commit.visibleOperationsOn(table.id())) {
        Optional<String> how =
            landed instanceof Operation.Merge
                ? Optional.empty()
                : ConflictRules.againstTransaction(landed, footprint(), state.storage());
        if (how.isPresent()) {
          throw new Outdated(
              "Commit %d has %s of %s that the statement read"
                  .formatted(commit.number(), how.get(), table.name()));
        }
      }
      validThrough = commit.number();
    }
  }

  /** Finds the matching keys once more, and only if something has landed on the table. */
  private Footprint footprint() throws IOException {
    if (footprint == null) {
      TableLayout table = read.table();
      List<Filter> filters = StoredFilter.bindAll(table, read.filters());
      Footprint found = new Footprint(table);
      if (found.addMatching(filters).isEmpty() && !filters.isEmpty()) {
        List<Run> runs =
            new StateSnapshot(timeline.kept(read.commit()))
                .runsOf(table.id()).stream().map(PlacedRun::run).toList();
        try (TableReader rows =
            new TableReader(timeline.storage(), table, runs, List.of(), filters)
                .reportingKeysTo(found::addKey)) {
          while (rows.next() != null) {}
        }
      }
      footprint = found;
    }
    return footprint;
  }
}
