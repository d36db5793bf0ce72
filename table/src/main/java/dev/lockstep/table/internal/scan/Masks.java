package dev.lockstep.table.internal.scan;

import static java.util.Objects.requireNonNull;

import dev.lockstep.table.internal.parquet.DataFileReader;
import dev.lockstep.table.internal.run.Bucket;
import dev.lockstep.table.internal.run.Run;
import dev.lockstep.table.internal.schema.Schema;
import dev.lockstep.table.internal.storage.Storage;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.flink.types.RowKind;
import org.roaringbitmap.RoaringBitmap;

/** Masks: for each file of a bucket, the positions of its tombstones and of its rows that lost. */
public interface Masks {
  Masks NONE = bucket -> Map.of();

  /** About so many rows can be merged in the time that one lookup takes. */
  int ROWS_PER_LOOKUP = 32;

  /**
   * The masks of all files of a bucket's oldest few runs, by path. Later runs may have overwritten
   * more of their rows. Empty if there are none.
   */
  Map<String, RoaringBitmap> of(Bucket bucket) throws IOException;

  /**
   * Makes the masks of some runs, oldest first, in one pass over the deciding columns. They must be
   * all that overlap one another.
   */
  static Map<String, RoaringBitmap> compute(Storage storage, Schema schema, List<Run> runs)
      throws IOException {
    Map<String, RoaringBitmap> masks = new HashMap<>();
    runs.forEach(run -> run.files().forEach(file -> masks.put(file.path(), new RoaringBitmap())));
    for (Split split : Split.plan(schema, runs, new Pruner(schema, List.of()))) {
      Merge merge = Merge.of(storage, schema.decidingFields(), split.bucket(), split.runs());
      for (DataFileReader winner = merge.next(); winner != null; winner = merge.next()) {
        if (winner.row().getRowKind() != RowKind.DELETE) {
          requireNonNull(masks.get(winner.path())).add(winner.position());
        }
      }
    }
    // So far they hold the live rows.
    runs.forEach(
        run ->
            run.files()
                .forEach(file -> requireNonNull(masks.get(file.path())).flip(0, file.rows())));
    masks.values().forEach(RoaringBitmap::runOptimize);
    return masks;
  }

  /**
   * Like {@link #compute}, from the masks of the oldest few runs. If the others are small beside
   * those, it only looks their keys up. The runs must be of one bucket.
   */
  static Map<String, RoaringBitmap> extend(
      Storage storage, Schema schema, List<Run> runs, Map<String, RoaringBitmap> known)
      throws IOException {
    Map<String, RoaringBitmap> masks = new HashMap<>(known);
    if (masks.isEmpty() && runs.get(0).tombstones() == 0) {
      runs.get(0).files().forEach(file -> masks.put(file.path(), new RoaringBitmap()));
    }
    List<Run> older =
        runs.stream().takeWhile(run -> masks.containsKey(run.files().get(0).path())).toList();
    List<Run> later = runs.subList(older.size(), runs.size());
    if (schema.ordering() != null
        || ROWS_PER_LOOKUP * later.stream().mapToLong(Run::rows).sum()
            > older.stream().mapToLong(Run::rows).sum()) {
      return compute(storage, schema, runs);
    }
    Schema deciding = schema.decidingFields();
    KeyLookup overwritten = new KeyLookup(storage, deciding, older);
    Merge changes = Merge.of(storage, deciding, runs.get(0).bucket(), later);
    while (changes.next() != null) {
      DataFileReader old = overwritten.find(changes.key());
      if (old != null) {
        requireNonNull(masks.get(old.path())).add(old.position());
      }
    }
    masks.values().forEach(RoaringBitmap::runOptimize);
    masks.putAll(compute(storage, schema, later));
    return masks;
  }
}
