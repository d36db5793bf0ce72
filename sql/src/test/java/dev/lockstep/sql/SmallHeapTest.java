package dev.lockstep.sql;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.table.testing.ChildJvm;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntFunction;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Statements that are huge, or double at each level, are answered or refused in a small heap. */
class SmallHeapTest {
  /** Deep enough that no machine could finish a statement that doubles. */
  private static final int LEVELS = 40;

  private static final int MILLION = 1_000_000;

  /** The {@code outcome} is its rows, or the SQLSTATE of its refusal. */
  record Case(String name, Supplier<String> query, String outcome) {}

  @Test
  void eachStatementIsAnsweredOrRefused(@TempDir Path folder) throws Exception {
    Path outcomes = folder.resolve("outcomes");
    Process process =
        ChildJvm.of(
                "-Xmx512m",
                "-XX:+ExitOnOutOfMemoryError",
                SmallHeapTest.class.getName(),
                folder.resolve("lake").toString())
            .redirectErrorStream(true)
            .redirectOutput(outcomes.toFile())
            .start();
    try {
      process.waitFor();
    } finally {
      process.destroyForcibly();
    }
    assertThat(Files.readAllLines(outcomes))
        .containsExactlyElementsOf(
            cases().stream().map(each -> each.name + ": " + each.outcome).toList());
  }

  public static void main(String[] arguments) throws SQLException {
    try (Connection db = open(arguments[0])) {
      for (Case each : cases()) {
        System.out.println(each.name + ": " + outcome(db, each));
      }
    }
  }

  static Connection open(String lake) throws SQLException {
    Connection db = DriverManager.getConnection("jdbc:lockstep:" + lake);
    SqlTest.sql(
        db, "CREATE TABLE t (k INT PRIMARY KEY, n BIGINT); INSERT INTO t VALUES (1, 1), (2, NULL)");
    return db;
  }

  static String outcome(Connection db, Case each) {
    try {
      return String.join(";", SqlTest.query(db, each.query.get()));
    } catch (SQLException e) {
      return e.getSQLState();
    }
  }

