package dev.lockstep.table.internal.parquet;

import dev.lockstep.table.internal.row.ArrayAsRow;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import org.apache.flink.table.data.ArrayData;
import org.apache.flink.table.data.DecimalData;
import org.apache.flink.table.data.MapData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.binary.BinaryRowData;
import org.apache.flink.table.data.binary.BinarySegmentUtils;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.utils.LogicalTypeChecks;
import org.apache.parquet.column.ColumnDescriptor;
import org.jspecify.annotations.Nullable;

/** Spreads one field of a row over the column writers of its leaves. */
final class FieldShredder {
  @FunctionalInterface
  private interface Present {
    void write(RowData row, int position, int repetition);
  }

  /** How a binary row holds a value that goes into a page as it is. */
  private enum Slot {
    INT,
    LONG,
    BYTES,
    OTHER
  }

  private final Slot slot;
  private final @Nullable LeafWriter leaf;
  private final int definition;
  private final List<LeafWriter> leaves = new ArrayList<>();
  private final Present present;

  FieldShredder(ColumnShape shape, Function<ColumnDescriptor, LeafWriter> open) {
    definition = shape.definition();
    slot = slotOf(shape.type());
    if (shape.isLeaf()) {
      LeafWriter column = open.apply(shape.descriptor(shape.toParquet().asPrimitiveType()));
      ParquetScalars.Encoder encoder = ParquetScalars.encoder(shape.type());
      leaf = column;
      leaves.add(column);
      present =
          (row, at, repetition) -> encoder.encode(row, at, column.next(repetition, definition));
      return;
    }
    leaf = null;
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

  /** For a table's own column. The common types take no call that the compiler cannot inline. */
  void write(BinaryRowData row, int position) {
    if (leaf == null || slot == Slot.OTHER || row.isNullAt(position)) {
      write(row, position, 0);
    } else if (slot == Slot.BYTES) {
      leaf.next(0, definition).addBytes(row, position);
    } else {
      leaf.next(0, definition).add(slot == Slot.INT ? row.getInt(position) : row.getLong(position));
    }
  }

  void write(RowData row, int position, int repetition) {
    if (row.isNullAt(position)) {
      writeNulls(repetition, definition - 1);
    } else {
      present.write(row, position, repetition);
    }
  }

  private static Slot slotOf(LogicalType type) {
    return switch (type.getTypeRoot()) {
      case INTEGER, DATE -> Slot.INT;
      case BIGINT -> Slot.LONG;
      case DECIMAL ->
          DecimalData.isCompact(LogicalTypeChecks.getPrecision(type)) ? Slot.LONG : Slot.OTHER;
      case CHAR, VARCHAR, BINARY, VARBINARY ->
          BinarySegmentUtils.LITTLE_ENDIAN ? Slot.BYTES : Slot.OTHER;
      default -> Slot.OTHER;
    };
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
    for (LeafWriter each : leaves) {
      each.next(repetition, level);
    }
  }
}
