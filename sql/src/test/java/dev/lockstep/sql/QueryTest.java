package dev.lockstep.sql;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.table.testing.FaultyStorage;
import dev.lockstep.table.testing.Seeds;
import java.math.BigDecimal;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.IntFunction;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.assertj.core.api.ListAssert;
import org.assertj.core.api.SoftAssertions;
import org.junit.jupiter.api.Test;

/** Queries give what DuckDB gives, on random rows with nulls: in its order, if they ask for one. */
class QueryTest extends SqlTest {
  private static final String QUERIES =
      """
      SELECT * FROM a
      SELECT id, n + 1, n * id, -n, MOD(id, 3), ABS(n), d * 2, d - n FROM a WHERE n > -3 AND s <> 'b'
      SELECT id FROM a WHERE id IN (3, 3, 7, 999) OR id = 11
      SELECT id FROM a WHERE id = 3.5 OR id = 4.0
      SELECT id FROM a WHERE id > 2.5 AND id <= 9 AND n BETWEEN -2 AND 2
      SELECT id FROM a WHERE n NOT IN (1, NULL) OR s IN ('a', 'é😀')
      SELECT id, n IS NULL, n IS DISTINCT FROM 1, (n > 0) IS NOT TRUE, NOT (n > 0), NULLIF(n, 1), COALESCE(n, id) FROM a
      SELECT id, CASE WHEN n > 0 THEN 'plus' WHEN n < 0 THEN 'a minus' END, CASE s WHEN 'a' THEN 1 ELSE 0 END FROM a
      SELECT id, UPPER(s), s || '!', LENGTH(s), SUBSTRING(s FROM 2), s LIKE 'a%', s ILIKE 'A_', REPLACE(s, 'a', 'xy'), TRIM(' ' || s), POSITION('b' IN s) FROM a
      SELECT id, CAST(n AS STRING), CAST(CAST(id AS VARCHAR) AS INT), GREATEST(id, 5), ROUND(d, 2), SIGN(id) FROM a
      SELECT id, t, EXTRACT(YEAR FROM t), CAST(t AS DATE), t + INTERVAL '1' MONTH, t - INTERVAL '90' MINUTE FROM a WHERE t > DATE '2026-01-05'
      SELECT COUNT(*), COUNT(n), COUNT(DISTINCT n), SUM(n), SUM(d), MIN(s), MAX(t), AVG(n), COUNT(*) FILTER (WHERE n > 0) FROM a
      SELECT COUNT(*), SUM(n), MAX(s) FROM a WHERE id < 0
      SELECT s, n > 0 AS plus, SUM(d) AS total FROM a GROUP BY s, plus HAVING COUNT(*) > 1
      SELECT s, n, GROUPING(s, n), COUNT(*) FROM a GROUP BY ROLLUP (s, n)
      SELECT n, STRING_AGG(s, '+' ORDER BY id DESC), BOOL_AND(id > 3) FROM a GROUP BY n
      SELECT DISTINCT s FROM a
      SELECT * FROM (SELECT id, n FROM a ORDER BY n DESC NULLS LAST, id LIMIT 7 OFFSET 2) top7 WHERE id > 5
      SELECT a.id, b.k FROM a JOIN b ON a.id = b.a_id
      SELECT a.id, b.k FROM b JOIN a ON a.id = b.a_id + 1 AND a.n < b.k WHERE a.s <> 'a'
      SELECT a.id, b.k FROM a, b WHERE a.n = b.a_id AND b.k > 3
      SELECT a.id, b.k FROM a LEFT JOIN b ON a.id = b.a_id AND a.n > 0 AND b.k > 2
      SELECT a.id, b.k FROM b LEFT JOIN a ON a.id = b.a_id AND a.n > 0 WHERE a.id IS NULL
      SELECT a.id, b.k FROM a RIGHT JOIN b ON a.id = b.a_id WHERE b.k > 4
      SELECT a.id, b.k FROM a FULL JOIN b ON a.id = b.a_id AND a.n > 0 WHERE a.s IS NULL
      SELECT x.id, y.id, b.k FROM b JOIN a x ON x.id = b.a_id JOIN a y ON y.id = x.n
      SELECT b.k, c.v FROM b JOIN c ON c.p = 'a' AND c.q = b.a_id
      SELECT * FROM c WHERE p IN ('a', 'b') AND q IN (1, 2, 3)
      SELECT k, total FROM b JOIN (SELECT n, SUM(id) AS total FROM a GROUP BY n) g ON g.n = b.a_id
      SELECT id FROM a WHERE id IN (SELECT a_id FROM b)
      SELECT id, n NOT IN (SELECT a_id FROM b), n IN (SELECT k FROM b WHERE k < 0) FROM a
      SELECT id FROM a WHERE n > ALL (SELECT q FROM c WHERE q < 3) OR n < ANY (SELECT -q FROM c)
      SELECT id FROM a WHERE NOT EXISTS (SELECT 1 FROM b WHERE b.a_id = a.id AND b.k > a.n)
      SELECT k, (SELECT s FROM a WHERE a.id = b.a_id), (SELECT COUNT(*) FROM a WHERE a.n = b.a_id) FROM b
      SELECT a.id, b.k FROM a JOIN b ON a.id = b.a_id WHERE EXISTS (SELECT 1 FROM c WHERE c.q = b.k AND c.v > a.n)
      SELECT id FROM a WHERE EXISTS (SELECT 1 FROM b WHERE b.a_id = a.id AND EXISTS (SELECT 1 FROM c WHERE c.q = a.n AND c.v < b.k))
      SELECT n, SUM(id) FROM a GROUP BY n HAVING SUM(id) > (SELECT AVG(id) FROM a)
      WITH big AS (SELECT * FROM a WHERE n > 0) SELECT x.id FROM big x JOIN big y ON x.id = y.n
      SELECT n FROM a UNION SELECT k FROM b
      SELECT d FROM a UNION ALL SELECT CAST(k AS DECIMAL(9, 2)) FROM b
      SELECT n FROM a INTERSECT SELECT a_id FROM b
      SELECT n FROM a EXCEPT ALL SELECT a_id FROM b
      SELECT id, ROW_NUMBER() OVER (PARTITION BY s ORDER BY id), RANK() OVER (ORDER BY n), DENSE_RANK() OVER (ORDER BY n), LAG(n) OVER (ORDER BY id) FROM a
      SELECT id, SUM(n) OVER (ORDER BY n), SUM(d) OVER (PARTITION BY s), AVG(n) OVER (ORDER BY id ROWS BETWEEN 2 PRECEDING AND 1 FOLLOWING) FROM a
      SELECT id, m FROM a, LATERAL (SELECT MAX(k) AS m FROM b WHERE b.a_id = a.id) best
      SELECT n, (SELECT COUNT(*) FROM b WHERE b.a_id = a.n) FROM a GROUP BY n
      SELECT s, n FROM a GROUP BY s, n HAVING EXISTS (SELECT 1 FROM b WHERE b.k = a.n)
      SELECT a.id, b.k FROM a JOIN b ON a.id = b.a_id AND b.k > (SELECT MIN(v) FROM c WHERE c.q = a.n)
      SELECT x.id, (SELECT MAX(k) FROM b WHERE b.a_id = y.id) FROM a x JOIN a y ON x.n = y.id
      SELECT id, (SELECT MAX(k) FROM b WHERE b.a_id = a.id) FROM a WHERE EXISTS (SELECT 1 FROM c WHERE c.q = a.n) ORDER BY n, id LIMIT 5
      SELECT k FROM b WHERE EXISTS (SELECT 1 FROM busy WHERE busy.n = b.k) AND k > 1
      SELECT * FROM (VALUES (1, 'a'), (2, 'bcd')) v (x, y) WHERE y = 'a'
      SELECT id, n, s FROM a ORDER BY n, s DESC, id
      SELECT id, d, t FROM a ORDER BY t DESC NULLS LAST, d NULLS FIRST, -id
      SELECT s, SUM(d) AS total FROM a GROUP BY s ORDER BY total DESC, 1
      SELECT id FROM a WHERE n <> 0 ORDER BY ABS(n), id DESC LIMIT 9 OFFSET 3
      SELECT n FROM a UNION SELECT k FROM b ORDER BY 1 DESC
      SELECT DISTINCT s, n > 0 FROM a ORDER BY 2, 1
      SELECT * FROM (SELECT id, d FROM a ORDER BY d DESC, id) x WHERE id > 3 LIMIT 6
      SELECT id, (n, id) > (0, 20), (s, n) <> ('a', 1), (n + 0, s) IN ((1, 'a'), (2, 'b')) FROM a WHERE n IS NOT NULL AND s IS NOT NULL
      SELECT id, n + 1 IN (1, 2, NULL), d * 2 NOT BETWEEN -9 AND n, CASE n + 1 WHEN 1 THEN 'one' WHEN id THEN s END FROM a
      """;

