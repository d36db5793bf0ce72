package dev.lockstep.table.internal.parquet;

import dev.lockstep.table.internal.row.ByteSink;
import dev.lockstep.table.internal.row.ValueEncoder;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import org.apache.flink.table.data.binary.BinaryRowData;
import org.apache.flink.table.data.writer.BinaryRowWriter;
import org.apache.flink.table.types.logical.LogicalTypeFamily;
import org.apache.parquet.format.RowGroup;
import org.apache.parquet.format.Statistics;
import org.apache.parquet.io.api.Binary;

/** Holds a column chunk's statistics against a filter. */
final class ChunkBounds {
  private ChunkBounds() {}

  static boolean mayMatch(
      Footer footer, RowGroup group, ColumnShape column, RowGroupFilter filter) {
    if (!footer.has(column)) {
      return false; // All null, and a null matches nothing.
    }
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
    decoder.decode(new Plain(ByteBuffer.wrap(bound).order(ByteOrder.LITTLE_ENDIAN)), writer, 0);
    writer.complete();
    ByteSink encoded = new ByteSink();
    ValueEncoder.of(column.type()).encode(holder, 0, encoded);
    return encoded;
  }

  private record Plain(ByteBuffer bytes) implements StoredValue {
    @Override
    public boolean getBoolean() {
      return bytes.get(0) != 0;
    }

    @Override
    public int getInt() {
      return bytes.getInt(0);
    }

    @Override
    public long getLong() {
      return bytes.getLong(0);
    }

    @Override
    public float getFloat() {
      return bytes.getFloat(0);
    }

    @Override
    public double getDouble() {
      return bytes.getDouble(0);
    }

    @Override
    public Binary getBinary() {
      return Binary.fromConstantByteBuffer(bytes);
    }
  }
}
