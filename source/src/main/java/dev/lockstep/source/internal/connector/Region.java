package dev.lockstep.source.internal.connector;

import dev.lockstep.table.Filter;
import java.io.IOException;
import java.util.BitSet;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The rows of some {@link Scope}s, as one session tells them from others. */
public interface Region {
  /** Those that decide whether a row is inside. */
  List<String> columns();

  /** What all rows inside match, so that a scan of the lake can skip files. */
  List<Filter> filters();

  /**
   * Takes each row's {@link #columns} as {@link TextValues#print} gives them, and returns those
   * inside.
   */
  BitSet test(List<List<@Nullable String>> rows) throws IOException;

  /** See {@link TableCopier#read}. */
  TableCopier.Rows read(int[] positions) throws IOException;
}
