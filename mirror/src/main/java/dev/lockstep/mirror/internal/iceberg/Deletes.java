package dev.lockstep.mirror.internal.iceberg;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.lockstep.mirror.internal.image.DeletionVector;
import dev.lockstep.mirror.internal.image.LiveFile;
import dev.lockstep.table.internal.parquet.DataFileReader;
import dev.lockstep.table.internal.parquet.DataFileWriter;
import dev.lockstep.table.internal.schema.Field;
import dev.lockstep.table.internal.schema.Schema;
import dev.lockstep.table.internal.storage.RandomIds;
import dev.lockstep.table.internal.storage.Storage;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.data.binary.BinaryRowData;
import org.apache.flink.table.data.writer.BinaryRowWriter;
import org.apache.flink.table.types.logical.BigIntType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.VarCharType;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.FileMetadata;
import org.apache.iceberg.MetadataColumns;
import org.apache.iceberg.Metrics;
import org.apache.iceberg.RowDelta;
import org.apache.iceberg.puffin.Blob;
import org.apache.iceberg.puffin.BlobMetadata;
import org.apache.iceberg.puffin.Puffin;
import org.apache.iceberg.puffin.PuffinWriter;
import org.apache.iceberg.puffin.StandardBlobTypes;
import org.apache.iceberg.types.Types;
import org.roaringbitmap.IntIterator;
import org.roaringbitmap.RoaringBitmap;
import org.roaringbitmap.RoaringBitmapWriter;

/**
 * Turns masks into position deletes, or from format 3 on into deletion vectors. Each delete file is
 * for one data file, and has in its name the digest of the mask that it completes.
 */
final class Deletes {
  /** A growing mask adds a file of just its new positions, until there are so many. */
  private static final int MOST_FILES = 6;

  private static final Field PATH =
      field(MetadataColumns.DELETE_FILE_PATH, VarCharType.STRING_TYPE);
  private static final Field POSITION = field(MetadataColumns.DELETE_FILE_POS, new BigIntType());
  private static final Schema POSITIONS =
      new Schema(
          List.of(PATH, POSITION),
          List.of(PATH.id(), POSITION.id()),
          List.of(),
          null,
          null,
          1,
          null);

  private final Storage storage;
  private final StorageIo io;
  private final Draft draft;
  private final RowDelta change;

  Deletes(Storage storage, Draft draft, RowDelta change) {
    this.storage = storage;
    this.io = draft.io();
    this.draft = draft;
    this.change = change;
  }

  /** Goes from the delete files that a data file has to some that hold exactly its mask. */
  void update(LiveFile live, DataFile data, List<DeleteFile> present) throws IOException {
    if (present.stream().mapToLong(DeleteFile::recordCount).sum() == live.dead()
        && (live.dead() == 0
            || present.stream().anyMatch(file -> file.location().contains(live.digest())))) {
      return;
    }
    RoaringBitmap mask = live.mask().get();
    boolean vectors = draft.current().formatVersion() >= 3;
    RoaringBitmap deleted =
        vectors || present.size() >= MOST_FILES ? new RoaringBitmap() : read(present);
    if (!deleted.isEmpty() && mask.contains(deleted)) {
      mask = RoaringBitmap.andNot(mask, deleted);
    } else {
      present.forEach(change::removeDeletes);
    }
    if (!mask.isEmpty()) {
      String stem = draft.metadataFileLocation("deletes-" + live.digest() + "-" + RandomIds.next());
      FileMetadata.Builder entry =
          FileMetadata.deleteFileBuilder(draft.current().spec())
              .ofPositionDeletes()
              .withPartition(data.partition())
              .withReferencedDataFile(data.location());
      change.addDeletes(
          vectors
              ? writeVector(entry, stem + ".puffin", data, mask)
              : writePositions(entry, stem + ".parquet", data, mask));
    }
  }

  private RoaringBitmap read(List<DeleteFile> files) throws IOException {
    RoaringBitmap positions = new RoaringBitmap();
    for (DeleteFile file : files) {
      RoaringBitmapWriter<RoaringBitmap> sorted = RoaringBitmapWriter.writer().get();
      DataFileReader reader =
          DataFileReader.withoutTombstones(
              storage, io.pathOf(file.location()), POSITIONS.withFields(List.of(POSITION)));
      while (reader.advance()) {
        sorted.add((int) reader.row().getLong(0));
      }
      positions.or(sorted.get());
    }
    return positions;
  }

  private DeleteFile writePositions(
      FileMetadata.Builder entry, String uri, DataFile data, RoaringBitmap mask)
      throws IOException {
    byte[] path = data.location().getBytes(UTF_8);
    BinaryRowData row = new BinaryRowData(2);
    BinaryRowWriter fields = new BinaryRowWriter(row);
    fields.writeString(0, StringData.fromBytes(path));
    fields.complete();
    try (DataFileWriter writer =
        DataFileWriter.withoutTombstones(storage, io.pathOf(uri), POSITIONS)) {
      for (IntIterator positions = mask.getIntIterator(); positions.hasNext(); ) {
        row.setLong(1, positions.next());
        writer.write(row);
      }
      // Older readers find a delete file's data file by these bounds.
      Map<Integer, ByteBuffer> bounds = Map.of(PATH.id(), ByteBuffer.wrap(path));
      return entry
          .withPath(uri)
          .withFormat(FileFormat.PARQUET)
          .withFileSizeInBytes(writer.finish(null).bytes())
          .withMetrics(
              new Metrics(mask.getLongCardinality(), null, null, null, null, bounds, bounds))
          .build();
    }
  }

  private DeleteFile writeVector(
      FileMetadata.Builder entry, String uri, DataFile data, RoaringBitmap mask)
      throws IOException {
    PuffinWriter writer = Puffin.write(io.newOutputFile(uri)).createdBy("Lockstep").build();
    BlobMetadata blob;
    try (writer) {
      blob =
          writer.write(
              new Blob(
                  StandardBlobTypes.DV_V1,
                  List.of(MetadataColumns.ROW_POSITION.fieldId()),
                  -1,
                  -1,
                  ByteBuffer.wrap(DeletionVector.encode(mask)),
                  null,
                  Map.of(
                      "referenced-data-file",
                      data.location(),
                      "cardinality",
                      Long.toString(mask.getLongCardinality()))));
    }
    return entry
        .withPath(uri)
        .withFormat(FileFormat.PUFFIN)
        .withFileSizeInBytes(writer.fileSize())
        .withContentOffset(blob.offset())
        .withContentSizeInBytes(blob.length())
        .withRecordCount(mask.getLongCardinality())
        .build();
  }

  private static Field field(Types.NestedField column, LogicalType type) {
    return new Field(column.fieldId(), column.name(), column.name(), type, List.of());
  }
}
