package dev.lockstep.table.internal.parquet;

import dev.lockstep.table.internal.row.ValueCopier;
import java.util.function.Function;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.writer.BinaryWriter;

/** Reads one field of a row group, row by row. Each row takes exactly one call of either kind. */
interface FieldReader {
  /** For a column that the file is too old to have. */
  FieldReader ABSENT =
      new FieldReader() {
        @Override
        public void readInto(BinaryWriter row, int position) {
          row.setNullAt(position);
        }

        @Override
        public void skip() {}
      };

  void readInto(BinaryWriter row, int position);

  void skip();

  /** An array, map or row. */
  final class Nested implements FieldReader {
    private final NestedAssembler assembler;
    private final ValueCopier copier;
    private final GenericRowData holder;

    Nested(ColumnShape shape, Function<ColumnShape, LeafCursor> open, int arity) {
      assembler = new NestedAssembler(shape, open);
      copier = ValueCopier.of(shape.type().copy(true));
      holder = new GenericRowData(arity);
    }

    @Override
    public void readInto(BinaryWriter row, int position) {
      holder.setField(position, assembler.read());
      copier.copy(holder, position, row);
    }

    @Override
    public void skip() {
      assembler.skipRow();
    }
  }
}
