package dev.lockstep.jobs.internal.database;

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
  public static final Chunk WHOLE = new Chunk(List.of(), List.of());

  /** The first row of a query as text, or nothing. The query's text is not looked into. */
  public static List<String> firstRow(Connection connection, String sql) throws SQLException {
    List<String> texts = new ArrayList<>();
    try (Statement statement = connection.createStatement()) {
      statement.setEscapeProcessing(false);
      try (ResultSet row = statement.executeQuery(sql)) {
        for (int i = 1, found = row.next() ? row.getMetaData().getColumnCount() : 0;
            i <= found;
            i++) {
          texts.add(row.getString(i));
        }
      }
    }
    return List.copyOf(texts);
  }
}
