package dev.lockstep.table.internal.parquet;

import org.apache.flink.table.data.writer.BinaryWriter;
import org.apache.parquet.column.ColumnReader;
import org.apache.parquet.column.impl.ColumnReaderImpl;
import org.apache.parquet.column.page.PageReader;
import org.apache.parquet.io.api.Binary;
import org.apache.parquet.io.api.PrimitiveConverter;
import org.apache.parquet.schema.PrimitiveType;

/** Walks the values of one leaf column in one row group. */
final class LeafCursor implements FieldReader, StoredValue {
  /** Values are pulled from the reader, so nothing is ever pushed to this. */
  private static final PrimitiveConverter UNUSED = new PrimitiveConverter() {};

  private final ColumnReader reader;
  private final ParquetScalars.Decoder decoder;
  private final int present;

  LeafCursor(ColumnShape leaf, PrimitiveType stored, PageReader pages) {
    reader = new ColumnReaderImpl(leaf.descriptor(stored), pages, UNUSED, null);
    decoder = ParquetScalars.decoder(leaf.type(), stored.getPrimitiveTypeName());
    present = leaf.definition();
  }

  int definition() {
    return reader.getCurrentDefinitionLevel();
  }

  int repetition() {
    return reader.getCurrentRepetitionLevel();
  }

  @Override
  public void readInto(BinaryWriter row, int position) {
    if (definition() == present) {
      decoder.decode(this, row, position);
    } else {
      row.setNullAt(position);
    }
    reader.consume();
  }

  @Override
  public void skip() {
    if (definition() == present) {
      reader.skip();
    }
    reader.consume();
  }

  @Override
  public boolean getBoolean() {
    return reader.getBoolean();
  }

  @Override
  public int getInt() {
    return reader.getInteger();
  }

  @Override
  public long getLong() {
    return reader.getLong();
  }

  @Override
  public float getFloat() {
    return reader.getFloat();
  }

  @Override
  public double getDouble() {
    return reader.getDouble();
  }

  @Override
  public Binary getBinary() {
    return reader.getBinary();
  }
}
