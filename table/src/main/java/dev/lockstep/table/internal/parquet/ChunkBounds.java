package dev.lockstep.table.internal.parquet;

import dev.lockstep.table.internal.row.ByteSink;
import dev.lockstep.table.internal.row.ValueEncoder;
import org.apache.flink.table.data.binary.BinaryRowData;
import org.apache.flink.table.data.binary.BinaryStringData;
import org.apache.flink.table.data.writer.BinaryRowWriter;
import org.apache.flink.table.types.logical.LogicalTypeFamily;
import org.apache.parquet.format.RowGroup;
import org.apache.parquet.format.Statistics;

/** Holds a column chunk's statistics against a filter. */
final class ChunkBounds {
  private ChunkBounds() {}

  static boolean mayMatch(
      Footer footer, RowGroup group, ColumnShape column, RowGroupFilter filter) {

    Statistics statistics = footer.chunk(group, column).getMeta_data().getStatistics();
    // Parquet orders NaN and -0 in its own way, so bounds of floating-point columns are not used.
    if (column.type().is(LogicalTypeFamily.APPROXIMATE_NUMERIC)
        || statistics == null
        || !statistics.isSetMin_value()
        || !statistics.isSetMax_value()) {
      return true;
    }
    ParquetScalars.Decoder decoder =
        ParquetScalars.decoder(column.type(), footer.storedType(column).getPrimitiveTypeName());
    return filter.mayMatch(
        encode(column, decoder, statistics.getMin_value()),
        encode(column, decoder, statistics.getMax_value()));
  }

  private static ByteSink encode(ColumnShape column, ParquetScalars.Decoder decoder, byte[] bound) {
    BinaryRowData holder = new BinaryRowData(1);
    BinaryRowWriter writer = new BinaryRowWriter(holder);
    decoder.decode(new Plain(bound), writer, 0);
    writer.complete();
    ByteSink encoded = new ByteSink();
    ValueEncoder.of(column.type()).encode(holder, 0, encoded);
    return encoded;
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
}
