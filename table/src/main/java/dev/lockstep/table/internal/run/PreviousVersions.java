package dev.lockstep.table.internal.run;

import dev.lockstep.table.internal.row.ByteSink;
import java.io.IOException;
import org.apache.flink.table.data.RowData;
import org.jspecify.annotations.Nullable;

/** A bucket's rows from before a run that is being written. */
@FunctionalInterface
public interface PreviousVersions {
  /** A key's latest row, valid until the next call; null if it has none. Keys come in order. */
  @Nullable RowData of(ByteSink key) throws IOException;
}
