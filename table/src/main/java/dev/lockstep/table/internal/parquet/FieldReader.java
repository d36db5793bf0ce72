package dev.lockstep.table.internal.parquet;

import dev.lockstep.table.internal.row.ValueCopier;
import dev.lockstep.table.internal.schema.Field;
import dev.lockstep.table.internal.schema.InitialValues;
import java.util.function.Function;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.binary.BinaryRowData;
import org.apache.flink.table.data.writer.BinaryWriter;
import org.apache.flink.types.RowKind;

/** Reads one field of a row group. Rows that nobody asks for cost little or nothing. */
interface FieldReader {
  /** For a column that the file is too old to have. */
  static FieldReader absent(Field field, BinaryRowData target) {
    if (field.initial() == null) {
      return (row, into, position) -> into.setNullAt(position);
    }
    Object initial = InitialValues.parse(field.initial(), field.type());
    ValueCopier copier = ValueCopier.of(field.type().copy(true));
    GenericRowData holder = new GenericRowData(target.getArity());
    return (row, into, position) -> {
      holder.setField(position, target.getRowKind() == RowKind.DELETE ? null : initial);
      copier.copy(holder, position, into);
    };
  }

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
