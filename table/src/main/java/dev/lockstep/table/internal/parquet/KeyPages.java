package dev.lockstep.table.internal.parquet;

import dev.lockstep.table.internal.row.ByteSink;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;
import org.apache.flink.table.types.logical.LogicalTypeFamily;
import org.apache.parquet.format.ColumnChunk;
import org.apache.parquet.format.ColumnIndex;
import org.apache.parquet.format.PageLocation;
import org.apache.parquet.format.RowGroup;
import org.jspecify.annotations.Nullable;

/** Narrows the search for a key in a row group, by the page index of the key's first column. */
final class KeyPages {
  private final ColumnShape column;
  private final ParquetScalars.Decoder decoder;
  private final List<PageLocation> pages;
  private final int rows;

  /** Absent for floating-point numbers, which Parquet orders in its own way. */
  private final @Nullable ColumnIndex index;

  KeyPages(Footer footer, RowGroup group, ColumnShape column) throws IOException {
    ColumnChunk chunk = footer.chunk(group, column);
    this.column = column;
    decoder =
        ParquetScalars.decoder(column.type(), footer.storedType(column).getPrimitiveTypeName());
    pages = footer.pagesOf(chunk).getPage_locations();
    rows = Math.toIntExact(group.getNum_rows());
    index =
        column.type().is(LogicalTypeFamily.APPROXIMATE_NUMERIC)
            ? null
            : footer.boundsOfPages(chunk).orElse(null);
  }

  /**
   * How an encoded value stands to the first value of a key. No encoding is the start of another.
   */
  static int compare(ByteSink value, ByteSink key) {
    return value.compareWith(key.array(), Math.min(value.length(), key.length()));
  }

  /** All rows before it are below the key. */
  int firstRowReaching(ByteSink key) {
    return index == null ? 0 : firstRow(index.getMax_values(), key, 0);
  }

  /** All rows from it on are above the key. */
  int firstRowPast(ByteSink key) {
    return index == null ? rows : firstRow(index.getMin_values(), key, 1);
  }

  private int firstRow(List<ByteBuffer> bounds, ByteSink key, int leastOrder) {
    int low = 0;
    for (int high = bounds.size(); low < high; ) {
      int middle = (low + high) >>> 1;

      if (compare(ChunkBounds.decode(column, decoder, bounds.get(middle)).encoded(), key)
          < leastOrder) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    return low == pages.size() ? rows : (int) pages.get(low).getFirst_row_index();
  }
}
