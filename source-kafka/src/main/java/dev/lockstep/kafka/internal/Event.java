package dev.lockstep.kafka.internal;

import com.google.common.hash.Hasher;
import com.google.common.hash.Hashing;
import com.google.common.primitives.Bytes;
import dev.lockstep.table.TableName;
import java.util.BitSet;
import org.apache.commons.lang3.ArrayUtils;
import org.jspecify.annotations.Nullable;

/**
 * One of Debezium's change events.
 *
 * @param transaction its id as {@link Transaction#idOf} has it; null for a loose event, which is in
 *     none
 * @param ordinal among its table's events in that transaction, from 1
 */
record Event(
    TableName table,
    Change change,
    Origin origin,
    @Nullable String transaction,
    long ordinal,
    Slot slot) {

  enum Op {
    DELETE,
    CREATE,
    /** A change of key is a delete and an insert. This is that insert, if it leaves a value out. */
    REKEY,
    UPDATE,
    TRUNCATE,
    /** A row of an incremental snapshot, which is read beside the log and has no end. */
    INCREMENTAL,
    SNAPSHOT
  }

  /** What a snapshot's row says of its place in it. */
  enum Marker {
    NONE,
    FIRST_OF_TABLE,
    LAST_OF_TABLE,
    LAST
  }

  /**
   * What has happened to the table.
   *
   * @param before empty if the event has no such row, as is {@code after}
   * @param omitted the positions in {@code after} of the values that Debezium did not have
   */
  record Change(
      Op op,
      Layout layout,
      byte[] @Nullable [] before,
      byte[] @Nullable [] after,
      @Nullable BitSet omitted) {
    static final byte[] @Nullable [] NO_ROW = {};

    /** About how much heap it takes, with its event. */
    int bytes() {
      return LEAST_BYTES + bytesOf(before) + bytesOf(after);
    }
  }

  /**
   * Where it comes from.
   *
   * @param micros when it happened, by the database's clock
   * @param processedNanos when Debezium made the event, by its own clock
   */
  record Origin(Place place, long micros, long processedNanos, Marker marker) {}

  /**
   * Where Kafka has it.
   *
   * @param sent the record's timestamp
   */
  record Slot(int partition, long offset, long sent) {}

  /** With its objects' own bytes. */
  private static final int LEAST_BYTES = 400;

  private static final int BYTES_PER_CELL = 24;

  Op op() {
    return change.op;
  }

  /** Whether it is a change that would be in a transaction if the connector sent their metadata. */
  boolean lacksMetadata() {
    return transaction == null
        && op() != Op.SNAPSHOT
        && op() != Op.INCREMENTAL
        && op() != Op.TRUNCATE;
  }

  long processed() {
    return origin.processedNanos;
  }

  /**
   * The same for each copy of one change, however Debezium has numbered it. They sort as the log
   * does.
   */
  @SuppressWarnings("EnumOrdinal") // It is never stored.
  byte[] identity() {
    Hasher content = Hashing.murmur3_128().newHasher();
    for (byte[] cell : ArrayUtils.addAll(change.before, change.after)) {
      content
          .putInt(cell == null ? -1 : cell.length)
          .putBytes(cell == null ? ArrayUtils.EMPTY_BYTE_ARRAY : cell);
    }
    return Bytes.concat(
        origin.place.toBytes(), new byte[] {(byte) change.op.ordinal()}, content.hash().asBytes());
  }

  /**
   * Whether it was made before another event of its table. Older connectors count whole
   * milliseconds.
   */
  boolean precedes(Event other) {
    return slot.partition == other.slot.partition
        ? slot.offset < other.slot.offset
        : processed() < other.processed();
  }

  /**
   * Whether a later transaction has ended since it was sent, so that its own was passed on or will
   * never end. Either clock alone may have jumped.
   */
  boolean isOvertakenBy(long begun, long sentAfter) {
    return slot.sent < sentAfter && origin.micros / 1000 < begun;
  }

  private static int bytesOf(byte[] @Nullable [] row) {
    int bytes = BYTES_PER_CELL * row.length;
    for (byte[] cell : row) {
      bytes += cell == null ? 0 : cell.length;
    }
    return bytes;
  }
}
