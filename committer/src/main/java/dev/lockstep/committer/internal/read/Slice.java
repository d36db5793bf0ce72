package dev.lockstep.committer.internal.read;

import dev.lockstep.committer.internal.state.PlacedRun;
import dev.lockstep.table.internal.run.Bucket;
import dev.lockstep.table.internal.schema.Schema;
import java.util.List;
import java.util.stream.IntStream;

/**
 * A fixed part of a table. A key stays in its slice whatever happens to the table's buckets, so one
 * reader sees all its changes, in order.
 *
 * @param bucket the low bits of its keys' hashes
 * @param group its share of the partitions or, in a keyless table, of the runs
 */
public record Slice(int bucket, int buckets, int group, int groups) {
  private static final int WANTED = 64;

  /** Divides a table, so that none of its present runs is read twice. */
  public static List<Slice> divide(Schema schema, List<PlacedRun> runs) {
    int buckets =
        runs.stream().mapToInt(run -> run.run().bucket().count()).min().orElse(schema.buckets());
    int groups =
        schema.isKeyed() && (schema.partition().isEmpty() || schema.rowsMove())
            ? 1
            : Math.max(1, WANTED / buckets);
    return IntStream.range(0, buckets * groups)
        .mapToObj(number -> new Slice(number % buckets, buckets, number / buckets, groups))
        .toList();
  }

  /** From 0, among the slices of its table. */
  public int number() {
    return group * buckets + bucket;
  }

  /** The runs that may hold its rows. */
  public List<PlacedRun> select(Schema schema, List<PlacedRun> runs) {
    return runs.stream().filter(placed -> has(schema, placed)).toList();
  }

  private boolean has(Schema schema, PlacedRun placed) {
    Bucket other = placed.run().bucket();
    long spread =
        schema.isKeyed() ? other.partition().hashCode() : placed.commit() + placed.ordinal();
    return Math.floorMod(spread, groups) == group
        && other.overlaps(new Bucket(other.partition(), bucket, buckets));
  }
}
