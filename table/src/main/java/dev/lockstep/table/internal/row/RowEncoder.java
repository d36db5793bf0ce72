package dev.lockstep.table.internal.row;

import static java.util.Objects.requireNonNull;

import dev.lockstep.table.LockstepException;
import dev.lockstep.table.TableDefinition;
import dev.lockstep.table.internal.config.Count;
import dev.lockstep.table.internal.config.TableOptions;
import java.util.List;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.binary.BinaryRowData;
import org.apache.flink.table.data.writer.BinaryRowWriter;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.types.RowKind;

/**
 * The gate that every row passes before a checkpoint can hold it: checks it against its table's
 * definition and makes it binary. Whatever passes can be written and read back exactly.
 */
public final class RowEncoder {
  public static final int MAX_ROW_BYTES = 64 << 20;

  private final TableDefinition table;
  private final ValueCopier[] upsertCopiers;
  private final ValueCopier[] deleteCopiers;
  private final BinaryRowData encoded;
  private final BinaryRowWriter writer;

  public RowEncoder(TableDefinition table) {
    this.table = table;
    List<RowType.RowField> columns = table.rowType().getFields();
    String ordering = table.options().get(TableOptions.ORDERING_FIELD.key());
    upsertCopiers = new ValueCopier[columns.size()];
    deleteCopiers = new ValueCopier[columns.size()];
    for (int i = 0; i < columns.size(); i++) {
      RowType.RowField column = columns.get(i);
      boolean decidesWinner =
          table.primaryKey().contains(column.getName()) || column.getName().equals(ordering);
      upsertCopiers[i] =
          ValueCopier.of(decidesWinner ? column.getType().copy(false) : column.getType());
      deleteCopiers[i] =
          decidesWinner || table.partitionKeys().contains(column.getName())
              ? upsertCopiers[i]
              : (from, at, to) -> to.setNullAt(at);
    }
    encoded = new BinaryRowData(columns.size());
    writer = new BinaryRowWriter(encoded);
  }

  /**
   * Returns a row of kind INSERT, or a tombstone of kind DELETE that holds only the key, the
   * partition and the ordering field. It is valid until the next call.
   *
   * @throws LockstepException if the table cannot take the row
   */
  public BinaryRowData encode(RowData row) {
    if (row.getArity() != upsertCopiers.length) {
      throw refusal(
          "it has %s, and the table has %s. Give the row and the definition the same layout"
              .formatted(
                  Count.of(row.getArity(), "field"), Count.of(upsertCopiers.length, "column")));
    }
    RowKind kind = row.getRowKind();
    if (kind != RowKind.INSERT && table.primaryKey().isEmpty()) {
      throw refusal(
          "it is of kind %s, and a table without a primary key only appends. Declare a key"
              .formatted(kind));
    }
    boolean delete = kind == RowKind.DELETE || kind == RowKind.UPDATE_BEFORE;
    begin().writeRowKind(delete ? RowKind.DELETE : RowKind.INSERT);
    ValueCopier[] copiers = delete ? deleteCopiers : upsertCopiers;
    for (int column = 0; column < copiers.length; column++) {
      copy(copiers[column], row, column);
    }
    return end();
  }

  /**
   * Opens an upsert for a caller that writes the values itself, and answers for those that it does
   * not {@link #copy}.
   */
  public BinaryRowWriter begin() {
    writer.reset();
    writer.writeRowKind(RowKind.INSERT);
    return writer;
  }

  /** Checks one value, and copies it into the open upsert. */
  public void copy(RowData from, int column) {
    copy(upsertCopiers[column], from, column);
  }

  /** Returns the open row, which is valid until the next one begins. */
  public BinaryRowData end() {
    writer.complete();
    if (encoded.getSizeInBytes() > MAX_ROW_BYTES) {
      throw refusal(
          "it has %d bytes, and the limit is %d. Keep large objects elsewhere"
              .formatted(encoded.getSizeInBytes(), MAX_ROW_BYTES));
    }
    return encoded;
  }

  private void copy(ValueCopier copier, RowData from, int column) {
    try {
      copier.copy(from, column, writer);
    } catch (ValueCopier.Misfit e) {
      throw misfit(column, requireNonNull(e.getMessage()));
    } catch (ClassCastException e) {
      throw misfit(column, "an object that is not Flink's internal form of that type");
    }
  }

  /** Names the column but not the value, which may be a secret. */
  private LockstepException misfit(int position, String what) {
    RowType.RowField column = table.rowType().getFields().get(position);
    return refusal(
        "its column '%s' of type %s holds %s. Correct the value upstream, or change the definition"
            .formatted(column.getName(), column.getType().asSummaryString(), what));
  }

  private LockstepException refusal(String reason) {
    return new LockstepException("Table %s cannot take a row: %s.".formatted(table.name(), reason));
  }
}
