package dev.lockstep.table.internal.parquet;

import dev.lockstep.table.internal.schema.FieldCatalog;
import dev.lockstep.table.internal.schema.Schema;
import dev.lockstep.table.internal.storage.Storage;
import dev.lockstep.table.internal.storage.StoredJson;
import java.io.Closeable;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.flink.table.data.binary.BinaryRowData;
import org.apache.flink.types.RowKind;
import org.apache.parquet.column.ColumnDescriptor;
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

  /** Bounds the page indexes that a reader of a few rows must parse. */
  private static final long ROW_GROUP_ROWS = 1 << 19;

  private static final ParquetProperties PROPERTIES =
      ParquetProperties.builder()
          .withStatisticsTruncateLength(64)
          .withPageWriteChecksumEnabled(true)
          .build();

  /** Adding up what is buffered visits every column, so it is done now and then. */
  private static final int BYTES_BETWEEN_SIZE_CHECKS = 256 << 10;

  private final String path;
  private final boolean marksTombstones;
  private final int firstKeyId;
  private final List<ColumnShape> shapes;
  private final MessageType parquetSchema;
  private final PageCompressor compressor = new PageCompressor();
  private final ChecksummedOutput output;
  private final ParquetFileWriter file;

  private @Nullable RowGroup group;
  private long rows;
  private long tombstones;
  private long bufferedBytes;
  private long bytesSinceCheck;

  public DataFileWriter(Storage storage, String path, Schema schema) throws IOException {
    this(storage, path, schema, schema.isKeyed());
  }

  /** For a file that is no run's: the key's fields are required, and no row is a tombstone. */
  public static DataFileWriter withoutTombstones(Storage storage, String path, Schema schema)
      throws IOException {
    return new DataFileWriter(storage, path, schema, false);
  }

  private DataFileWriter(Storage storage, String path, Schema schema, boolean marksTombstones)
      throws IOException {
    this.path = path;
    this.marksTombstones = marksTombstones;
    firstKeyId = schema.isKeyed() ? schema.key().get(0) : -1;
    shapes =
        Stream.concat(
                schema.fields().stream(),
                marksTombstones ? Stream.of(FieldCatalog.TOMBSTONE) : Stream.empty())
            .map(field -> ColumnShape.of(schema, field))
            .toList();
    parquetSchema = new MessageType("table", shapes.stream().map(ColumnShape::toParquet).toList());

    output = new ChecksummedOutput(storage.create(path));
    file =
        new ParquetFileWriter(
            output,
            parquetSchema,
            ParquetFileWriter.Mode.CREATE,
            ROW_GROUP_BYTES,
            0,
            null,
            PROPERTIES);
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
      bufferedBytes = group.leaves.stream().mapToLong(LeafWriter::bufferedBytes).sum();
      if (bufferedBytes >= ROW_GROUP_BYTES) {
        endRowGroup();
      }
    }
    if (group != null && group.count == ROW_GROUP_ROWS) {
      endRowGroup();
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
    close();
    return output.describe(path, rows, tombstones, keys);
  }

  /** Lets go of the file, finished or not. */
  @Override
  public void close() throws IOException {
    compressor.release();
    output.close();
  }

  private void endRowGroup() throws IOException {
    if (group != null) {
      group.end();
      group = null;
      bufferedBytes = 0;
    }
  }

  private final class RowGroup {
    final ColumnChunkPageWriteStore pages =
        ColumnChunkPageWriteStore.builder()
            .withCompressorProvider(column -> compressor)
            .withSchema(parquetSchema)
            .withAllocator(PROPERTIES.getAllocator())
            .withColumnIndexTruncateLength(PROPERTIES.getColumnIndexTruncateLength())
            .withPageWriteChecksumEnabled(true)
            .build();
    final List<LeafWriter> leaves = new ArrayList<>();
    final FieldShredder[] fields =
        shapes.stream()
            .map(shape -> new FieldShredder(shape, this::open))
            .toArray(FieldShredder[]::new);

    long count;

    LeafWriter open(ColumnDescriptor column) {
      leaves.add(
          new LeafWriter(
              column,
              pages.getPageWriter(column),
              column.getPrimitiveType().getId().intValue() == firstKeyId
                  ? LeafWriter.KEY_PAGE_ROWS
                  : LeafWriter.PAGE_ROWS));
      return leaves.get(leaves.size() - 1);
    }

    void write(BinaryRowData row, boolean tombstone) {
      int arity = row.getArity();
      for (int i = 0; i < arity; i++) {
        fields[i].write(row, i);
      }
      if (marksTombstones) {
        leaves
            .get(leaves.size() - 1)
            .next(0, shapes.get(arity).definition())
            .add(tombstone ? 1 : 0);
      }

      count++;
    }

    void end() throws IOException {
      file.startBlock(count);
      for (LeafWriter leaf : leaves) {
        leaf.finish();
      }
      pages.flushToFileWriter(file);
      file.endBlock();

      pages.close();
    }
  }
}