  static List<Case> cases() {
    List<Case> cases = new ArrayList<>();
    for (String template :
        List.of(
            "NULLIF(@, 0)",
            "COALESCE(@, 0)",
            "NVL(@, 0)",
            "GREATEST(@, 0, -1)",
            "LEAST(5, @)",
            "IF(@ = 1, 1, 0)",
            "CASE @ WHEN 0 THEN 0 WHEN 1 THEN 1 END",
            "CASE WHEN @ BETWEEN 1 AND 2 THEN 1 END",
            "CASE WHEN 1 BETWEEN SYMMETRIC @ AND 2 THEN 1 END",
            "CASE WHEN @ IN (1, 2) THEN 1 END",
            "CASE WHEN (@, 1) IN ((1, 1), (2, 2)) THEN 1 END",
            "CASE WHEN (@, 1) < (1, 2) THEN 1 END",
            "CASE WHEN @ IS DISTINCT FROM 0 THEN 1 END",
            "CASE WHEN @ NOT LIKE '2' THEN 1 END",
            "ROUND(@) + 0",
            "(SELECT @)",
            "(SELECT MIN(k) FROM t WHERE k = @)",
            "CASE WHEN (DATE '2024-01-01', INTERVAL '1' DAY * @) OVERLAPS (DATE '2024-01-01', DATE"
                + " '2024-02-01') THEN 1 END")) {
      cases.add(
          new Case(template, () -> "SELECT " + nested(template, "k") + " FROM t WHERE k = 1", "1"));
    }
    for (String template :
        List.of(
            "CASE @ WHEN 0, 2 THEN 0 WHEN 1, 3 THEN 1 END",
            "CASE WHEN @ = SOME (1, 2) THEN 1 END",
            "(SELECT MAX(k) + @ AS z FROM t HAVING z + z > 0)",
            "(SELECT DISTINCT @ FROM t GROUP BY 1)",
            "EXTRACT(DAY FROM DATE '2024-01-01' + INTERVAL '1' DAY * CASE WHEN (DATE '2024-01-01',"
                + " DATE '2024-01-01' + INTERVAL '1' DAY * @) CONTAINS DATE '2024-01-01' THEN 1"
                + " END)")) {
      cases.add(new Case(template, () -> "SELECT " + nested(template, "k") + " FROM t", "54000"));
    }
    String join = "SELECT x.k FROM @ x JOIN @ y ON x.k = y.k";
    cases.addAll(
        List.of(
            new Case("WITH, joined", () -> with(join), "2"),
            new Case("WITH, united", () -> with("SELECT k FROM @ UNION SELECT k FROM @"), "2"),
            new Case(
                "WITH, in subqueries",
                () -> with("SELECT k FROM @ WHERE k IN (SELECT k FROM @)"),
                "2"),
            new Case(
                "WITH, doubling its rows",
                () -> with("SELECT k FROM @ UNION ALL SELECT k FROM @"),
                "53200"),
            new Case(
                "WITH, on an outer row",
                () ->
                    "SELECT ("
                        + with(join).replace("FROM t", "FROM t WHERE k = o.k")
                        + ") FROM t o",
                "54000"),
            new Case(
                "views",
                () ->
                    "CREATE VIEW c0 AS SELECT k FROM t;"
                        + levels(
                            i ->
                                "CREATE VIEW c%d AS %s;"
                                    .formatted(i, join.replace("@", "c" + (i - 1))),
                            "")
                        + "SELECT COUNT(*) FROM c"
                        + LEVELS,
                "2"),
            new Case(
                "a condition on doubling columns",
                () -> "SELECT n FROM " + nested("(SELECT n + n AS n FROM @)", "t") + " WHERE n > 0",
                Long.toString(1L << LEVELS)),
            new Case(
                "a doubling type",
                () -> "SELECT * FROM " + nested("(SELECT ROW(k, k) AS k FROM @)", "t"),
                "54000"),
            new Case(
                "a doubling array",
                () ->
                    "SELECT CARDINALITY(k) FROM "
                        + nested("(SELECT k || k AS k FROM @)", "(SELECT ARRAY[1] AS k)"),
                "53200"),
            new Case(
                "a doubling text",
                () -> "SELECT LENGTH(" + nested("REPLACE(@, 'a', 'aaaa')", "'a'") + ")",
                "53200"),
            new Case(
                "CUBE",
                () -> "SELECT 1 FROM t GROUP BY CUBE " + list(LEVELS, i -> "k + " + i),
                "54000"),
            new Case(
                "ROLLUP",
                () -> "SELECT 1 FROM t GROUP BY " + levels(i -> "ROLLUP (k + " + i + ")", ", "),
                "54000"),
            new Case(
                "OR",
                () ->
                    "SELECT k FROM t WHERE "
                        + list(3000, i -> "k = " + (i + 2)).replace(",", " OR "),
                "2"),
            new Case(
                "LIKE",
                () -> "SELECT '" + "a".repeat(200) + "' LIKE '" + "%a".repeat(LEVELS) + "b'",
                "false"),
            new Case(
                "IN, text",
                () ->
                    "SELECT k FROM t WHERE 'k' || k NOT IN "
                        + list(MILLION, i -> "'k" + (i + 2) + "'"),
                "1"),
            new Case(
                "IN, rows",
                () -> "SELECT k FROM t WHERE (k, n) IN " + list(MILLION / 4, i -> "(" + i + ", 1)"),
                "1"),
            new Case(
                "IN, expressions",
                () -> "SELECT k FROM t WHERE k IN " + list(MILLION / 4, i -> i + " + 2"),
                "54000"),
            new Case(
                "IN, too long",
                () -> "SELECT k FROM t WHERE k IN " + list(5 * MILLION, i -> "1"),
                "54000"),
            new Case(
                "IN, numbers",
                () ->
                    "DELETE FROM t WHERE k IN "
                        + list(MILLION, i -> i + 2 + "")
                        + "; SELECT k FROM t",
                "1")));
    return cases;
  }

  /** The template in place of its own at sign, over and over. */
  private static String nested(String template, String innermost) {
    String text = innermost;
    for (int i = 0; i < LEVELS; i++) {
      text = template.replace("@", text);
    }
    return text;
  }

  /** Each WITH has the one before it in place of the template's at signs. */
  private static String with(String template) {
    return "WITH c0 AS (SELECT k FROM t), "
        + levels(i -> "c%d AS (%s)".formatted(i, template.replace("@", "c" + (i - 1))), ", ")
        + " SELECT COUNT(*) FROM c"
        + LEVELS;
  }

  private static String levels(IntFunction<String> level, String separator) {
    return IntStream.rangeClosed(1, LEVELS).mapToObj(level).collect(joining(separator));
  }

  private static String list(int size, IntFunction<String> value) {
    return IntStream.range(0, size).mapToObj(value).collect(joining(",", "(", ")"));
  }
}
