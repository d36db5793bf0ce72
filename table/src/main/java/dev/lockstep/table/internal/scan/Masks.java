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
}
