package dev.lockstep.sql.internal.change;

import static java.util.Objects.requireNonNull;

import dev.lockstep.committer.internal.transaction.OpenTransaction;
import dev.lockstep.sql.internal.query.Execution;
import dev.lockstep.sql.internal.value.SqlError;
import dev.lockstep.sql.internal.value.StoredValues;
import dev.lockstep.sql.internal.value.Values;
import dev.lockstep.table.RowReader;
import dev.lockstep.table.TableDefinition;
import dev.lockstep.table.internal.row.RowEncoder;
import java.io.Closeable;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.binary.BinaryRowData;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.types.RowKind;
import org.jspecify.annotations.Nullable;

/**
 * One statement's changes, until all are known. Rows go and change first, and new keys come last,
 * so that an UPDATE may move keys onto one another's places.
 */
public final class Pending implements Closeable {
  private static final long STRETCH_BYTES = 4 << 20;

  private final Target target;
  private final RowType rowType;
  private final RowEncoder encoder;
  private final Spool replacing;
  private final Spool adding;
  private final Consumer<@Nullable Object[]> listener;
  private long count;

  /** The {@code listener} is told of each row as it will be, or of a deleted one as it was. */
  public Pending(Target target, Consumer<@Nullable Object[]> listener) {
    this.listener = listener;
    TableDefinition definition = target.layout.schema().toDefinition(target.name());
    this.target = target;
    rowType = definition.rowType();
    encoder = new RowEncoder(definition);
    replacing = new Spool(target.fields.size());
    adding = new Spool(target.fields.size());
  }

  /** How many rows were inserted, updated or deleted so far. */
  public long count() {
    return count;
  }

  void insert(@Nullable Object[] row) throws IOException {
    count++;
    listener.accept(row);
    adding.add(encode(RowKind.INSERT, row));
  }

  /** Without a row after, it deletes. */
  void replace(@Nullable Object[] before, @Nullable Object @Nullable [] after) throws IOException {
    count++;
    listener.accept(after == null ? before : after);
    if (after != null && target.identityOf(before).equals(target.identityOf(after))) {
      for (int id : target.layout.schema().orderingIds()) {
        int position = target.layout.schema().positionOf(id);
        if (after[position] != null
            && Values.compare(requireNonNull(after[position]), requireNonNull(before[position]))
                < 0) {
          throw outranked(after);
        }
      }
      replacing.add(encode(RowKind.INSERT, after));
      return;
    }
    replacing.add(encode(RowKind.DELETE, before));
    if (after != null) {
      adding.add(encode(RowKind.INSERT, after));
    }
  }

  /** If this fails, the transaction has some of the changes, and must be rolled back. */
  public void writeTo(OpenTransaction transaction, Execution run) throws IOException {
    for (List<BinaryRowData> rows = replacing.take(STRETCH_BYTES);
        !rows.isEmpty();
        rows = replacing.take(STRETCH_BYTES)) {
      write(rows, transaction, run);
    }
    for (List<BinaryRowData> rows = adding.take(STRETCH_BYTES);
        !rows.isEmpty();
        rows = adding.take(STRETCH_BYTES)) {
      if (target.layout.schema().isKeyed()) {
        add(rows, transaction, run);
      } else {
        write(rows, transaction, run);
      }
    }
  }

  @Override
  public void close() throws IOException {
    try (replacing) {
      adding.close();
    }
  }

  private void add(List<BinaryRowData> rows, OpenTransaction transaction, Execution run)
      throws IOException {
    Map<List<@Nullable Object>, @Nullable Object[]> byKey = new HashMap<>();
    for (RowData stored : rows) {
      @Nullable Object[] row = StoredValues.plain(stored, rowType);
      if (byKey.put(target.identityOf(row), row) != null) {
        throw duplicate(row);
      }
    }
    List<List<Object>> keys =
        byKey.values().stream()
            .map(row -> target.keyOf(row).stream().map(StoredValues::constant).toList())
            .toList();
    RowData present = transaction.lookUp(target.name(), keys).next();
    if (present != null) {
      throw duplicate(StoredValues.plain(present, rowType));
    }
    write(rows, transaction, run);
    if (target.layout.schema().ordering() != null) {
      // A row may have lost to the tombstone of its key.
      RowReader written = transaction.lookUp(target.name(), keys);
      for (RowData row = written.next(); row != null; row = written.next()) {
        byKey.remove(target.identityOf(StoredValues.plain(row, rowType)));
      }
      if (!byKey.isEmpty()) {
        throw outranked(byKey.values().iterator().next());
      }
    }
  }

  private void write(List<BinaryRowData> rows, OpenTransaction transaction, Execution run)
      throws IOException {
    String table = target.name().toString();
    for (RowData row : rows) {
      run.tick();
      transaction.writeChecked(table, row);
    }
  }

  private BinaryRowData encode(RowKind kind, @Nullable Object[] values) {
    RowData row = StoredValues.row(values, target.types);
    row.setRowKind(kind);
    return encoder.encode(row);
  }

  private SqlError duplicate(@Nullable Object[] row) {
    return new SqlError(
        SqlError.DUPLICATE_KEY,
        "Duplicate key: %s already has a row with the primary key %s. Use UPDATE or MERGE to change it."
            .formatted(target.name(), Target.describe(target.keyOf(row))));
  }

  private SqlError outranked(@Nullable Object[] row) {
    return new SqlError(
        SqlError.CHECK_FAILED,
        "The row %s of %s would lose to an earlier version by its ordering.field. Give that column a value at least as high."
            .formatted(Target.describe(target.keyOf(row)), target.name()));
  }
}
