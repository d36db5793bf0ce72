package dev.lockstep.table.internal.scan;

import dev.lockstep.table.internal.parquet.DataFileReader;
import dev.lockstep.table.internal.row.ByteSink;
import dev.lockstep.table.internal.row.KeyEncoder;
import dev.lockstep.table.internal.run.Run;
import dev.lockstep.table.internal.schema.Schema;
import dev.lockstep.table.internal.storage.Storage;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.IntIterator;
import org.roaringbitmap.RoaringBitmap;

/** The live rows of one file, found with no merge: by its mask, and by the keys of later runs. */
final class MaskedFile implements Winners {
  /** Later runs with more rows than this are not held in memory; the bucket is merged instead. */
  private static final long MOST_LATER_KEYS = 250_000;

  private static final long MOST_LATER_BYTES = 16 << 20;

  private final DataFileReader file;
  private final IntIterator dead;
  private int nextDead = -1;
  private final KeyEncoder keys;
  private final ByteSink key = new ByteSink();
  private final List<byte[]> laterKeys;
  private int nextLater;

  MaskedFile(DataFileReader file, RoaringBitmap mask, KeyEncoder keys, List<byte[]> laterKeys) {
    this.file = file;
    this.dead = mask.getBatchIterator().asIntIterator(new int[256]);
    this.keys = keys;
    this.laterKeys = laterKeys;
  }

  /** The sorted keys of the runs that no mask covers, if they may simply override and are few. */
  static Optional<List<byte[]>> keysOf(Storage storage, Schema schema, Split later)
      throws IOException {
    long rows = later.runs().stream().mapToLong(Run::rows).sum();
    if (rows > MOST_LATER_KEYS || (rows > 0 && schema.ordering() != null)) {
      return Optional.empty();
    }
    Schema deciding = schema.decidingFields();
    KeyEncoder encoder = KeyEncoder.ofKey(deciding);
    ByteSink key = new ByteSink();
    List<byte[]> keys = new ArrayList<>();
    long bytes = 0;
    Merge merge = Merge.of(storage, deciding, later.bucket(), later.runs());
    for (DataFileReader winner = merge.next();
        winner != null && bytes <= MOST_LATER_BYTES;
        winner = merge.next()) {
      encoder.encode(winner.row(), key);
      keys.add(key.toArray());
      bytes += key.length();
    }
    return bytes <= MOST_LATER_BYTES ? Optional.of(keys) : Optional.empty();
  }

  @Override
  public @Nullable DataFileReader next() throws IOException {
    while (file.step()) {
      while (nextDead < file.position()) {
        nextDead = dead.hasNext() ? dead.next() : Integer.MAX_VALUE;
      }
      if (nextDead != file.position()) {
        file.begin();
        if (!isOverwritten()) {
          return file;
        }
      }
    }
    return null;
  }

  private boolean isOverwritten() {
    if (nextLater == laterKeys.size()) {
      return false;
    }
    keys.encode(file.row(), key);
    int order = 1;
    while (nextLater < laterKeys.size()
        && (order = key.compareWith(laterKeys.get(nextLater), laterKeys.get(nextLater).length))
            > 0) {
      nextLater++;
    }
    return order == 0;
  }
}
