package dev.lockstep.sql;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.table.testing.Seeds;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Random joins of several tables give DuckDB's rows, in whichever order they run. */
class JoinOrderTest extends SqlTest {
  private static final int TABLES = 5;
  private static final List<String> COLUMNS = List.of("id", "a", "b");

  private final Random random = new Random(Seeds.one());

  @Test
  void theRowsAreThoseOfTheWrittenOrder() throws SQLException {
    try (Connection duck =
        DriverManager.getConnection("jdbc:duckdb:;autoinstall_known_extensions=false")) {
      for (int table = 0; table < TABLES; table++) {
        String rows =
            IntStream.range(0, 2 + 2 * table)
                .mapToObj(id -> "(%d, %s, %s)".formatted(id, value(), value()))
                .collect(joining(", "));
        String script =
            "CREATE TABLE t%1$d (id INT PRIMARY KEY, a BIGINT, b DECIMAL(4, 1)); INSERT INTO t%1$d VALUES %2$s"
                .formatted(table, rows);
        sql(script);
        sql(duck, script);
      }
      for (int round = 0; round < 300; round++) {
        String query = randomQuery(random.nextInt(3, 6));
        assertThat(query(query).stream().sorted().toList())
            .as(query)
            .isEqualTo(query(duck, query).stream().sorted().toList());
      }
    }
  }

  private String randomQuery(int inputs) {
    StringBuilder from = new StringBuilder(input(0));
    for (int at = 1; at < inputs; at++) {
      String kind = List.of("CROSS", "INNER", "INNER", "INNER", "LEFT").get(random.nextInt(5));
      from.append(
          " %s JOIN %s%s"
              .formatted(
                  kind,
                  input(at),
                  kind.equals("CROSS")
                      ? ""
                      : " ON %s = %s".formatted(column(at), column(random.nextInt(at)))));
    }
    String columns = IntStream.range(0, inputs).mapToObj(this::column).collect(joining(", "));
    return "SELECT %s FROM %s WHERE %s AND %s"
        .formatted(columns, from, condition(inputs), condition(inputs));
  }

  private String input(int alias) {
    return (random.nextInt(4) == 0 ? "(SELECT id, a, b FROM t%d WHERE id <> 1) x%d" : "t%d x%d")
        .formatted(random.nextInt(TABLES), alias);
  }

  private String condition(int inputs) {
    String left = column(random.nextInt(inputs));
    String right = column(random.nextInt(inputs));
    return List.of(
            "%s = %s",
            "%s <= %s",
            "%s > 0",
            "TRUE",
            "((%s = %s AND x0.id < 2) OR (%1$s = %2$s AND x1.a > 1))",
            "((%s = %s AND x0.id < 2) OR x1.a > 1)",
            "EXISTS (SELECT 1 FROM t2 s WHERE s.id = %s)")
        .get(random.nextInt(7))
        .formatted(left, right);
  }

  private String column(int alias) {
    return "x" + alias + "." + COLUMNS.get(random.nextInt(COLUMNS.size()));
  }

  private String value() {
    return random.nextInt(6) == 0 ? "NULL" : Integer.toString(random.nextInt(4));
  }
}
