package dev.lockstep.mirror.internal.iceberg;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotRef;
import org.apache.iceberg.TableMetadata;

/**
 * Bounds a mirror's metadata file, which is written whole for each version, whatever the retention.
 */
final class ShortHistory {
  private static final int NEWEST_SNAPSHOTS = 200;

  /**
   * The cleaner deletes a mirror's files up to a snapshot that is still listed, so some stay all
   * through the retention.
   */
  private static final int OLDER_SNAPSHOTS = 50;

  private static final int TAGS = 100;
  private static final Pattern ROUND_TAG = Pattern.compile("c\\d{1,18}");

  private ShortHistory() {}

  /**
   * Leaves out the older snapshots that lie closest to their neighbours. Their files stay until the
   * cleaner passes them.
   */
  static TableMetadata thinned(TableMetadata table) {
    List<Snapshot> all =
        table.snapshots().stream()
            .sorted(Comparator.comparingLong(Snapshot::sequenceNumber))
            .toList();
    List<Snapshot> older =
        new ArrayList<>(all.subList(0, Math.max(0, all.size() - NEWEST_SNAPSHOTS)));
    List<Snapshot> dropped = new ArrayList<>();
    while (older.size() > OLDER_SNAPSHOTS) {
      int closest =
          IntStream.range(1, older.size() - 1)
              .boxed()
              .min(
                  Comparator.comparingLong(
                      at ->
                          older.get(at + 1).sequenceNumber() - older.get(at - 1).sequenceNumber()))
              .orElseThrow();
      dropped.add(older.remove(closest));
    }
    return dropped.isEmpty()
        ? table
        : TableMetadata.buildFrom(table).removeSnapshots(dropped).build();
  }

  static String tagOf(long commit) {
    return "c" + commit;
  }

  /** With the tag of a round's commit on a snapshot, and without the oldest of such tags. */
  static TableMetadata tagged(TableMetadata table, long snapshot, long commit) {
    TableMetadata.Builder next =
        TableMetadata.buildFrom(table)
            .setRef(tagOf(commit), SnapshotRef.tagBuilder(snapshot).build());
    table.refs().keySet().stream()
        .filter(ROUND_TAG.asMatchPredicate())
        .sorted(Comparator.comparingLong(tag -> -Long.parseLong(tag.substring(1))))
        .skip(TAGS - 1)
        .forEach(next::removeRef);
    return next.build();
  }
}
