package dev.lockstep.table.internal.scan;

import static java.util.Objects.requireNonNull;

import dev.lockstep.table.internal.parquet.DataFile;
import dev.lockstep.table.internal.parquet.DataFileReader;
import dev.lockstep.table.internal.parquet.KeyRange;
import dev.lockstep.table.internal.run.Bucket;
import dev.lockstep.table.internal.run.Run;
import dev.lockstep.table.internal.schema.Schema;
import dev.lockstep.table.internal.storage.Storage;
import java.io.IOException;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.apache.flink.table.data.binary.BinaryRowData;
import org.apache.flink.types.RowKind;
import org.jspecify.annotations.Nullable;

/**
 * How one bucket differs between two lists of runs, key by key. Like a mask, it is found by walking
 * the deciding columns; only the rows that are asked for are decoded. The order of its keys depends
 * on the runs alone.
 */
public final class Diff {
  private final Merge old;
  private final Merge fresh;
  private final boolean onTop;
  private @Nullable DataFileReader oldWinner;
  private @Nullable DataFileReader freshWinner;

  /** How the old key stands to the fresh one. The lower is the current key. */
  private int order;

  /** Both lists have the oldest run first, and may have runs of a coarser bucket. */
  public Diff(Storage storage, Schema schema, Bucket bucket, List<Run> before, List<Run> after)
      throws IOException {
    onTop = after.size() >= before.size() && after.subList(0, before.size()).equals(before);
    List<Run> added = onTop ? after.subList(before.size(), after.size()) : after;
    old = Merge.of(storage, schema, bucket, onTop ? overlapping(before, added) : before);
    fresh = Merge.of(storage, schema, bucket, added);
  }

  /** Moves to the next key that may have changed. In a keyless run, each row counts as one. */
  public boolean advance() throws IOException {
    if (order >= 0) {
      freshWinner = fresh.next();
    }
    if (onTop && freshWinner == null) {
      return false;
    }
    if (order <= 0) {
      oldWinner = old.next();
    }
    order = compareKeys();
    while (onTop && order < 0) {
      oldWinner = old.next();
      order = compareKeys();
    }
    return oldWinner != null || freshWinner != null;
  }

  /**
   * What happened to the current key: nothing, an insert, a delete, or an update's two images. Call
   * it at most once for a key. The rows are the caller's.
   */
  public List<BinaryRowData> changes() throws IOException {
    if (onTop && order == 0 && old.outranks(fresh)) {
      return List.of();
    }
    BinaryRowData before = order <= 0 ? liveRow(oldWinner) : null;
    BinaryRowData after = order >= 0 ? liveRow(freshWinner) : null;
    if (before == null) {
      return after == null ? List.of() : List.of(after);
    }
    if (after == null) {
      return List.of(as(RowKind.DELETE, before));
    }
    return before.equals(after)
        ? List.of()
        : List.of(as(RowKind.UPDATE_BEFORE, before), as(RowKind.UPDATE_AFTER, after));
  }

  private int compareKeys() {
    if (oldWinner == null || freshWinner == null) {
      return oldWinner == null ? 1 : -1;
    }
    return old.key().compareWith(fresh.key());
  }

  private static @Nullable BinaryRowData liveRow(@Nullable DataFileReader winner)
      throws IOException {
    if (winner == null || winner.row().getRowKind() == RowKind.DELETE) {
      return null;
    }
    winner.complete();
    return winner.row().copy();
  }

  private static BinaryRowData as(RowKind kind, BinaryRowData row) {
    row.setRowKind(kind);
    return row;
  }

  /** The old runs without the files that can hold none of the added keys. */
  private static List<Run> overlapping(List<Run> before, List<Run> added) {
    List<KeyRange> ranges =
        added.stream()
            .flatMap(run -> run.files().stream())
            .flatMap(file -> Stream.ofNullable(file.keys()))
            .toList();
    Predicate<DataFile> overlaps =
        file -> ranges.stream().anyMatch(range -> range.overlaps(requireNonNull(file.keys())));
    return before.stream()
        .map(run -> new Run(run.bucket(), run.files().stream().filter(overlaps).toList()))
        .toList();
  }
}
