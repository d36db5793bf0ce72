package dev.lockstep.table.internal.parquet;

import dev.lockstep.table.LockstepException;
import dev.lockstep.table.internal.storage.Storage;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/**
 * What the timeline knows of one Parquet file.
 *
 * @param path relative to the warehouse
 * @param rows how many it holds, tombstones included
 * @param crc the CRC-32C of the whole file
 * @param footerCrc the CRC-32C from {@code footerOffset} to the end: page indexes and footer
 * @param keys the range of its keys; absent if the table has no key
 */
public record DataFile(
    String path,
    long rows,
    long tombstones,
    long bytes,
    int crc,
    long footerOffset,
    int footerCrc,
    @Nullable KeyRange keys) {

  /** The error for a file that is not as the timeline recorded it. */
  public LockstepException damaged(Storage storage, String how) {
    return new LockstepException(
        "Data file %s/%s %s. Restore it from a backup, or reload its table."
            .formatted(storage.location(), path, how));
  }

  /** Throws unless the file is there, as long as it was written. */
  public void requireSize(Storage storage) throws IOException {
    long size = storage.size(path).orElseThrow(() -> damaged(storage, "is missing"));
    if (size != bytes) {
      throw damaged(storage, "has %d bytes, where %d were written".formatted(size, bytes));
    }
  }
}
