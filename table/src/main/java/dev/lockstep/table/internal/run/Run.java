package dev.lockstep.table.internal.run;

import dev.lockstep.table.internal.parquet.DataFile;
import java.util.List;

/**
 * Files of one bucket that, read one after another, are sorted by key and hold each key once. A run
 * of a keyless table holds its rows as they came.
 */
public record Run(Bucket bucket, List<DataFile> files) {
  /** Tombstones included. */
  public long rows() {
    return files.stream().mapToLong(DataFile::rows).sum();
  }

  public long tombstones() {
    return files.stream().mapToLong(DataFile::tombstones).sum();
  }

  public long bytes() {
    return files.stream().mapToLong(DataFile::bytes).sum();
  }
}
