package dev.lockstep.table.internal.parquet;

import dev.lockstep.table.internal.row.ByteSink;
import dev.lockstep.table.internal.row.ValueEncoder;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.BitSet;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.function.IntUnaryOperator;
import org.apache.flink.table.data.binary.BinaryRowData;
import org.apache.flink.table.data.binary.BinaryStringData;
import org.apache.flink.table.data.writer.BinaryRowWriter;
import org.apache.flink.table.types.logical.LogicalTypeFamily;
import org.apache.parquet.format.BoundaryOrder;
import org.apache.parquet.format.ColumnChunk;
import org.apache.parquet.format.ColumnIndex;
import org.apache.parquet.format.PageLocation;
import org.apache.parquet.format.RowGroup;
import org.apache.parquet.format.Statistics;

/** What a column chunk's statistics say of its values. */
final class ChunkBounds {
  private ChunkBounds() {}

  static boolean mayMatch(
      Footer footer, RowGroup group, ColumnShape column, RowGroupFilter filter) {

    return of(footer, group, column)
        .map(bounds -> filter.mayMatch(bounds.lower.encoded, bounds.upper.encoded))
        .orElse(true);
  }

  /** A value as the only field of a row, and in the encoding that sorts. */
  record Bound(BinaryRowData row, ByteSink encoded) {}

  record Bounds(Bound lower, Bound upper) {}

  /** Parquet orders NaN and -0 in its own way, so a floating-point column has none. */
  static Optional<Bounds> of(Footer footer, RowGroup group, ColumnShape column) {
    Statistics statistics = footer.chunk(group, column).getMeta_data().getStatistics();
    if (column.type().is(LogicalTypeFamily.APPROXIMATE_NUMERIC)
        || statistics == null
        || !statistics.isSetMin_value()
        || !statistics.isSetMax_value()) {
      return Optional.empty();
    }
    ParquetScalars.Decoder decoder =
        ParquetScalars.decoder(column.type(), footer.storedType(column).getPrimitiveTypeName());
    return Optional.of(
        new Bounds(
            decode(column, decoder, statistics.getMin_value()),
            decode(column, decoder, statistics.getMax_value())));
  }

  static Bound decode(ColumnShape column, ParquetScalars.Decoder decoder, ByteBuffer bound) {
    byte[] bytes = new byte[bound.remaining()];
    bound.duplicate().get(bytes);
    return decode(column, decoder, bytes);
  }

  private static Bound decode(ColumnShape column, ParquetScalars.Decoder decoder, byte[] bound) {
    BinaryRowData holder = new BinaryRowData(1);
    BinaryRowWriter writer = new BinaryRowWriter(holder);
    decoder.decode(new Plain(bound), writer, 0);
    writer.complete();
    ByteSink encoded = new ByteSink();
    ValueEncoder.of(column.type()).encode(holder, 0, encoded);
    return new Bound(holder, encoded);
  }

  private record Plain(byte[] bytes) implements StoredValue {
    @Override
    public boolean getBoolean() {
      return bytes[0] != 0;
    }

    @Override
    public int getInt() {
      return (int) PlainValues.INT.get(bytes, 0);
    }

    @Override
    public long getLong() {
      return (long) PlainValues.LONG.get(bytes, 0);
    }

    @Override
    public BinaryStringData getBytes() {
      return BinaryStringData.fromBytes(bytes);
    }
  }

  /** Takes out of some rows of a row group those of the pages that a column's filters rule out. */
  static void narrow(
      Footer footer,
      RowGroup group,
      ColumnShape column,
      List<? extends RowGroupFilter> filters,
      BitSet rows)
      throws IOException {
    ColumnChunk chunk = footer.chunk(group, column);
    ColumnIndex index =
        column.type().is(LogicalTypeFamily.APPROXIMATE_NUMERIC)
            ? null
            : footer.boundsOfPages(chunk).orElse(null);
    if (index == null) {
      return;
    }
    ParquetScalars.Decoder decoder =
        ParquetScalars.decoder(column.type(), footer.storedType(column).getPrimitiveTypeName());
    List<PageLocation> pages = footer.pagesOf(chunk).getPage_locations();
    IntUnaryOperator firstRow =
        page ->
            (int)
                (page < pages.size() ? pages.get(page).getFirst_row_index() : group.getNum_rows());
    // Ascending pages have bounds in common, so that whole spans of them can be ruled out.
    boolean ascending =
        index.getBoundary_order() == BoundaryOrder.ASCENDING
            && !index.getNull_pages().contains(true);
    Deque<Span> spans = new ArrayDeque<>(List.of(new Span(0, pages.size())));
    while (!spans.isEmpty()) {
      Span span = spans.pop();
      boolean single = span.to - span.from == 1;
      if ((single || ascending)
          && (index.getNull_pages().get(span.from)
              || !allMayMatch(
                  filters,
                  decode(column, decoder, index.getMin_values().get(span.from)),
                  decode(column, decoder, index.getMax_values().get(span.to - 1))))) {
        rows.clear(firstRow.applyAsInt(span.from), firstRow.applyAsInt(span.to));
      } else if (!single) {
        int middle = (span.from + span.to) >>> 1;
        spans.push(new Span(span.from, middle));
        spans.push(new Span(middle, span.to));
      }
    }
  }

  private static boolean allMayMatch(
      List<? extends RowGroupFilter> filters, Bound lower, Bound upper) {
    return filters.stream().allMatch(filter -> filter.mayMatch(lower.encoded, upper.encoded));
  }

  /** Of pages, without the last. */
  private record Span(int from, int to) {}
}
