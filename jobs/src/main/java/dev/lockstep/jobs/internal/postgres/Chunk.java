package dev.lockstep.jobs.internal.postgres;

import static java.util.stream.Collectors.joining;

import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;

/**
 * A stretch of a table's keys, each key as the text of its columns. An empty bound is open.
 *
 * @param after the last key before it
 * @param through its last key
 */
public record Chunk(List<String> after, List<String> through) {

  /** The next so many keys. It is open-ended if the table has no more than those. */
  public static Chunk next(Connection connection, SourceTable table, List<String> after, int rows)
      throws SQLException {
    String key = columns(table.key());
    String sql =
        "SELECT %s %s ORDER BY %s OFFSET %s LIMIT 1"
            .formatted(
                key, new Chunk(after, List.of()).fromWhere(table), key, Integer.toString(rows - 1));
    List<String> last = new ArrayList<>();
    try (Statement statement = connection.createStatement()) {
      statement.setEscapeProcessing(false);
      try (ResultSet row = statement.executeQuery(sql)) {
        for (int i = 1, found = row.next() ? table.key().size() : 0; i <= found; i++) {
          last.add(row.getString(i));
        }
      }
    }
    return new Chunk(after, List.copyOf(last));
  }

  /** The server compares keys itself, so its collations and types decide, as in its index. */
  String fromWhere(SourceTable table) {
    return "FROM ONLY %s WHERE %s AND %s"
        .formatted(
            Sql.identifier(table.name()), bound(table, ">", after), bound(table, "<=", through));
  }

  static String columns(List<String> names) {
    return names.stream().map(Sql::identifier).collect(joining(", "));
  }

  private static String bound(SourceTable table, String comparison, List<String> key) {
    return key.isEmpty()
        ? "true"
        : "(%s) %s (%s)"
            .formatted(
                columns(table.key()),
                comparison,
                key.stream().map(Sql::literal).collect(joining(", ")));
  }
}