  private final Random random = new Random(Seeds.one());

  @Test
  void queriesGiveWhatDuckDbGives() throws SQLException {
    try (Connection duck = DriverManager.getConnection("jdbc:duckdb:")) {
      String rows =
          """
          CREATE TABLE a (id BIGINT PRIMARY KEY, n INT, s STRING, d DECIMAL(9, 2), t TIMESTAMP);
          CREATE TABLE b (k INT, a_id INT);
          CREATE TABLE c (p STRING, q SMALLINT, v INT, PRIMARY KEY (p, q));
          CREATE VIEW busy AS SELECT * FROM a WHERE EXISTS (SELECT 1 FROM b WHERE b.a_id = a.id);
          """
              + insert(
                  "a",
                  40,
                  id ->
                      "%d, %s, %s, %s, %s"
                          .formatted(
                              id,
                              orNull(random.nextInt(-4, 5)),
                              orNull(List.of("'a'", "'b'", "'ab'", "'é😀'").get(random.nextInt(4))),
                              orNull(BigDecimal.valueOf(random.nextInt(-9999, 9999), 2)),
                              orNull(
                                  "TIMESTAMP '2026-01-%02d 10:00:00.00012%d'"
                                      .formatted(random.nextInt(1, 32), random.nextInt(1, 10)))))
              + insert("b", 25, k -> k + ", " + orNull(random.nextInt(12)))
              + insert(
                  "c",
                  12,
                  q ->
                      "'%s', %d, %d"
                          .formatted(q % 2 == 0 ? "a" : "b", q / 2, random.nextInt(-3, 9)))
              + "UPDATE a SET n = n - 1 WHERE MOD(id, 5) = 0; DELETE FROM a WHERE MOD(id, 9) = 1;";
      sql(rows);
      sql(duck, rows + "SET default_null_order = 'nulls_last_on_asc_first_on_desc'");
      SoftAssertions softly = new SoftAssertions();
      for (String query : Stream.concat(QUERIES.lines(), longLists()).toList()) {
        List<String> expected = query(duck, query);
        ListAssert<String> rowsGiven = softly.assertThat(query(query)).as(query);
        if (isOrdered(query)) {
          rowsGiven.containsExactlyElementsOf(expected);
        } else {
          rowsGiven.containsExactlyInAnyOrderElementsOf(expected);
        }
      }
      softly.assertAll();
    }
  }

