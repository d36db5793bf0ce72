package dev.lockstep.mirror.internal.iceberg;

import static java.util.Objects.requireNonNull;

import dev.lockstep.mirror.internal.image.Image;
import dev.lockstep.mirror.internal.image.LiveFile;
import dev.lockstep.table.internal.config.PartitionUnit;
import dev.lockstep.table.internal.parquet.DataFileReader;
import dev.lockstep.table.internal.parquet.FileProfile;
import dev.lockstep.table.internal.schema.Field;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.StringData;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DataFiles;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.Metrics;
import org.apache.iceberg.PartitionData;
import org.apache.iceberg.types.Conversions;

/** Describes data files for a manifest. */
record DataEntries(Image image, IcebergSchema schema, StorageIo io) {
  DataFile of(LiveFile live, FileProfile profile) throws IOException {
    DataFiles.Builder entry =
        DataFiles.builder(schema.spec)
            .withPath(io.uriOf(live.path()))
            .withFormat(FileFormat.PARQUET)
            .withFileSizeInBytes(live.file().bytes())
            .withMetrics(metrics(live.file().rows(), profile))
            .withSplitOffsets(profile.splitOffsets());
    return (schema.partition.isEmpty() ? entry : entry.withPartition(partitionOf(live))).build();
  }

  private Metrics metrics(long rows, FileProfile profile) {
    Map<Integer, Long> sizes = new HashMap<>();
    Map<Integer, Long> values = new HashMap<>();
    Map<Integer, Long> nulls = new HashMap<>();
    Map<Integer, ByteBuffer> lower = new HashMap<>();
    Map<Integer, ByteBuffer> upper = new HashMap<>();
    image.statistics(
        profile,
        (field, column) -> {
          sizes.put(field.id(), column.bytes());
          values.put(field.id(), rows);
          nulls.put(field.id(), column.nulls());
          if (column.lower() != null && column.upper() != null) {
            lower.put(field.id(), bound(field, column.lower()));
            upper.put(field.id(), bound(field, column.upper()));
          }
        });
    return new Metrics(rows, sizes, values, nulls, null, lower, upper);
  }

  private ByteBuffer bound(Field field, Object value) {
    return value instanceof StringData text
        ? ByteBuffer.wrap(text.toBytes())
        : Conversions.toByteBuffer(
            schema.schema.findType(field.id()), IcebergSchema.valueOf(value, field.type()));
  }

  /** Every row of a file has it, tombstones too. */
  private PartitionData partitionOf(LiveFile live) throws IOException {
    DataFileReader reader =
        new DataFileReader(
            image.storage(), live.file(), image.schema().withFields(schema.partition), List.of());
    reader.advance();
    reader.complete();
    PartitionData partition = new PartitionData(schema.spec.partitionType());
    for (int position = 0; position < schema.partition.size(); position++) {
      Field field = schema.partition.get(position);
      Object value =
          RowData.createFieldGetter(field.type().copy(true), position).getFieldOrNull(reader.row());
      if (value != null && image.schema().isDivided(field.id())) {
        partition.set(
            position,
            (int)
                requireNonNull(image.schema().unit())
                    .numberOf(PartitionUnit.millisAt(reader.row(), position, field.type())));
      } else {
        partition.set(position, value == null ? null : IcebergSchema.valueOf(value, field.type()));
      }
    }
    return partition;
  }
}
