package dev.lockstep.source.internal.runtime;

import dev.lockstep.sink.Change;
import dev.lockstep.sink.internal.wire.Detail;
import dev.lockstep.table.TableDefinition;
import dev.lockstep.table.internal.row.ByteSink;
import java.util.List;
import java.util.function.Consumer;
import org.apache.flink.core.memory.MemorySegment;
import org.apache.flink.core.memory.MemorySegmentFactory;
import org.apache.flink.table.data.binary.BinaryRowData;

/**
 * Rows on their way from a copier's thread to its task's. They are encoded while the copier still
 * has their values in its cache, and lie in one array, which costs the collector nothing.
 */
public final class CopiedRows {
  private final List<TableDefinition> targets;

  /** Each row follows the number of its target, and its length. */
  private final ByteSink bytes;

  CopiedRows(List<TableDefinition> targets, int expectedBytes) {
    this.targets = targets;
    bytes = new ByteSink(expectedBytes);
  }

  void add(int target, BinaryRowData row) {
    bytes.putInt(target);
    bytes.putInt(row.getSizeInBytes());
    bytes.put(row);
  }

  /** Each change is valid only until the next. */
  public void forEach(Consumer<Change> sink) {
    MemorySegment[] memory = {MemorySegmentFactory.wrap(bytes.array())};
    List<Change> changes =
        targets.stream()
            .map(
                table ->
                    new Change(
                        Change.Kind.COPIED_ROW,
                        table,
                        new BinaryRowData(table.rowType().getFieldCount()),
                        new Detail.Encoded()))
            .toList();
    for (int at = 0; at < bytes.length(); ) {
      Change change = changes.get(ByteSink.intAt(bytes.array(), at));
      int length = ByteSink.intAt(bytes.array(), at + Integer.BYTES);
      at += 2 * Integer.BYTES;
      ((BinaryRowData) change.rowData()).pointTo(memory, at, length);
      sink.accept(change);
      at += length;
    }
  }

  int size() {
    return bytes.length();
  }
}