  @Test
  void namesIgnoreLetterCaseUnlessQuoted() throws SQLException {
    sql(
        "CREATE TABLE Mixed (Id INT PRIMARY KEY, value STRING, user STRING, \"v\" INT, \"V\" INT);"
            + " INSERT INTO MIXED VALUES (1, 'x', 'me', 2, 3)");
    assertThat(
            query(
                "SELECT M.ID, VALUE, user, \"v\", \"V\" FROM default.mixed m WHERE iD = 1 ORDER BY"
                    + " id"))
        .containsExactly("1|x|me|2|3");
    assertThat(query("SELECT count(*) AS N, ID FROM \"Mixed\" GROUP BY id ORDER BY n"))
        .containsExactly("1|1");
    assertThat(failure("SELECT \"id\" FROM mixed")).contains("line 1, column 8", "'id'");
    assertThat(failure("SELECT * FROM \"mixed\"")).contains("Did you mean 'Mixed'?");
  }

  @Test
  void nestedValuesAreReadAndWritten() throws SQLException {
    sql(
        """
        CREATE TABLE n (id INT PRIMARY KEY, tags ARRAY<STRING>, m MAP<STRING, INT>, r ROW<x INT, y STRING>);
        INSERT INTO n VALUES (1, ARRAY['a', 'bc'], MAP['k', 5], ROW(7, 'z'));
        UPDATE n SET id = 2;
        """);
    assertThat(
            query(
                "SELECT id, tags[2], CARDINALITY(tags), m['k'], n.r.y, tag FROM n, UNNEST(tags) AS"
                    + " u (tag)"))
        .containsExactly("2|bc|2|5|z|a", "2|bc|2|5|z|bc");
  }

