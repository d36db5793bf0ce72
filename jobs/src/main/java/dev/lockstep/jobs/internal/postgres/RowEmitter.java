package dev.lockstep.jobs.internal.postgres;

import dev.lockstep.sink.Change;
import dev.lockstep.table.LockstepException;
import dev.lockstep.table.TableDefinition;
import dev.lockstep.table.internal.config.Options;
import java.time.DateTimeException;
import java.util.Arrays;
import java.util.List;
import java.util.function.Consumer;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.types.RowKind;
import org.jspecify.annotations.Nullable;

/** Turns the text of one source table's rows into changes of its lake tables. */
final class RowEmitter {
  private final SourceTable table;
  private final List<TableDefinition> targets;
  private final TextValues.Parser[] parsers;
  private final int[] keyPositions;

  RowEmitter(SourceTable table, Options tableOptions) {
    this.table = table;
    targets = table.definitions(tableOptions);
    parsers =
        table.columns().stream()
            .map(column -> TextValues.parser(column.type()))
            .toArray(TextValues.Parser[]::new);
    keyPositions = table.key().stream().mapToInt(targets.get(0).rowType()::getFieldIndex).toArray();
  }

  SourceTable table() {
    return table;
  }

  boolean haveSameKey(byte[] @Nullable [] a, byte[] @Nullable [] b) {
    return Arrays.stream(keyPositions)
        .allMatch(position -> Arrays.equals(a[position], b[position]));
  }

  /** Takes each column's text, or null. */
  void emit(RowKind kind, byte[] @Nullable [] values, Consumer<Change> out) {
    GenericRowData row = new GenericRowData(kind, parsers.length);
    for (int i = 0; i < parsers.length; i++) {
      byte[] text = values[i];
      if (text != null) {
        row.setField(i, parse(i, text));
      }
    }
    for (TableDefinition target : targets) {
      out.accept(Change.row(target, row));
    }
  }

  void emitTruncate(Consumer<Change> out) {
    targets.forEach(target -> out.accept(Change.truncate(target)));
  }

  private Object parse(int position, byte[] text) {
    try {
      return parsers[position].parse(text);
    } catch (IllegalArgumentException | DateTimeException e) {
      SourceTable.Column column = table.columns().get(position);
      // The cause would quote the value, which may be a secret.
      throw new LockstepException(
          "Column '%s' of source table %s holds a value that %s cannot: NaN, infinity, 24:00, or an array with several dimensions or other bounds. Correct the value, then %s"
              .formatted(
                  column.name(), table.name(), column.type().asSummaryString(), Cures.RELOAD));
    }
  }
}
