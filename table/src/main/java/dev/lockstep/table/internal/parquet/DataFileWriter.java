package dev.lockstep.table.internal.parquet;

import dev.lockstep.table.internal.schema.FieldCatalog;
import dev.lockstep.table.internal.schema.Schema;
import dev.lockstep.table.internal.storage.Storage;
import dev.lockstep.table.internal.storage.StoredJson;
import java.io.Closeable;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.binary.BinaryRowData;
import org.apache.flink.types.RowKind;
import org.apache.parquet.column.ColumnWriteStore;
import org.apache.parquet.column.ParquetProperties;
import org.apache.parquet.hadoop.ColumnChunkPageWriteStore;
import org.apache.parquet.hadoop.ParquetFileWriter;
import org.apache.parquet.schema.MessageType;
import org.jspecify.annotations.Nullable;

/** Writes one Parquet file from binary rows. It holds one compressed row group in memory. */
public final class DataFileWriter implements Closeable {
  /** The footer's key for the format version. */
  static final String FORMAT_KEY = "lockstep.format";

  private static final long ROW_GROUP_BYTES = 32 << 20;

  /** A merge holds a page and a dictionary of each column of each run, so both are small. */
  private static final int PAGE_BYTES = 128 << 10;

  /** Asking Parquet for its buffered size visits every column, so it is asked now and then. */
  private static final int BYTES_BETWEEN_SIZE_CHECKS = 256 << 10;

  private final String path;
  private final boolean keyed;
  private final List<ColumnShape> shapes;
  private final MessageType parquetSchema;
  private final ParquetProperties properties;
  private final ChecksummedOutput output;
  private final ParquetFileWriter file;

  private @Nullable RowGroup group;
  private long rows;
  private long tombstones;
  private long bufferedBytes;
  private long bytesSinceCheck;

  public DataFileWriter(Storage storage, String path, Schema schema) throws IOException {
    this.path = path;
    keyed = schema.isKeyed();
    shapes =
        Stream.concat(
                schema.fields().stream(),
                keyed ? Stream.of(FieldCatalog.TOMBSTONE) : Stream.empty())
            .map(field -> ColumnShape.of(schema, field))
            .toList();
    parquetSchema = new MessageType("table", shapes.stream().map(ColumnShape::toParquet).toList());
    properties = properties(schema);
    output = new ChecksummedOutput(storage.create(path));
    file =
        new ParquetFileWriter(
            output,
            parquetSchema,
            ParquetFileWriter.Mode.CREATE,
            ROW_GROUP_BYTES,
            0,
            null,
            properties);
    file.start();
  }

  /** Appends a row, which is a tombstone if its kind is DELETE. */
  public void write(BinaryRowData row) throws IOException {
    if (group == null) {
      group = new RowGroup();
    }
    boolean tombstone = row.getRowKind() == RowKind.DELETE;
    group.write(row, tombstone);
    rows++;
    tombstones += tombstone ? 1 : 0;
    bytesSinceCheck += row.getSizeInBytes();
    if (bytesSinceCheck >= BYTES_BETWEEN_SIZE_CHECKS) {
      bytesSinceCheck = 0;
      bufferedBytes = group.columns.getBufferedSize();
      if (bufferedBytes >= ROW_GROUP_BYTES) {
        endRowGroup();
      }
    }
  }

  /** About how large the file would be if it ended now. */
  public long estimatedBytes() {
    return output.getPos() + bufferedBytes;
  }

  /** Ends the file and makes it durable. */
  public DataFile finish(@Nullable KeyRange keys) throws IOException {
    endRowGroup();
    output.startFooter();
    file.end(Map.of(FORMAT_KEY, Integer.toString(StoredJson.FORMAT)));
    output.close();
    return output.describe(path, rows, tombstones, keys);
  }

  /** Lets go of the file, finished or not. */
  @Override
  public void close() throws IOException {
    output.close();
  }

  private void endRowGroup() throws IOException {
    if (group != null) {
      group.end();
      group = null;
      bufferedBytes = 0;
    }
  }

  private static ParquetProperties properties(Schema schema) {
    ParquetProperties.Builder properties =
        ParquetProperties.builder()
            .withPageSize(PAGE_BYTES)
            .withDictionaryPageSize(PAGE_BYTES)
            .withMinRowCountForPageSizeCheck(1)
            .withMaxRowCountForPageSizeCheck(1000)
            .withStatisticsTruncateLength(64)
            .withSizeStatisticsEnabled(false)
            .withPageWriteChecksumEnabled(true);
    if (schema.key().size() == 1) {
      // No value of a lone key column repeats, so a dictionary would be built only to be dropped.
      properties.withDictionaryEncoding(
          schema.fields().get(schema.positionOf(schema.key().get(0))).physicalName(), false);
    }
    return properties.build();
  }

  private final class RowGroup {
    final ColumnChunkPageWriteStore pages =
        ColumnChunkPageWriteStore.builder()
            .withCompressorProvider(column -> new PageCompressor())
            .withSchema(parquetSchema)
            .withAllocator(properties.getAllocator())
            .withColumnIndexTruncateLength(properties.getColumnIndexTruncateLength())
            .withPageWriteChecksumEnabled(true)
            .build();
    final ColumnWriteStore columns = properties.newColumnWriteStore(parquetSchema, pages);
    final FieldShredder[] fields =
        shapes.stream()
            .map(shape -> new FieldShredder(shape, columns))
            .toArray(FieldShredder[]::new);
    final GenericRowData mark = new GenericRowData(1);
    long count;

    void write(RowData row, boolean tombstone) {
      int arity = row.getArity();
      for (int i = 0; i < arity; i++) {
        fields[i].write(row, i, 0);
      }
      if (keyed) {
        mark.setField(0, tombstone);
        fields[arity].write(mark, 0, 0);
      }
      columns.endRecord();
      count++;
    }

    void end() throws IOException {
      file.startBlock(count);
      columns.flush();
      pages.flushToFileWriter(file);
      file.endBlock();
      columns.close();
      pages.close();
    }
  }
}
