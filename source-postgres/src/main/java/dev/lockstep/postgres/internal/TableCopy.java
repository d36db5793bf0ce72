package dev.lockstep.postgres.internal;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import dev.lockstep.source.internal.connector.Chunk;
import dev.lockstep.source.internal.connector.SourceTable;
import dev.lockstep.source.internal.jdbc.Sql;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.postgresql.PGConnection;
import org.postgresql.copy.CopyOut;

/**
 * Streams some of a table's rows, by COPY. The server compares keys, by its collations and types.
 */
final class TableCopy {
  private final CopyOut copy;
  private final int[] positions;
  private final int columns;

  TableCopy(Connection connection, SourceTable table, int[] positions, String condition)
      throws SQLException {
    this.positions = positions;
    columns = table.columns().size();
    String chosen =
        quoted(Arrays.stream(positions).mapToObj(i -> table.columns().get(i).name()).toList());
    copy =
        connection
            .unwrap(PGConnection.class)
            .getCopyAPI()
            .copyOut(
                "COPY (SELECT %s FROM %s WHERE %s) TO STDOUT%s"
                    .formatted(
                        chosen,
                        from(table),
                        condition,
                        Postgres.keepsBytes(connection) ? " (ENCODING 'SQL_ASCII')" : ""));
  }

  static TableCopy of(Connection connection, SourceTable table, int[] positions, Chunk range)
      throws SQLException {
    return new TableCopy(connection, table, positions, within(table, range));
  }

  static String within(SourceTable table, Chunk range) {
    return compare(table, ">", range.after()) + " AND " + compare(table, "<=", range.through());
  }

  /** The row that has the key of another, or null. */
  static byte @Nullable [] @Nullable [] find(
      Connection connection, SourceTable table, int[] positions, byte[] @Nullable [] other)
      throws SQLException {
    List<String> key =
        table.key().stream()
            .map(name -> table.columns().indexOf(table.column(name).orElseThrow()))
            .map(position -> new String(requireNonNull(other[position]), UTF_8))
            .toList();
    TableCopy rows = new TableCopy(connection, table, positions, compare(table, "=", key));
    byte @Nullable [] @Nullable [] row = rows.next();
    if (row != null) {
      rows.next();
    }
    return row;
  }

  static Chunk nextChunk(Connection connection, SourceTable table, List<String> after, int rows)
      throws SQLException {
    if (table.key().isEmpty()) {
      return Chunk.WHOLE;
    }
    String sql =
        "SELECT %1$s FROM %2$s WHERE %3$s ORDER BY %1$s OFFSET %4$s LIMIT 1"
            .formatted(
                quoted(table.key()),
                from(table),
                compare(table, ">", after),
                Integer.toString(rows - 1));
    return new Chunk(after, Sql.firstRow(connection, sql));
  }

  /** Without the tables that inherit from it. */
  static String from(SourceTable table) {
    return (SystemCatalog.fingerprint(table).partitioned() ? "" : "ONLY ")
        + Sql.identifier(table.name());
  }

  /** Null after the last row. */
  byte @Nullable [] @Nullable [] next() throws SQLException {
    byte[] line = copy.readFromCopy();
    if (line == null) {
      return null;
    }
    byte[] @Nullable [] cells = new byte[columns][];
    int start = 0;
    for (int position : positions) {
      int end = start;
      boolean escapes = false;
      for (byte letter = line[end]; letter != '\t' && letter != '\n'; letter = line[++end]) {
        escapes |= letter == '\\';
      }
      cells[position] = escapes ? unescape(line, start, end) : Arrays.copyOfRange(line, start, end);
      start = end + 1;
    }
    return cells;
  }

  private static String quoted(List<String> names) {
    return names.stream().map(Sql::identifier).collect(joining(", "));
  }

  private static String compare(SourceTable table, String comparison, List<String> key) {
    return key.isEmpty()
        ? "true"
        : "(%s) %s (%s)"
            .formatted(
                quoted(table.key()),
                comparison,
                key.stream().map(Postgres::literal).collect(joining(", ")));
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
