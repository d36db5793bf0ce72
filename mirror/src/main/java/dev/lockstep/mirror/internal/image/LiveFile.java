package dev.lockstep.mirror.internal.image;

import dev.lockstep.table.internal.parquet.DataFile;
import java.io.IOException;
import org.apache.flink.util.function.SupplierWithException;
import org.roaringbitmap.RoaringBitmap;

/**
 * A data file with at least one row that a reader must see.
 *
 * @param dead how many of its rows are masked
 * @param digest of its path and its mask
 * @param mask the positions of those rows; it may have to be read
 */
public record LiveFile(
    DataFile file,
    long dead,
    String digest,
    SupplierWithException<RoaringBitmap, IOException> mask) {
  public static LiveFile whole(DataFile file) {
    return new LiveFile(file, 0, "", RoaringBitmap::new);
  }

  public String path() {
    return file.path();
  }
}
