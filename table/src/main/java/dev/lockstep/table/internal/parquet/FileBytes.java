package dev.lockstep.table.internal.parquet;

import dev.lockstep.table.LockstepException;
import dev.lockstep.table.internal.storage.Storage;
import dev.lockstep.table.internal.storage.StoredJson;
import java.io.EOFException;
import java.io.IOException;
import java.nio.file.NoSuchFileException;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * Reads ranges of a data file, and names the file if it is missing, short or fails a checksum. It
 * keeps no handle open, so a merge of any number of runs needs none.
 */
final class FileBytes {
  /** A file up to this size is read in one call, and its whole checksum is checked. */
  private static final int SMALL_FILE_BYTES = 64 << 10;

  /** What an open file on remote storage may hold beyond the pages that are in use. */
  private static final int REMOTE_BYTES = 1 << 20;

  private final Storage storage;
  private final DataFile file;
  private byte @Nullable [] whole;

  FileBytes(Storage storage, DataFile file) throws IOException {
    this.storage = storage;
    this.file = file;
    if (file.bytes() <= (storage.isRemote() ? REMOTE_BYTES : SMALL_FILE_BYTES)) {
      whole = checked(read(0, (int) file.bytes()), file.crc());
    }
  }

  /** How much each of so many columns should fetch at once, when it is read in order. */
  int readAhead(int columns) {
    return whole == null && storage.isRemote() ? REMOTE_BYTES / columns : 0;
  }

  /** The page indexes and the footer. */
  byte[] footer() throws IOException {
    return checked(
        read(file.footerOffset(), Math.toIntExact(file.bytes() - file.footerOffset())),
        file.footerCrc());
  }

  byte[] read(long offset, int length) throws IOException {
    if (whole != null) {
      return Arrays.copyOfRange(whole, (int) offset, (int) offset + length);
    }
    try {
      return storage.read(file.path(), offset, length);
    } catch (NoSuchFileException e) {
      throw file.damaged(storage, "is missing");
    } catch (EOFException e) {
      throw file.damaged(
          storage, "is shorter than the %d bytes that were written".formatted(file.bytes()));
    }
  }

  LockstepException corrupt(String how) {
    return file.damaged(storage, "is corrupt: " + how);
  }

  private byte[] checked(byte[] bytes, int crc) {
    if (StoredJson.crc(bytes, 0, bytes.length) != crc) {
      throw corrupt("its checksum does not match");
    }
    return bytes;
  }
}