  @Test
  void timeTravelReadsAnEarlierCommit() throws Exception {
    openWallets();
    String first = query("SELECT MAX(\"commit\") FROM sys.timeline").get(0);
    sql("UPDATE wallets SET cents = 5 WHERE owner = 1");
    assertThat(
            query(
                "SELECT w.cents, wallets.cents FROM wallets w JOIN wallets VERSION AS OF "
                    + first
                    + " USING (owner) WHERE w.owner = 1"))
        .containsExactly("5|1000");
    assertThat(
            query(
                "SELECT cents FROM wallets FOR SYSTEM_TIME AS OF TIMESTAMP '2999-01-01 00:00:00' AS"
                    + " w WHERE owner = 1"))
        .containsExactly("5");
    assertThat(failure("SELECT * FROM wallets VERSION AS OF 'none'")).contains("no tag 'none'");
  }

  @Test
  void aTimeInAnySpellingRulesPartitionsOutAndACountOpensNoFile() throws Exception {
    sql(
        connect("sql.time-zone=Asia/Tokyo"),
        """
        CREATE TABLE log (made TIMESTAMP_LTZ(6), id INT) PARTITIONED BY (made);
        INSERT INTO log VALUES (TIMESTAMP '2026-02-28 23:59:59.999999', 1), (TIMESTAMP '2026-03-01 00:00:00', 2);
        """);
    List<FaultyStorage.Call> calls = new CopyOnWriteArrayList<>();
    hook(FaultyStorage.recording(calls));
    Supplier<Long> opened =
        () ->
            calls.stream()
                .map(FaultyStorage.Call::path)
                .filter(path -> path.contains("log/data"))
                .distinct()
                .count();

    // Other options of the warehouse give a connection caches of its own.
    Connection tokyo = connect("sql.time-zone=Asia/Tokyo", "retry.max-attempts=3");
    assertThat(query(tokyo, "SELECT COUNT(*) FROM log")).containsExactly("2");
    assertThat(opened.get()).isZero();
    for (String time :
        List.of("TIMESTAMP '2026-03-01 00:00:00'", "DATE '2026-03-01'", "'2026-03-01 00:00:00'")) {
      assertThat(query(tokyo, "SELECT id FROM log WHERE made >= " + time)).containsExactly("2");
      assertThat(opened.get()).as(time).isOne();
    }
    assertThat(
            query(tokyo, "SELECT id FROM log WHERE made > TIMESTAMP '2026-02-28 23:59:59.9999985'"))
        .containsExactlyInAnyOrder("1", "2");
    assertThat(
            query(tokyo, "SELECT id FROM log WHERE made < TIMESTAMP '2026-02-28 23:59:59.9999991'"))
        .containsExactly("1");
  }

