package dev.lockstep.table.internal.scan;

import dev.lockstep.table.LockstepException;
import dev.lockstep.table.internal.parquet.DataFile;
import dev.lockstep.table.internal.parquet.DataFileReader;
import dev.lockstep.table.internal.parquet.KeyRange;
import dev.lockstep.table.internal.row.ByteSink;
import dev.lockstep.table.internal.row.KeyEncoder;
import dev.lockstep.table.internal.run.Bucket;
import dev.lockstep.table.internal.run.Run;
import dev.lockstep.table.internal.schema.Schema;
import dev.lockstep.table.internal.storage.Storage;
import java.io.IOException;
import java.util.HexFormat;
import java.util.List;
import java.util.function.Consumer;
import java.util.zip.CRC32C;
import org.apache.flink.types.RowKind;

/** Reads every byte of a run, and holds it against what the timeline says. */
public final class RunVerifier {
  private static final int CHUNK_BYTES = 1 << 20;

  private final Storage storage;
  private final Schema schema;
  private final Bucket bucket;
  private final ByteSink key = new ByteSink();
  private final ByteSink previousKey = new ByteSink();

  private RunVerifier(Storage storage, Schema schema, Bucket bucket) {
    this.storage = storage;
    this.schema = schema;
    this.bucket = bucket;
  }

  /** Reports the first fault of each file: in its size, checksums, counts, order or bucket. */
  public static void verify(Storage storage, Schema schema, Run run, Consumer<String> faults)
      throws IOException {
    RunVerifier verifier = new RunVerifier(storage, schema, run.bucket());
    for (DataFile file : run.files()) {
      try {
        verifier.checkBytes(file);
        verifier.checkRows(file);
      } catch (LockstepException e) {
        faults.accept(e.getMessage());
      }
    }
  }

  private void checkBytes(DataFile file) throws IOException {
    file.requireSize(storage);
    long size = file.bytes();
    CRC32C crc = new CRC32C();
    for (long offset = 0; offset < size; offset += CHUNK_BYTES) {
      crc.update(storage.read(file.path(), offset, (int) Math.min(CHUNK_BYTES, size - offset)));
    }
    require((int) crc.getValue() == file.crc(), file, "is corrupt: its checksum does not match");
  }

  private void checkRows(DataFile file) throws IOException {
    DataFileReader reader = new DataFileReader(storage, file, schema, List.of());
    KeyEncoder keys = KeyEncoder.ofKey(schema);
    KeyEncoder partitions = KeyEncoder.ofPartition(schema);
    byte[] expectedPartition = HexFormat.of().parseHex(bucket.partition());
    ByteSink partition = new ByteSink();
    long rows = 0;
    long tombstones = 0;
    String first = "";
    while (reader.advance()) {
      reader.complete();
      partitions.encode(reader.row(), partition);
      require(
          partition.compareWith(expectedPartition, expectedPartition.length) == 0,
          file,
          "holds a row of another partition");
      if (schema.isKeyed()) {
        keys.encode(reader.row(), key);
        checkKey(file);
        first = rows == 0 ? bound() : first;
      }
      rows++;
      tombstones += reader.row().getRowKind() == RowKind.DELETE ? 1 : 0;
    }
    require(
        rows == file.rows() && tombstones == file.tombstones(),
        file,
        "holds another number of rows than the timeline says");
    require(
        !schema.isKeyed() || new KeyRange(first, bound()).equals(file.keys()),
        file,
        "holds another range of keys than the timeline says");
  }

  private void checkKey(DataFile file) {
    require(key.compareWith(previousKey) > 0, file, "holds a key twice or out of order");
    require(
        KeyEncoder.bucketOf(key, bucket.count()) == bucket.index(),
        file,
        "holds a key of another bucket");
    previousKey.clear();
    previousKey.put(key.array(), 0, key.length());
  }

  private String bound() {
    return KeyRange.bound(key.array(), 0, key.length());
  }

  private void require(boolean sound, DataFile file, String otherwise) {
    if (!sound) {
      throw file.damaged(storage, otherwise);
    }
  }
}
