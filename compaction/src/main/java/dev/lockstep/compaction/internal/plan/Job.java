package dev.lockstep.compaction.internal.plan;

import dev.lockstep.committer.internal.state.PlacedRun;
import dev.lockstep.committer.internal.timeline.RunId;
import dev.lockstep.table.internal.config.Count;
import dev.lockstep.table.internal.run.Bucket;
import dev.lockstep.table.internal.schema.TableLayout;
import java.util.List;
import java.util.stream.IntStream;

/**
 * One merge: of neighbouring runs of one bucket, whose place its result takes.
 *
 * @param inputs oldest first
 * @param dropsTombstones whether nothing older is left for them to hide
 * @param bytes how much it rewrites at most
 * @param carriesFiles whether a large file that overlaps no other may stay as it is
 */
public record Job(
    TableLayout table,
    List<PlacedRun> inputs,
    boolean dropsTombstones,
    long bytes,
    boolean carriesFiles) {
  /** Writes one run anew, so that its files have the table's columns and types of today. */
  public static Job rewriting(TableLayout table, PlacedRun run) {
    return new Job(table, List.of(run), false, run.run().bytes(), false);
  }

  public Bucket bucket() {
    return inputs.get(0).run().bucket();
  }

  /** Its own bucket, or the parts of it if the table's count has grown. */
  public List<Bucket> targets() {
    Bucket own = bucket();
    int count = Math.max(own.count(), table.schema().buckets());
    return IntStream.iterate(own.index(), index -> index < count, index -> index + own.count())
        .mapToObj(index -> new Bucket(own.partition(), index, count))
        .toList();
  }

  public List<RunId> inputIds() {
    return inputs.stream().map(PlacedRun::id).toList();
  }

  /** The read cost that it saves for each byte that it rewrites. A scan pays for each run. */
  double worth() {
    return Math.max(1, inputs.size() - 1) / (double) Math.max(1, bytes);
  }

  @Override
  public String toString() {
    return "%s of %s, bucket %d"
        .formatted(Count.of(inputs.size(), "run"), table.name(), bucket().index());
  }
}
