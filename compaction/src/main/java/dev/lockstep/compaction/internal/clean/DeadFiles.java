package dev.lockstep.compaction.internal.clean;

import dev.lockstep.committer.internal.read.DroppedTable;
import dev.lockstep.committer.internal.state.PlacedRun;
import dev.lockstep.committer.internal.state.TableState;
import dev.lockstep.committer.internal.state.Timeline;
import dev.lockstep.committer.internal.state.WarehouseState;
import dev.lockstep.committer.internal.timeline.Operation;
import dev.lockstep.table.internal.parquet.DataFile;
import dev.lockstep.table.internal.storage.DamagedFileException;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** Finds the files that commits have removed, from the timeline alone. */
final class DeadFiles {
  private final Timeline timeline;
  private final long kept;
  private final WarehouseState before;
  private final WarehouseState latest;

  /**
   * Looks for the files that no state from {@code kept} on can have.
   *
   * @param before the state in which this round of cleaning began
   * @param latest one that has committed the round's horizon
   */
  DeadFiles(Timeline timeline, long kept, WarehouseState before, WarehouseState latest) {
    this.timeline = timeline;
    this.kept = kept;
    this.before = before;
    this.latest = latest;
  }

  /** Those that a state from a commit on has had, or a dropped table that the round has let go. */
  Set<String> since(long from) throws IOException {
    Map<Integer, Set<String>> dead = removedSince(Math.max(from, timeline.floor()));
    List<DroppedTable> stillKept = DroppedTable.keptIn(latest);
    for (DroppedTable table : DroppedTable.keptIn(before)) {
      if (table.tag().commit() < kept && !stillKept.contains(table)) {
        dead.computeIfAbsent(table.id(), id -> new HashSet<>())
            .addAll(paths(table.snapshotIn(before).runsOf(table.id()).stream()));
      }
    }
    Set<String> paths = new HashSet<>();
    dead.values().forEach(paths::addAll);
    if (!paths.isEmpty()) {
      paths.removeAll(needed(dead.keySet()));
    }
    return paths;
  }

  /** By the id of each table that has lost runs, all files that it has had. */
  private Map<Integer, Set<String>> removedSince(long from) throws IOException {
    int interval = timeline.marker().foldInterval();
    for (long start = from; start < kept; start += interval - start % interval) {
      try {
        WarehouseState first = timeline.replayed(start);
        Map<Integer, Set<String>> files = new HashMap<>();
        Set<Integer> losers = new HashSet<>();
        forEachOperation(
            timeline.replayed(kept),
            start,
            operation -> {
              files
                  .computeIfAbsent(operation.table(), table -> new HashSet<>())
                  .addAll(paths(operation));
              if (!(operation instanceof Operation.Append)) {
                losers.add(operation.table());
              }
            });
        files.keySet().retainAll(losers);
        for (Map.Entry<Integer, Set<String>> table : files.entrySet()) {
          table.getValue().addAll(filesOf(first, Set.of(table.getKey()), any -> true));
        }
        return files;
      } catch (DamagedFileException e) {
        // Cleaning must get past old damage. The files that died there are found as orphans.
        if (start + interval - start % interval >= kept) {
          throw e;
        }
      }
    }
    return new HashMap<>();
  }

  private Set<String> needed(Set<Integer> tables) throws IOException {
    // A dropped table is restored from the latest state only, so earlier ones keep none.
    Set<String> needed = filesOf(timeline.replayed(kept), tables, tag -> tag.since() == null);
    for (DroppedTable table : DroppedTable.keptIn(latest)) {
      if (tables.contains(table.id())) {
        needed.addAll(paths(table.snapshotIn(latest).runsOf(table.id()).stream()));
      }
    }
    // A restore or a tag may have reached back further, before the horizon moved.
    long revivedAt = latest.head().revivedAt();
    if (revivedAt > kept) {
      forEachOperation(
          timeline.replayed(revivedAt),
          kept,
          operation -> {
            if (!(operation instanceof Operation.Keep keep && keep.tag().since() != null)) {
              needed.addAll(paths(operation));
            }
          });
    }
    return needed;
  }

  /** The files of some tables: visible, on hold, or under the chosen tags. */
  static Set<String> filesOf(
      WarehouseState state, Set<Integer> tables, Predicate<Operation.Tag> chosen)
      throws IOException {
    Set<String> files = new HashSet<>();
    for (int id : tables) {
      if (id < state.nextTableId()) {
        TableState table = state.table(id).state();
        List<TableState.Contents> parts = new ArrayList<>(table.changeable().values());
        table.tags().values().stream()
            .filter(tagged -> chosen.test(tagged.tag()))
            .forEach(tagged -> parts.add(tagged.contents()));
        for (TableState.Contents contents : parts) {
          files.addAll(paths(contents.runs().load(state.storage()).stream()));
        }
      }
    }
    return files;
  }

  /** Those that led to a state from an earlier commit, in no promised order. */
  static void forEachOperation(WarehouseState state, long earlier, Consumer<Operation> action)
      throws IOException {
    state.walkBackTo(
        earlier,
        commit -> commit.instants().forEach(instant -> instant.operations().forEach(action)));
  }

  static List<String> paths(Operation operation) {
    return Operation.filesOf(List.of(operation)).stream().map(DataFile::path).toList();
  }

  private static List<String> paths(Stream<PlacedRun> runs) {
    return runs.flatMap(placed -> placed.run().files().stream()).map(DataFile::path).toList();
  }
}
