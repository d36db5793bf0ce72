package dev.lockstep.table.internal.parquet;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import org.apache.flink.table.data.ArrayData;
import org.apache.flink.table.data.GenericArrayData;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.MapData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.binary.BinaryRowData;
import org.apache.flink.table.data.writer.BinaryRowWriter;
import org.jspecify.annotations.Nullable;

/** Puts an array, map or row together again from the levels of its leaves. */
final class NestedAssembler {
  private final ColumnShape shape;
  private final List<NestedAssembler> children;
  private final List<LeafCursor> leaves;
  private final RowData.FieldGetter scalar;

  NestedAssembler(ColumnShape shape, Function<ColumnShape, LeafCursor> open) {
    this.shape = shape;
    children = shape.children().stream().map(child -> new NestedAssembler(child, open)).toList();
    leaves =
        shape.isLeaf()
            ? List.of(open.apply(shape))
            : children.stream().flatMap(child -> child.leaves.stream()).toList();
    scalar = RowData.createFieldGetter(shape.type(), 0);
  }

  /** Returns the next value in Flink's internal form. */
  @Nullable Object read() {
    if (leaves.get(0).definition() < shape.definition()) {
      leaves.forEach(LeafCursor::skip);
      return null;
    }
    return switch (shape.type().getTypeRoot()) {
      case ROW -> GenericRowData.of(children.stream().map(NestedAssembler::read).toArray());
      case ARRAY -> readEntries().get(0);
      case MAP, MULTISET -> {
        List<ArrayData> entries = readEntries();
        yield new Entries(entries.get(0), entries.get(1));
      }
      default -> readScalar();
    };
  }

  /** Moves past the rest of a row's value. */
  void skipRow() {
    for (LeafCursor leaf : leaves) {
      do {
        leaf.skip();
      } while (leaf.repetition() > 0);
    }
  }

  private @Nullable Object readScalar() {
    BinaryRowData holder = new BinaryRowData(1);
    BinaryRowWriter writer = new BinaryRowWriter(holder);
    leaves.get(0).readNext(writer, 0);
    writer.complete();
    return scalar.getFieldOrNull(holder);
  }

  /** One array for each child: an array's elements, or a map's keys and values. */
  private List<ArrayData> readEntries() {
    boolean empty = leaves.get(0).definition() == shape.definition();
    List<ArrayData> arrays = new ArrayList<>();
    for (NestedAssembler child : children) {
      List<@Nullable Object> values = new ArrayList<>();
      if (empty) {
        child.leaves.forEach(LeafCursor::skip);
      } else {
        do {
          values.add(child.read());
        } while (child.leaves.get(0).repetition() > shape.repetition());
      }
      arrays.add(new GenericArrayData(values.toArray()));
    }
    return arrays;
  }

  /** A map that keeps its entries as they were written, in order. */
  private record Entries(ArrayData keyArray, ArrayData valueArray) implements MapData {
    @Override
    public int size() {
      return keyArray.size();
    }
  }
}
