package dev.lockstep.jobs.internal.postgres;

import dev.lockstep.sink.Change;
import dev.lockstep.table.internal.config.Options;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.function.Consumer;
import org.apache.flink.types.RowKind;
import org.jspecify.annotations.Nullable;
import org.postgresql.PGConnection;
import org.postgresql.copy.CopyOut;

/** Streams a range of a table's rows, by COPY. */
public final class TableCopy {
  private final RowEmitter emitter;
  private final CopyOut copy;
  private final int columns;

  public TableCopy(Connection connection, SourceTable table, Chunk range, Options tableOptions)
      throws SQLException {
    emitter = new RowEmitter(table, tableOptions);
    columns = table.columns().size();
    copy =
        connection
            .unwrap(PGConnection.class)
            .getCopyAPI()
            .copyOut(
                "COPY (SELECT %s %s) TO STDOUT"
                    .formatted(
                        Chunk.columns(
                            table.columns().stream().map(SourceTable.Column::name).toList()),
                        range.fromWhere(table)));
  }

  /** Emits one row. Returns false if there was none left. */
  public boolean emitNext(Consumer<Change> out) throws SQLException {
    byte[] line = copy.readFromCopy();
    if (line == null) {
      return false;
    }
    byte[] @Nullable [] values = new byte[columns][];
    int start = 0;
    for (int column = 0; column < columns; column++) {
      int end = start;
      while (line[end] != '\t' && line[end] != '\n') {
        end++;
      }
      values[column] = unescape(line, start, end);
      start = end + 1;
    }
    emitter.emit(RowKind.INSERT, values, out);
    return true;
  }

  /** Undoes the escapes that COPY writes. It works in place, since text only gets shorter. */
  private static byte @Nullable [] unescape(byte[] line, int start, int end) {
    if (end - start == 2 && line[start] == '\\' && line[start + 1] == 'N') {
      return null;
    }
    int length = start;
    for (int at = start; at < end; at++) {
      line[length++] = line[at] == '\\' ? escaped(line[++at]) : line[at];
    }
    return Arrays.copyOfRange(line, start, length);
  }

  private static byte escaped(byte letter) {
    return switch (letter) {
      case 'b' -> '\b';
      case 'f' -> '\f';
      case 'n' -> '\n';
      case 'r' -> '\r';
      case 't' -> '\t';
      case 'v' -> 0x0b;
      default -> letter;
    };
  }
}
