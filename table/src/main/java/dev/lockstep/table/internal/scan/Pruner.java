package dev.lockstep.table.internal.scan;

import static java.util.Objects.requireNonNull;

import dev.lockstep.table.internal.config.PartitionUnit;
import dev.lockstep.table.internal.parquet.DataFile;
import dev.lockstep.table.internal.parquet.KeyRange;
import dev.lockstep.table.internal.row.ByteSink;
import dev.lockstep.table.internal.row.KeyEncoder;
import dev.lockstep.table.internal.row.ValueEncoder;
import dev.lockstep.table.internal.run.Bucket;
import dev.lockstep.table.internal.schema.Schema;
import java.nio.ByteBuffer;
import java.time.LocalDateTime;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.flink.table.data.TimestampData;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeRoot;
import org.jspecify.annotations.Nullable;

/**
 * Rules out what cannot hold a matching row, from the timeline's metadata alone.
 *
 * <p>Only conditions on the key may hide a version from a merge, since they hide all versions of a
 * key alike. Hiding a newer version by another column would bring an older one back.
 */
final class Pruner {
  private final Schema schema;
  private final List<Condition> conditions;
  private final @Nullable ByteSink onlyKey;

  Pruner(Schema schema, List<Condition> conditions) {
    this.schema = schema;
    this.conditions = conditions;
    this.onlyKey = schema.isKeyed() ? findOnlyKey() : null;
  }

  /** The one key that can match, if every key field is held to one value. */
  Optional<ByteSink> onlyKey() {
    return Optional.ofNullable(onlyKey);
  }

  boolean mayMatch(Bucket bucket) {
    return (onlyKey == null || KeyEncoder.bucketOf(onlyKey, bucket.count()) == bucket.index())
        && mayMatchPartition(bucket.partition());
  }

  boolean mayMatch(DataFile file) {
    KeyRange keys = file.keys();
    return keys == null || on(schema.key().get(0)).allMatch(condition -> condition.mayMatch(keys));
  }

  /** The conditions that may pass row groups by, when so many runs are merged. */
  List<Condition> rowGroupFilters(int runs) {
    return runs == 1
        ? conditions
        : conditions.stream()
            .filter(condition -> schema.key().contains(condition.field().id()))
            .toList();
  }

  boolean mayMatchPartition(String partition) {
    ByteBuffer encoded = ByteBuffer.wrap(HexFormat.of().parseHex(partition));
    for (int fieldId : schema.partition()) {
      boolean present = encoded.get() != 0;
      LogicalType type = schema.field(fieldId).type();
      ByteSink lowest = new ByteSink();
      ByteSink highest = schema.isDivided(fieldId) ? new ByteSink() : lowest;
      if (present && schema.isDivided(fieldId)) {
        PartitionUnit unit = requireNonNull(schema.unit());
        long number = encoded.getLong() ^ Long.MIN_VALUE;
        putTime(unit.startOf(number), type, lowest);
        putTime(unit.startOf(number + 1).minusNanos(1), type, highest);
      } else if (present) {
        int length = ValueEncoder.lengthAt(type, encoded.array(), encoded.position());
        lowest.put(encoded.array(), encoded.position(), length);
        encoded.position(encoded.position() + length);
      }
      if (!on(fieldId).allMatch(condition -> present && condition.mayMatch(lowest, highest))) {
        return false;
      }
    }
    return true;
  }

  private static void putTime(LocalDateTime time, LogicalType type, ByteSink out) {
    if (type.is(LogicalTypeRoot.DATE)) {
      ValueEncoder.putSigned(time.toLocalDate().toEpochDay(), out);
    } else {
      ValueEncoder.putTimestamp(TimestampData.fromLocalDateTime(time), out);
    }
  }

  private @Nullable ByteSink findOnlyKey() {
    ByteSink key = new ByteSink();
    for (int fieldId : schema.key()) {
      ByteSink value =
          on(fieldId).flatMap(condition -> condition.onlyValue().stream()).findFirst().orElse(null);
      if (value == null) {
        return null;
      }
      key.put(value.array(), 0, value.length());
    }
    return key;
  }

  private Stream<Condition> on(int fieldId) {
    return conditions.stream().filter(condition -> condition.field().id() == fieldId);
  }
}
