package dev.lockstep.table.internal.parquet;

import dev.lockstep.table.internal.row.ByteSink;
import dev.lockstep.table.internal.row.ValueEncoder;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.BitSet;
import java.util.List;
import java.util.Optional;
import org.apache.flink.table.data.binary.BinaryRowData;
import org.apache.flink.table.data.binary.BinaryStringData;
import org.apache.flink.table.data.writer.BinaryRowWriter;
import org.apache.flink.table.types.logical.LogicalTypeFamily;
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

  /** Takes out of some rows of a row group those of the pages that a filter rules out. */
  static void narrow(
      Footer footer, RowGroup group, ColumnShape column, RowGroupFilter filter, BitSet rows)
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
    for (int page = 0; page < pages.size(); page++) {
      if (index.getNull_pages().get(page)
          || !filter.mayMatch(
              decode(column, decoder, index.getMin_values().get(page)).encoded,
              decode(column, decoder, index.getMax_values().get(page)).encoded)) {
        rows.clear(
            (int) pages.get(page).getFirst_row_index(),
            (int)
                (page + 1 < pages.size()
                    ? pages.get(page + 1).getFirst_row_index()
                    : group.getNum_rows()));
      }
    }
  }
}
