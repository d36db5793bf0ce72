package dev.lockstep.table.internal.parquet;

import dev.lockstep.table.internal.row.ValueCopier;
import java.util.function.Function;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.writer.BinaryWriter;

/** Reads one field of a row group. Rows that nobody asks for cost little or nothing. */
interface FieldReader {
  /** For a column that the file is too old to have. */
  FieldReader ABSENT = (row, into, position) -> into.setNullAt(position);

  /** Each call is for a later row of the group than the last. */
  void read(int row, BinaryWriter into, int position);

  /** An array, map or row. */
  final class Nested implements FieldReader {
    private final NestedAssembler assembler;
    private final ValueCopier copier;
    private final GenericRowData holder;
    private int next;

    Nested(ColumnShape shape, Function<ColumnShape, LeafCursor> open, int arity) {
      assembler = new NestedAssembler(shape, open);
      copier = ValueCopier.of(shape.type().copy(true));
      holder = new GenericRowData(arity);
    }

    @Override
    public void read(int row, BinaryWriter into, int position) {
      while (next++ < row) {
        assembler.skipRow();
      }
      holder.setField(position, assembler.read());
      copier.copy(holder, position, into);
    }
  }
}
