package dev.lockstep.committer;

import dev.lockstep.table.TableDefinition;

/** One table of a {@link Snapshot}. Only Lockstep implements it. */
public interface Table {
  TableDefinition definition();

  /** A scan of all rows and columns, which can be narrowed. */
  Scan scan();
}
