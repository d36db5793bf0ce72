package dev.lockstep.table.internal.parquet;

import dev.lockstep.table.internal.row.ArrayAsRow;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import org.apache.flink.table.data.ArrayData;
import org.apache.flink.table.data.MapData;
import org.apache.flink.table.data.RowData;
import org.apache.parquet.column.ColumnDescriptor;

/** Spreads one field of a row over the column writers of its leaves. */
final class FieldShredder {
  @FunctionalInterface
  private interface Present {
    void write(RowData row, int position, int repetition);
  }

  private final int definition;
  private final List<LeafWriter> leaves = new ArrayList<>();
  private final Present present;

  FieldShredder(ColumnShape shape, Function<ColumnDescriptor, LeafWriter> open) {
    definition = shape.definition();
    if (shape.isLeaf()) {
      LeafWriter column = open.apply(shape.descriptor(shape.toParquet().asPrimitiveType()));
      ParquetScalars.Encoder encoder = ParquetScalars.encoder(shape.type());
      leaves.add(column);
      present =
          (row, at, repetition) -> encoder.encode(row, at, column.next(repetition, definition));
      return;
    }
    List<FieldShredder> children =
        shape.children().stream().map(child -> new FieldShredder(child, open)).toList();
    children.forEach(child -> leaves.addAll(child.leaves));
    int repeated = shape.repetition() + 1;
    present =
        switch (shape.type().getTypeRoot()) {
          case ROW ->
              (row, at, repetition) ->
                  writeRow(children, row.getRow(at, children.size()), repetition);
          case ARRAY ->
              (row, at, repetition) ->
                  writeEntries(children, repetition, repeated, row.getArray(at));
          default ->
              (row, at, repetition) -> {
                MapData map = row.getMap(at);
                writeEntries(children, repetition, repeated, map.keyArray(), map.valueArray());
              };
        };
  }

  void write(RowData row, int position, int repetition) {
    if (row.isNullAt(position)) {
      writeNulls(repetition, definition - 1);
    } else {
      present.write(row, position, repetition);
    }
  }

  private static void writeRow(List<FieldShredder> fields, RowData row, int repetition) {
    for (int i = 0; i < fields.size(); i++) {
      fields.get(i).write(row, i, repetition);
    }
  }

  /** Writes an array's elements, or a map's keys and values: one array for each child. */
  private void writeEntries(
      List<FieldShredder> children, int first, int repeated, ArrayData... arrays) {
    if (arrays[0].size() == 0) {
      writeNulls(first, definition);
    }
    for (int child = 0; child < arrays.length; child++) {
      RowData entries = new ArrayAsRow(arrays[child]);
      for (int i = 0; i < entries.getArity(); i++) {
        children.get(child).write(entries, i, i == 0 ? first : repeated);
      }
    }
  }

  private void writeNulls(int repetition, int level) {
    for (LeafWriter leaf : leaves) {
      leaf.next(repetition, level);
    }
  }
}
