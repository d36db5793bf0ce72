package dev.lockstep.table.internal.run;

/**
 * The rows of one partition whose keys hash alike.
 *
 * @param partition the partition's encoded values in hexadecimal; empty if there are none
 * @param count the number of buckets that {@code index} is one of
 */
public record Bucket(String partition, int index, int count) {
  /** Whether one of the two is the other, or a part of it. */
  public boolean overlaps(Bucket other) {
    return partition.equals(other.partition)
        && ((index ^ other.index) & (Math.min(count, other.count) - 1)) == 0;
  }
}