  @Test
  void aStatementByKeyReadsOnlyThePagesThatItNeeds() throws Exception {
    sql(
        """
        CREATE TABLE digits (d INT);
        INSERT INTO digits VALUES (0), (1), (2), (3), (4), (5), (6), (7), (8), (9);
        CREATE TABLE big (id BIGINT PRIMARY KEY, note STRING) WITH ('buckets' = '1');
        INSERT INTO big SELECT n, MD5(CAST(n AS STRING)) FROM (
          SELECT a.d + 10 * b.d + 100 * c.d + 1000 * d.d + 10000 * e.d AS n FROM digits a, digits b, digits c, digits d, digits e);
        """);
    for (String statement :
        List.of(
            "UPDATE big SET note = 'x' WHERE id = 77777",
            "UPDATE big SET note = 'y' WHERE id IN " + list(i -> i == 0 ? "33333" : -9 - i + ""),
            "INSERT INTO big VALUES (-1, 'x')",
            "MERGE INTO big USING (VALUES (55555)) s (k) ON id = k WHEN MATCHED THEN DELETE")) {
      List<FaultyStorage.Call> calls = new CopyOnWriteArrayList<>();
      try (Connection fresh = connect("retry.max-attempts=" + statement.length())) {
        hook(FaultyStorage.recording(calls));
        sql(fresh, statement);
      }
      // A footer, and for each of three columns a page and its dictionary. The file has over 50
      // pages.
      assertThat(
              calls.stream()
                  .filter(call -> call.method().equals("read") && call.path().contains("big/data")))
          .as(statement)
          .hasSizeLessThanOrEqualTo(8);
    }
    assertThat(query("SELECT COUNT(*), MIN(id) FROM big")).containsExactly("100000|-1");

    Connection small = connect("sql.memory-limit=1mb");
    assertThat(failure(small, "SELECT * FROM big ORDER BY note"))
        .contains("53200", "sql.memory-limit");
    assertThat(query(small, "SELECT id FROM big ORDER BY id DESC LIMIT 1"))
        .containsExactly("99999");
    sql("CREATE VIEW sorted AS SELECT * FROM big ORDER BY note");
    assertThat(query(small, "SELECT COUNT(note) FROM sorted")).containsExactly("100000");
    assertThat(query(small, "SELECT id FROM sorted WHERE id = 5")).containsExactly("5");
    assertThat(
            query(
                small,
                "WITH b AS (SELECT * FROM big) SELECT MIN(note) < (SELECT MAX(note) FROM b) FROM"
                    + " b"))
        .containsExactly("true");
    sql(small, "UPDATE big SET note = note || note || note");
    assertThat(query("SELECT MAX(LENGTH(note)) FROM big")).containsExactly("96");
  }

  /** By an ORDER BY outside all brackets, or by a LIMIT there, which takes a subquery's order. */
  private static boolean isOrdered(String query) {
    String outside = query.replaceAll("\\([^()]*\\)", "");
    return outside.equals(query) ? query.matches(".*(ORDER BY|LIMIT).*") : isOrdered(outside);
  }

  /** Lists that are long enough to be read without Calcite. */
  private Stream<String> longLists() {
    return Stream.of(
        "SELECT id FROM a WHERE id IN " + list(i -> i % 7 == 0 ? i + ".5" : 3 * i - 9 + ""),
        "SELECT id, n NOT IN %s FROM a".formatted(list(i -> i == 9 ? "NULL" : -2 * i + "")),
        "SELECT id FROM a WHERE d IN " + list(i -> BigDecimal.valueOf(i * 3L, 2) + "0"),
        "SELECT id FROM a WHERE s NOT IN " + list(i -> i == 0 ? "'é😀'" : "'a" + i + "'"),
        "SELECT id FROM a WHERE id IN " + list(i -> "'" + 2 * i + "'"),
        "SELECT id FROM a WHERE CAST(t AS DATE) IN " + list(i -> "DATE '2026-01-1" + i % 9 + "'"),
        "SELECT * FROM c WHERE p = 'a' AND q IN " + list(i -> 2 * i + ""),
        "SELECT * FROM c WHERE (p, q) NOT IN " + list(i -> "('b', " + 2 * i + ")"),
        "SELECT id IN %1$s, COUNT(*) FROM a GROUP BY id IN %1$s".formatted(list(i -> 4 * i + "")));
  }

  private static String list(IntFunction<String> value) {
    return IntStream.range(0, 300).mapToObj(value).collect(joining(", ", "(", ")"));
  }

  private String orNull(Object value) {
    return random.nextInt(6) == 0 ? "NULL" : value.toString();
  }

  private static String insert(String table, int rows, IntFunction<String> values) {
    return IntStream.range(0, rows)
        .mapToObj(values)
        .collect(joining("), (", "INSERT INTO " + table + " VALUES (", ");"));
  }
}
