package dev.lockstep.postgres.internal;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import dev.lockstep.source.internal.connector.Chunk;
import dev.lockstep.source.internal.connector.EncodedRows;
import dev.lockstep.source.internal.connector.SourceTable;
import dev.lockstep.table.internal.row.ByteSink;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import org.apache.flink.table.data.writer.BinaryWriter;
import org.postgresql.PGConnection;
import org.postgresql.copy.CopyOut;

/**
 * Streams a range of a table by binary COPY, which spares the server printing values and us parsing
 * them.
 */
final class BinaryCopy {
  /** The signature, the flags, and the length of an extension that no server has. */
  private static final int HEADER_BYTES = 19;

  private final CopyOut copy;
  private final EncodedRows.Target[] targets;
  private final BinaryValues.Decoder[] decoders;
  private int start = HEADER_BYTES;

  BinaryCopy(
      Connection connection, SourceTable table, List<EncodedRows.Target> columns, Chunk range)
      throws SQLException {
    List<BinaryValues.Form> forms = columns.stream().map(BinaryValues::formOf).toList();
    targets = columns.toArray(EncodedRows.Target[]::new);
    decoders = forms.stream().map(BinaryValues.Form::decoder).toArray(BinaryValues.Decoder[]::new);
    copy =
        connection
            .unwrap(PGConnection.class)
            .getCopyAPI()
            .copyOut(
                "COPY (SELECT %s FROM %s WHERE %s) TO STDOUT (FORMAT binary)"
                    .formatted(
                        forms.stream().map(BinaryValues.Form::expression).collect(joining(", ")),
                        TableCopy.from(table),
                        TableCopy.within(table, range)));
  }

  /**
   * See {@link EncodedRows#next}. A message has one row: its count of values, and each after its
   * length.
   */
  boolean next(BinaryWriter row) throws SQLException {
    byte[] message = requireNonNull(copy.readFromCopy());
    int at = start + Short.BYTES;
    start = 0;
    if (at == message.length) {
      // That was the trailer. Only the next read tells whether the statement has succeeded.
      copy.readFromCopy();
      return false;
    }
    for (int column = 0; column < decoders.length; column++) {
      int length = ByteSink.intAt(message, at);
      at += Integer.BYTES;
      if (length < 0) {
        targets[column].cells().accept(null);
      } else {
        decoders[column].decode(message, at, at + length, row, column);
        at += length;
      }
    }
    return true;
  }
}
