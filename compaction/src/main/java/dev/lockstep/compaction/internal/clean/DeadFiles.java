package dev.lockstep.compaction.internal.clean;

import static java.util.stream.Collectors.toSet;

import dev.lockstep.committer.internal.state.TableEntry;
import dev.lockstep.committer.internal.state.TableState;
import dev.lockstep.committer.internal.state.Timeline;
import dev.lockstep.committer.internal.state.WarehouseState;
import dev.lockstep.committer.internal.timeline.Commit;
import dev.lockstep.committer.internal.timeline.Operation;
import dev.lockstep.table.internal.parquet.DataFile;
import java.io.IOException;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;

/** Finds the files that commits have removed, from the timeline alone. */
final class DeadFiles {
  private DeadFiles() {}

  /**
   * The files that a state from {@code from} on has had, and none from {@code kept} on can have.
   */
  static Set<String> between(Timeline timeline, long from, long kept, WarehouseState latest)
      throws IOException {
    long start = Math.max(from, timeline.floor());
    if (kept <= start) {
      return Set.of();
    }
    WarehouseState first = timeline.replayed(start);
    WarehouseState oldestKept = timeline.replayed(kept);
    List<Operation> expired = operations(oldestKept.commitsAfter(start));
    Set<Integer> shrunk =
        expired.stream()
            .filter(operation -> !(operation instanceof Operation.Append))
            .map(Operation::table)
            .collect(toSet());

    Set<String> dead =
        paths(expired.stream().filter(operation -> shrunk.contains(operation.table())).toList());
    dead.addAll(filesOf(first, shrunk));
    dead.removeAll(filesOf(oldestKept, shrunk));
    // A restore or a tag may have reached back further, before the horizon moved.
    long revivedAt = latest.head().revivedAt();
    if (revivedAt > kept) {
      dead.removeAll(paths(operations(timeline.replayed(revivedAt).commitsAfter(kept))));
    }
    return dead;
  }

  /** The files of some tables: visible, on hold or tagged. */
  static Set<String> filesOf(WarehouseState state, Set<Integer> tables) throws IOException {
    Set<String> files = new HashSet<>();
    for (TableEntry table : state.tables()) {
      for (TableState.Contents contents :
          tables.contains(table.id())
              ? table.state().allContents()
              : List.<TableState.Contents>of()) {
        contents
            .runs()
            .load(state.storage())
            .forEach(placed -> placed.run().files().forEach(file -> files.add(file.path())));
      }
    }
    return files;
  }

  static List<Operation> operations(List<Commit> commits) {
    return commits.stream()
        .flatMap(commit -> commit.instants().stream())
        .flatMap(instant -> instant.operations().stream())
        .toList();
  }

  static Set<String> paths(List<Operation> operations) {
    return Operation.filesOf(operations).stream()
        .map(DataFile::path)
        .collect(Collectors.toCollection(HashSet::new));
  }
}
