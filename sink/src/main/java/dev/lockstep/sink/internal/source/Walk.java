package dev.lockstep.sink.internal.source;

import java.io.IOException;
import java.util.List;
import org.apache.flink.table.data.RowData;
import org.jspecify.annotations.Nullable;

/** The way through one slice of one commit. */
interface Walk {
  /** The rows of the next key, which may be none; null at the end. No checkpoint parts them. */
  @Nullable List<? extends RowData> next() throws IOException;

  /** Where another walk would have to go on. */
  Cursor position();
}
