package dev.lockstep.table.internal.row;

import static java.util.Objects.requireNonNull;

import dev.lockstep.table.internal.config.PartitionUnit;
import dev.lockstep.table.internal.schema.Schema;
import java.util.Arrays;
import java.util.List;
import org.apache.commons.codec.digest.MurmurHash3;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.LogicalType;

/** Encodes some columns of a row, one after another, with their {@link ValueEncoder}s. */
public final class KeyEncoder {
  private final int[] positions;
  private final ValueEncoder[] encoders;
  private final boolean marksNulls;

  private KeyEncoder(Schema schema, List<Integer> fieldIds, boolean marksNulls) {
    this.positions = fieldIds.stream().mapToInt(schema::positionOf).toArray();
    this.encoders =
        Arrays.stream(positions)
            .mapToObj(schema.fields()::get)
            .map(
                field ->
                    marksNulls && schema.isDivided(field.id())
                        ? divided(requireNonNull(schema.unit()), field.type())
                        : ValueEncoder.of(field.type()))
            .toArray(ValueEncoder[]::new);
    this.marksNulls = marksNulls;
  }

  public static KeyEncoder ofKey(Schema schema) {
    return new KeyEncoder(schema, schema.key(), false);
  }

  /** Encodes nothing if the table has no ordering field. */
  public static KeyEncoder ofOrdering(Schema schema) {
    return new KeyEncoder(schema, schema.orderingIds(), false);
  }

  /**
   * A partition's columns may be null: each is the byte 0 if it is, else 1 and its value. That of a
   * divided time is the number of its unit.
   */
  public static KeyEncoder ofPartition(Schema schema) {
    return new KeyEncoder(schema, schema.partition(), true);
  }

  /** Replaces the content of {@code out}. */
  public void encode(RowData row, ByteSink out) {
    out.clear();
    for (int i = 0; i < positions.length; i++) {
      if (marksNulls) {
        boolean absent = row.isNullAt(positions[i]);
        out.putByte(absent ? 0 : 1);
        if (absent) {
          continue;
        }
      }
      encoders[i].encode(row, positions[i], out);
    }
  }

  /** The low bits of the key's 32-bit MurmurHash3 with seed 0, so doubling splits each bucket. */
  public static int bucketOf(ByteSink key, int buckets) {
    return MurmurHash3.hash32x86(key.array(), 0, key.length(), 0) & (buckets - 1);
  }

  private static ValueEncoder divided(PartitionUnit unit, LogicalType type) {
    return (row, at, out) ->
        ValueEncoder.putSigned(unit.numberOf(PartitionUnit.millisAt(row, at, type)), out);
  }
}
