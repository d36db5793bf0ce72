package dev.lockstep.source.internal.load;

import static java.util.Objects.requireNonNull;

import dev.lockstep.source.internal.index.Tuples;
import dev.lockstep.source.internal.transform.HistoryLayout;
import dev.lockstep.source.internal.transform.Replica;
import dev.lockstep.source.internal.transform.Shard;
import dev.lockstep.table.TableDefinition;
import dev.lockstep.table.internal.row.Timestamps;
import java.util.Arrays;
import java.util.BitSet;
import java.util.stream.IntStream;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.data.TimestampData;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.types.RowKind;
import org.jspecify.annotations.Nullable;

/**
 * Makes the rows of a history table from those of its table, and packs them for the local disk.
 * Immutable.
 */
final class Versions {
  final HistoryLayout layout;
  final TableDefinition definition;

  private final RowType table;
  private final RowType type;

  /** Where a version has each of the table's columns. */
  private final int[] places;

  private final int[] key;
  private final int[] keyPlaces;
  private final int op;
  private final int from;
  private final int to;
  private final int transaction;
  private final int number;
  private final int current;

  /** The stamp comes first, so that what was packed stays readable when columns are added. */
  private final int[] packed;

  Versions(HistoryLayout layout, Replica replica) {
    this.layout = layout;
    definition = layout.definition();
    table = replica.rowType();
    type = definition.rowType();
    places = Tuples.positionsOf(table.getFieldNames(), type);
    key = Tuples.positionsOf(replica.lake().primaryKey(), table);
    keyPlaces = Tuples.positionsOf(replica.lake().primaryKey(), type);
    op = type.getFieldIndex(HistoryLayout.OP);
    from = type.getFieldIndex(HistoryLayout.VALID_FROM);
    to = type.getFieldIndex(HistoryLayout.VALID_TO);
    transaction = type.getFieldIndex(HistoryLayout.TRANSACTION);
    number = type.getFieldIndex(HistoryLayout.VERSION);
    current = type.getFieldIndex(HistoryLayout.CURRENT);
    packed =
        IntStream.concat(
                IntStream.of(op, from, transaction, number),
                IntStream.range(0, layout.columns().size()))
            .toArray();
  }

  /** Whether another finds the same versions by the same keys. */
  boolean hasKeyOf(Versions other) {
    return Arrays.equals(keyPlaces, other.keyPlaces);
  }

  byte[] keyOf(GenericRowData row) {
    return Tuples.pack(Tuples.of(row, table, key));
  }

  byte[] keyOfVersion(GenericRowData version) {
    return Tuples.pack(Tuples.of(version, type, keyPlaces));
  }

  /** A current version without its stamp. {@code old} fills the row's gaps. */
  GenericRowData of(GenericRowData row, BitSet gaps, @Nullable GenericRowData old) {
    GenericRowData version = new GenericRowData(type.getFieldCount());
    for (int i = 0; i < places.length; i++) {
      version.setField(
          places[i],
          gaps.get(i)
              ? requireNonNull(old).getField(places[i])
              : Shard.cast(row.getField(i), table.getTypeAt(i), type.getTypeAt(places[i])));
    }
    version.setField(current, true);
    return version;
  }

  /** In the columns that the table has. */
  boolean areAlike(GenericRowData a, GenericRowData b) {
    return Arrays.deepEquals(Tuples.of(a, type, places), Tuples.of(b, type, places));
  }

  void stamp(
      GenericRowData version,
      StringData operation,
      long micros,
      @Nullable String id,
      long ordinal) {
    version.setField(op, operation);
    version.setField(from, timeOf(micros));
    version.setField(transaction, StringData.fromString(id));
    version.setField(number, ordinal);
  }

  void copyStamp(GenericRowData old, GenericRowData version) {
    IntStream.of(op, from, transaction, number)
        .forEach(position -> version.setField(position, old.getField(position)));
  }

  /** Changes a version that has not been emitted, and returns it. */
  GenericRowData end(GenericRowData version, long micros) {
    version.setField(to, timeOf(micros));
    version.setField(current, false);
    return version;
  }

  GenericRowData tombstoneOf(GenericRowData version) {
    GenericRowData tombstone = new GenericRowData(RowKind.DELETE, type.getFieldCount());
    tombstone.setField(number, numberOf(version));
    tombstone.setField(current, true);
    return tombstone;
  }

  long numberOf(GenericRowData version) {
    return version.getLong(number);
  }

  StringData opOf(GenericRowData version) {
    return version.getString(op);
  }

  long startOf(GenericRowData version) {
    return Timestamps.toUnits((TimestampData) version.getField(from), Timestamps.MICROS_PER_MILLI);
  }

  byte[] encode(GenericRowData version) {
    return Tuples.pack(Tuples.of(version, type, packed));
  }

  GenericRowData decode(byte[] stored) {
    GenericRowData version = new GenericRowData(type.getFieldCount());
    for (int i = 0; i < layout.columns().size(); i++) {
      version.setField(i, layout.columns().get(i).initial());
    }
    version.setField(current, true);
    return Tuples.fill(version, type, packed, Tuples.unpack(stored));
  }

  static TimestampData timeOf(long micros) {
    return Timestamps.fromUnits(micros, Timestamps.MICROS_PER_MILLI);
  }
}
