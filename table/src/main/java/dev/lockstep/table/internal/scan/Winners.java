package dev.lockstep.table.internal.scan;

import dev.lockstep.table.internal.parquet.DataFileReader;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** The rows of one split that have won their keys, tombstones among them. */
interface Winners {
  /** The reader that stands on the next one, with only its deciding fields read; or null. */
  @Nullable DataFileReader next() throws IOException;

  /** Opens its files only when its turn has come. */
  interface Opener {
    Winners open() throws IOException;
  }
}
