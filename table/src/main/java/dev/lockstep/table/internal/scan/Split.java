package dev.lockstep.table.internal.scan;

import static java.util.Objects.requireNonNull;

import dev.lockstep.table.internal.parquet.DataFile;
import dev.lockstep.table.internal.parquet.KeyRange;
import dev.lockstep.table.internal.row.ByteSink;
import dev.lockstep.table.internal.row.KeyEncoder;
import dev.lockstep.table.internal.run.Bucket;
import dev.lockstep.table.internal.run.Run;
import dev.lockstep.table.internal.schema.Schema;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * Runs that must be merged with each other and with no others.
 *
 * @param runs oldest first
 */
record Split(Bucket bucket, List<Run> runs) {

  /**
   * Divides a table's runs, oldest first. A keyed table gives a split for each bucket, at the
   * finest count that its partition has runs of; a keyless one gives a split for each run.
   */
  static List<Split> plan(Schema schema, List<Run> runs, Pruner pruner) {
    Map<String, Integer> finest = new HashMap<>();
    runs.forEach(run -> finest.merge(run.bucket().partition(), run.bucket().count(), Math::max));

    List<Split> splits = new ArrayList<>();
    Map<Bucket, List<Run>> byBucket =
        new TreeMap<>(Comparator.comparing(Bucket::partition).thenComparingInt(Bucket::index));
    for (Run whole : runs) {
      Bucket own = whole.bucket();
      Run run = new Run(own, whole.files().stream().filter(pruner::mayMatch).toList());
      int count = requireNonNull(finest.get(own.partition()));
      for (int index = own.index(); index < count && !run.files().isEmpty(); index += own.count()) {
        Bucket bucket = new Bucket(own.partition(), index, count);
        if (!pruner.mayMatch(bucket)) {
          continue;
        }
        if (schema.isKeyed()) {
          byBucket.computeIfAbsent(bucket, unused -> new ArrayList<>()).add(run);
        } else {
          splits.add(new Split(bucket, List.of(run)));
        }
      }
    }
    byBucket.forEach((bucket, merged) -> splits.add(new Split(bucket, merged)));
    return splits;
  }

  /** The one split that can hold a key, with only the files that might. */
  static List<Split> ofKey(ByteSink key, List<Run> runs) {
    String bound = KeyRange.bound(key.array(), 0, key.length());
    int hash = KeyEncoder.bucketOf(key, 1 << 30);
    List<Run> candidates = new ArrayList<>();
    for (Run run : runs) {
      if ((hash & (run.bucket().count() - 1)) == run.bucket().index()) {
        List<DataFile> files =
            run.files().stream()
                .filter(file -> requireNonNull(file.keys()).mayHold(bound))
                .toList();
        if (!files.isEmpty()) {
          candidates.add(new Run(run.bucket(), files));
        }
      }
    }
    return List.of(new Split(new Bucket("", 0, 1), candidates));
  }
}
