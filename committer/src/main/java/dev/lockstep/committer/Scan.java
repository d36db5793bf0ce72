package dev.lockstep.committer;

import dev.lockstep.table.Filter;
import dev.lockstep.table.RowReader;
import java.io.IOException;

/** What to read of a {@link Table}. Immutable. Only Lockstep implements it. */
public interface Scan {
  /** Reads only these columns, in this order. */
  Scan select(String... columns);

  /** Reads only the rows that match this filter too. */
  Scan where(Filter filter);

  /** Starts to stream the rows, in no promised order. */
  RowReader open() throws IOException;
}
