package dev.lockstep.table;

import java.io.Closeable;
import java.io.IOException;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.RowType;
import org.jspecify.annotations.Nullable;

/** A stream of rows, for one thread. */
public interface RowReader extends Closeable {
  /** The layout of the rows that {@link #next} returns. */
  RowType rowType();

  /**
   * Returns the next row, or null at the end. The row and its values are valid until the next call.
   *
   * @throws LockstepException if a file is missing or corrupt; the message names it
   */
  @Nullable RowData next() throws IOException;
}
