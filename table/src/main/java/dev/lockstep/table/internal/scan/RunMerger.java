package dev.lockstep.table.internal.scan;

import static java.util.Objects.requireNonNull;

import dev.lockstep.table.internal.parquet.DataFile;
import dev.lockstep.table.internal.parquet.DataFileReader;
import dev.lockstep.table.internal.parquet.KeyRange;
import dev.lockstep.table.internal.run.Bucket;
import dev.lockstep.table.internal.run.Run;
import dev.lockstep.table.internal.run.RunWriter;
import dev.lockstep.table.internal.schema.TableLayout;
import dev.lockstep.table.internal.storage.Storage;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.flink.types.RowKind;

/**
 * Merges neighbouring runs into one, streaming. It holds a page of each column of each run, and one
 * row group of its output.
 */
public final class RunMerger {
  private final Storage storage;
  private final TableLayout table;
  private final RunWriter writer;
  private final long smallFileBytes;

  /** A file below {@code smallFileBytes} is packed with its neighbours even if it overlaps none. */
  public RunMerger(Storage storage, TableLayout table, RunWriter writer, long smallFileBytes) {
    this.storage = storage;
    this.table = table;
    this.writer = writer;
    this.smallFileBytes = smallFileBytes;
  }

  /**
   * The run that can stand in for some runs, oldest first, in one bucket: theirs, or a part of it.
   * Large files that overlap no other are carried over as they are. Empty if no row is left.
   *
   * @param dropsTombstones only if no older run is left for them to hide rows of
   */
  public Optional<Run> merge(List<Run> runs, Bucket bucket, boolean dropsTombstones)
      throws IOException {
    List<DataFile> files = new ArrayList<>();
    Set<DataFile> pending = new HashSet<>();
    for (List<DataFile> cluster : clusters(runs)) {
      DataFile first = cluster.get(0);
      if (cluster.size() == 1
          && first.bytes() >= smallFileBytes
          && bucket.equals(runs.get(0).bucket())
          && !(dropsTombstones && first.tombstones() > 0)) {
        files.addAll(rewrite(runs, pending, bucket, dropsTombstones));
        files.add(first);
        pending.clear();
      } else {
        pending.addAll(cluster);
      }
    }
    files.addAll(rewrite(runs, pending, bucket, dropsTombstones));
    return files.isEmpty() ? Optional.empty() : Optional.of(new Run(bucket, files));
  }

  /**
   * Files whose keys may overlap, in key order. Those of a keyless table stand alone, as they came.
   */
  private List<List<DataFile>> clusters(List<Run> runs) {
    Stream<DataFile> files = runs.stream().flatMap(run -> run.files().stream());
    if (!table.schema().isKeyed()) {
      return files.map(List::of).toList();
    }
    List<List<DataFile>> clusters = new ArrayList<>();
    String reach = "";
    for (DataFile file :
        files.sorted(Comparator.comparing(file -> requireNonNull(file.keys()).first())).toList()) {
      KeyRange keys = requireNonNull(file.keys());
      if (keys.first().compareTo(reach) > 0) {
        clusters.add(new ArrayList<>());
      }
      clusters.get(clusters.size() - 1).add(file);
      reach = keys.last().compareTo(reach) > 0 ? keys.last() : reach;
    }
    return clusters;
  }

  private List<DataFile> rewrite(
      List<Run> runs, Set<DataFile> chosen, Bucket bucket, boolean dropsTombstones)
      throws IOException {
    List<Run> parts =
        runs.stream()
            .map(
                run ->
                    new Run(run.bucket(), run.files().stream().filter(chosen::contains).toList()))
            .toList();
    try (RunWriter.Roll roll = writer.open(table)) {
      for (List<Run> merged :
          table.schema().isKeyed() ? List.of(parts) : parts.stream().map(List::of).toList()) {
        Merge merge = Merge.of(storage, table.schema(), bucket, merged);
        for (DataFileReader winner = merge.next(); winner != null; winner = merge.next()) {
          if (!dropsTombstones || winner.row().getRowKind() != RowKind.DELETE) {
            winner.complete();
            roll.add(winner.row());
          }
        }
      }
      return roll.finish();
    }
  }
}
