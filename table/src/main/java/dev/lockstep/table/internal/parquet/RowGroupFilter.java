package dev.lockstep.table.internal.parquet;

import dev.lockstep.table.internal.row.ByteSink;
import dev.lockstep.table.internal.row.ValueEncoder;
import dev.lockstep.table.internal.schema.Field;

/** Decides from a column's bounds whether a row group or a page is worth reading. */
public interface RowGroupFilter {
  /** The scalar column whose bounds it looks at. */
  Field field();

  /** The bounds are as the column's {@link ValueEncoder} encodes them. */
  boolean mayMatch(ByteSink min, ByteSink max);
}
