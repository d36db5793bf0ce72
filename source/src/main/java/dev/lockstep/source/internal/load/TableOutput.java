package dev.lockstep.source.internal.load;

import static java.util.Objects.requireNonNull;

import dev.lockstep.sink.Change;
import dev.lockstep.source.internal.index.ChildIndex;
import dev.lockstep.source.internal.index.KeyIndex;
import dev.lockstep.source.internal.transform.Mode;
import dev.lockstep.source.internal.transform.Replica;
import dev.lockstep.table.TableDefinition;
import dev.lockstep.table.internal.config.PartitionUnit;
import java.io.IOException;
import java.util.BitSet;
import java.util.List;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.types.RowKind;
import org.jspecify.annotations.Nullable;

/**
 * Emits one table's rows to its targets, each into its partition, and keeps its index equal to
 * them.
 */
final class TableOutput {
  private final Context context;
  private final TableIndex index;
  private final @Nullable PartitionUnit unit;
  private final List<TableDefinition> definitions;
  private final RowType type;

  /** The position of {@link Replica#DELETED_AT}, or -1. */
  private final int deletedAt;

  /** That of a time which partitions the table outside its key, or -1. */
  private final int time;

  /** All but what {@link KeyIndex} knows of a row. */
  private final BitSet unindexed = new BitSet();

  /** It is for the table's present replica. */
  TableOutput(Context context, TableIndex index, Replica replica) {
    this.context = context;
    this.index = index;
    unit = replica.mapping().unit().orElse(null);
    definitions = replica.definitions();
    type = replica.rowType();
    deletedAt = replica.mode() == Mode.SOFT_DELETE ? type.getFieldIndex(Replica.DELETED_AT) : -1;
    List<String> partition = replica.lake().partitionKeys();
    time = replica.rowsMove() ? type.getFieldIndex(partition.get(partition.size() - 1)) : -1;
    unindexed.set(0, type.getFieldCount());
    KeyIndex.columnsOf(replica).forEach(column -> unindexed.clear(type.getFieldIndex(column)));
  }

  /** Takes an upsert, or a tombstone with the time of its delete. */
  void write(GenericRowData row, long micros) throws IOException {
    boolean deletes = row.getRowKind() == RowKind.DELETE;
    if (!index.needsKeys()) {
      index(row, row);
      emit(row);
      return;
    }
    List<GenericRowData> stored = requireNonNull(index.members()).rowsOf(row);
    GenericRowData stays =
        !deletes ? row : deletedAt >= 0 && !stored.isEmpty() ? stored.get(0) : null;
    for (GenericRowData old : stored) {
      if (stays == null || !areInOnePartition(old, stays)) {
        old.setRowKind(RowKind.DELETE);
        emit(old);
      }
    }
    if (!deletes) {
      emit(row);
    } else if (stays != null && stays.isNullAt(deletedAt)) {
      stays.setField(deletedAt, Versions.timeOf(micros));
      emit(stays, unindexed, /* mayBeGone= */ false);
    }
    index(row, stays == null ? row : stays);
  }

  /**
   * Takes an upsert that keeps the values which its key has at some positions. A key that a load
   * has left in several partitions stays in all of them, and so in the index, until the change that
   * has moved it comes.
   */
  void write(GenericRowData row, BitSet gaps, boolean mayBeGone) throws IOException {
    KeyIndex members = index.members();
    indexChild(row);
    if (members != null && members.rowsOf(row).size() < 2) {
      members.apply(row);
    }
    emit(row, gaps, mayBeGone);
  }

  /**
   * Whether the index knows that the lake has a row's key just once, and in the row's partition.
   */
  boolean isInPlace(GenericRowData row) {
    KeyIndex keys = index.members();
    List<GenericRowData> stored = keys == null ? List.of() : keys.rowsOf(row);
    return stored.size() == 1
        && (deletedAt < 0 || stored.get(0).isNullAt(deletedAt))
        && areInOnePartition(stored.get(0), row);
  }

  /** Takes a deleted row whose key the lake lacks. */
  void keepDeleted(GenericRowData row) {
    requireNonNull(index.members()).apply(row);
    emit(row);
  }

  void truncate(long micros) throws IOException {
    if (deletedAt >= 0) {
      requireNonNull(index.members()).visit(key -> write(key, micros));
    } else {
      definitions.forEach(lake -> context.journal.emit(Change.truncate(lake)));
      index.clear();
    }
  }

  /** Emits a row that no index is to know of. */
  void emit(GenericRowData row) {
    for (TableDefinition lake : definitions) {
      context.journal.emit(Change.row(lake, row));
    }
  }

  private void emit(GenericRowData row, BitSet gaps, boolean mayBeGone) {
    definitions.forEach(
        lake -> context.journal.emit(Change.partialRow(lake, row, gaps, mayBeGone)));
  }

  /** The source has {@code row}, and the lake {@code stored}. */
  private void index(GenericRowData row, GenericRowData stored) throws IOException {
    indexChild(row);
    KeyIndex members = index.members();
    if (members != null) {
      members.apply(stored);
    }
  }

  private void indexChild(GenericRowData row) throws IOException {
    ChildIndex children = index.children();
    if (children != null) {
      children.apply(row, context::collate);
    }
  }

  private boolean areInOnePartition(GenericRowData a, GenericRowData b) {
    if (time < 0 || a.isNullAt(time) || b.isNullAt(time)) {
      return time < 0 || a.isNullAt(time) == b.isNullAt(time);
    }
    LogicalType own = type.getTypeAt(time);
    return requireNonNull(unit).numberOf(PartitionUnit.millisAt(a, time, own))
        == unit.numberOf(PartitionUnit.millisAt(b, time, own));
  }
}
