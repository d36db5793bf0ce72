package dev.lockstep.cli;

import static dev.lockstep.table.testing.PlainRows.values;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.cli.testing.Outcome;
import dev.lockstep.committer.testing.Lakes;
import dev.lockstep.source.internal.transform.Replica;
import dev.lockstep.table.testing.Seeds;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** What arrives in the lake, through the snapshot and through the log. */
class SourceValuesTest extends PostgresTest {
  /** A PostgreSQL type, an expression, and the JSON that the lake must print for it. */
  private static final String[][] CASES = {
    {"bool", "true", "true"},
    {"int2", "-32768", "-32768"},
    {"int4", "2147483647", "2147483647"},
    {"int8", "-9223372036854775808", "-9223372036854775808"},
    {"oid", "4294967295", "4294967295"},
    {"float4", "1.1", "1.1"},
    {"float8", "0.1::float8 + 0.2", "0.30000000000000004"},
    {"float8", "'NaN'", "\"NaN\""},
    {"float8", "'-Infinity'", "\"-Infinity\""},
    {
      "numeric(38, 10)",
      "-9999999999999999999999999999.9999999999",
      "\"-9999999999999999999999999999.9999999999\""
    },
    {"numeric(12, 2)", "5", "\"5.00\""},
    {"numeric", "1e-41", "\"0.00000000000000000000000000000000000000001\""},
    {"numeric(50, 0)", "'NaN'", "\"NaN\""},
    {"text", "E'é\\t\\n\\r\\\\N\\b\\f\\013表'", "\"é\\t\\n\\r\\\\N\\b\\f\\u000B表\""},
    {"text", "E'\\\\N'", "\"\\\\N\""},
    {"varchar(5)", "''", "\"\""},
    {"char(4)", "'ab'", "\"ab  \""},
    {"text", "NULL", "null"},
    {"bytea", "decode('005cff', 'hex')", "\"AFz/\""},
    {"date", "'2024-02-29'", "\"2024-02-29\""},
    {"date", "'0044-03-15 BC'", "\"-0043-03-15\""},
    {"time(3)", "'23:59:59.999'", "\"23:59:59.999\""},
    {"time", "'01:02:03.000004'", "\"01:02:03.000004\""},
    {"timestamp", "'1969-12-31 23:59:59.000001'", "\"1969-12-31T23:59:59.000001\""},
    {"timestamp(0)", "'12345-01-01 00:00'", "\"+12345-01-01T00:00:00\""},
    {"timestamptz", "'2024-06-01 12:00:00.5+02'", "\"2024-06-01T10:00:00.500Z\""},
    {"interval", "'1 year 2 days 3 seconds'", "\"P1Y2DT3S\""},
    {"uuid", "'A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11'", "\"a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11\""},
    {"jsonb", "'{\"b\":1,\"a\":[]}'", "\"{\\\"a\\\": [], \\\"b\\\": 1}\""},
    {"inet", "'127.0.0.1'", "\"127.0.0.1\""},
    {"mood", "'glad'", "\"glad\""},
    {"cents", "1.5", "\"1.50\""},
    {"int4[]", "'{1,NULL,3}'", "[1,null,3]"},
    {"text[]", "ARRAY['NULL', NULL, '', E'a\"\\\\,}']", "[\"NULL\",null,\"\",\"a\\\"\\\\,}\"]"},
    {"timestamptz[]", "'{\"2024-01-01 00:00+00\"}'", "[\"2024-01-01T00:00:00Z\"]"},
    {"bytea[]", "'{}'", "[]"},
    {"numeric", "'NaN'", "\"NaN\""},
    {"float4", "'Infinity'", "\"Infinity\""},
    {"float8", "'-0'", "-0.0"},
    {"float8", "4.9e-324", "4.9E-324"},
    {"date", "'5874897-12-31'", "\"+5874897-12-31\""},
    {"date", "'infinity'", "null"},
    {"timestamp", "'infinity'", "null"},
    {"timestamptz", "'-infinity'", "null"},
    {"numeric(5, 2)[]", "'{1,NaN}'", "null"},
    {"timestamp", "'4713-01-01 00:00 BC'", "\"-4712-01-01T00:00:00\""},
    {"time", "'24:00'", "\"24:00:00\""},
    {"timetz", "'01:02:03+05:45'", "\"01:02:03+05:45\""},
    {"varbit", "'0010'", "\"0010\""},
    {"json", "'{\"b\":1, \"b\":2}'", "\"{\\\"b\\\":1, \\\"b\\\":2}\""},
    {"text", "chr(128512) || 'e' || chr(769)", "\"\uD83D\uDE00e\u0301\""},
    {"point", "'(1,2.5)'", "\"(1,2.5)\""},
    {"box[]", "ARRAY[box '(1,1),(0,0)', '(2,2),(0,0)']", "\"{(1,1),(0,0);(2,2),(0,0)}\""},
    {"tstzrange", "'[2024-01-01 02:00+02,)'", "\"[\\\"2024-01-01 00:00:00+00\\\",)\""},
    {"pair", "ROW(1, 'glad')::pair", "\"(1,glad)\""},
    {"money", "1.5", "\"$1.50\""}
  };

  @Test
  void everyTypeReadsTheSameThroughTheSnapshotAndTheLog() throws Exception {
    String expressions = Arrays.stream(CASES).map(sample -> sample[1]).collect(joining(", "));
    sql(
        "CREATE TYPE mood AS ENUM ('glad'); CREATE DOMAIN cents AS numeric(9, 2)",
        "CREATE TYPE pair AS (n int, m mood)",
        "CREATE TABLE t (id int PRIMARY KEY, %s)"
            .formatted(
                IntStream.range(0, CASES.length)
                    .mapToObj(i -> "c" + i + " " + CASES[i][0])
                    .collect(joining(", "))),
        "INSERT INTO t VALUES (1, %s)".formatted(expressions));
    try (Running run = start()) {
      run.until(() -> assertThat(rows("public.t")).hasSize(1));
      sql("INSERT INTO t VALUES (2, %s)".formatted(expressions));
      run.until(() -> assertThat(rows("public.t")).hasSize(2));
    }
    for (int i = 0; i < CASES.length; i++) {
      String expected = "{\"c%d\":%s}".formatted(i, CASES[i][2]);
      assertThat(
              Outcome.of("scan", "-w", lake, "public.t", "--columns", "c" + i, "--format", "json")
                  .lines())
          .as(CASES[i][0])
          .containsExactly(expected, expected);
    }
    assertThat(printed("t", Replica.RESCUED))
        .hasSize(2)
        .allSatisfy(line -> assertThat(line).contains("infinity", "-infinity", "{1.00,NaN}"));
    assertThat(command("diff", "--format", "json").lines()).isEmpty();
  }

  /** Only a table that has rescued nothing is loaded by binary COPY. */
  @Test
  void aBinaryLoadGivesTheSameValuesAndNoticesEachThatDoesNotFit() throws Exception {
    List<String[]> fitting =
        Arrays.stream(CASES)
            .filter(sample -> !sample[2].equals("null") || sample[1].equals("NULL"))
            .toList();
    List<String> misfits =
        List.of(
            "'infinity'::date",
            "'-infinity'::date",
            "'infinity'::timestamp",
            "'-infinity'::timestamptz",
            "'294276-12-31'::timestamp",
            "'NaN'::numeric(5, 2)",
            "'NaN'::numeric(30, 2)",
            "'{1,NaN}'::numeric(5, 2)[]",
            "'24:00'::time(3)");
    sql(
        "CREATE TYPE mood AS ENUM ('glad'); CREATE DOMAIN cents AS numeric(9, 2)",
        "CREATE TYPE pair AS (n int, m mood)",
        "CREATE TABLE t (id int PRIMARY KEY, nobody pair, %s)"
            .formatted(
                IntStream.range(0, fitting.size())
                    .mapToObj(i -> "c" + i + " " + fitting.get(i)[0])
                    .collect(joining(", "))),
        "INSERT INTO t VALUES (1, ROW(NULL, NULL), %s); INSERT INTO t (id) VALUES (2)"
            .formatted(fitting.stream().map(sample -> sample[1]).collect(joining(", "))));
    for (int i = 0; i < misfits.size(); i++) {
      sql(
          "CREATE TABLE odd%1$d AS SELECT 1 AS id, %2$s AS v; ALTER TABLE odd%1$d ADD PRIMARY KEY (id)"
              .formatted(i, misfits.get(i)));
    }
    try (Running run = start("scan.startup.mode: snapshot")) {
      run.awaitEnd();
    }
    assertThat(columns("public.t")).doesNotContain(Replica.RESCUED);
    assertThat(query("SELECT nobody FROM public.t WHERE id = 1")).containsExactly("\"(,)\"");
    for (int i = 0; i < fitting.size(); i++) {
      assertThat(printed("t", "c" + i))
          .as(fitting.get(i)[0])
          .containsExactlyInAnyOrder(
              "{\"c%d\":%s}".formatted(i, fitting.get(i)[2]), "{\"c%d\":null}".formatted(i));
    }
    for (int i = 0; i < misfits.size(); i++) {
      assertThat(rows("public.odd" + i))
          .as(misfits.get(i))
          .singleElement()
          .satisfies(
              row -> {
                assertThat(row.get(1)).isNull();
                assertThat(row.get(2)).asString().startsWith("{\"v\":");
              });
    }
  }

  @Test
  void aBinaryLoadKeepsEveryDigitOfDecimalsOfAnyPrecisionAndScale() throws Exception {
    Random random = new Random(Seeds.one());
    List<int[]> types =
        IntStream.rangeClosed(1, 19)
            .boxed()
            .flatMap(
                precision ->
                    IntStream.rangeClosed(0, precision)
                        .mapToObj(scale -> new int[] {precision, scale}))
            .toList();
    sql(
        "CREATE TABLE t (id int PRIMARY KEY, %s)"
            .formatted(
                types.stream()
                    .map(type -> "d%1$d_%2$d numeric(%1$d, %2$d)".formatted(type[0], type[1]))
                    .collect(joining(", "))));
    List<List<Object>> expected = new ArrayList<>();
    for (int id = 0; id < 30; id++) {
      List<Object> row = new ArrayList<>(List.of(id));
      for (int[] type : types) {
        // The server leaves out groups of zeros at both ends.
        String digits =
            id == 0
                ? "9".repeat(type[0])
                : random
                    .ints(1 + random.nextInt(type[0]), -10, 10)
                    .mapToObj(digit -> "" + Math.max(0, digit))
                    .collect(joining());
        row.add(new BigDecimal(new BigInteger((id % 2 == 0 ? "-" : "") + digits), type[1]));
      }
      expected.add(row);
    }
    sql(
        expected.stream()
            .map(row -> row.stream().map(Object::toString).collect(joining(", ", "(", ")")))
            .collect(joining(", ", "INSERT INTO t VALUES ", "")));
    try (Running run = start("scan.startup.mode: snapshot")) {
      run.awaitEnd();
    }
    assertThat(rows("public.t")).containsExactlyInAnyOrderElementsOf(expected);
  }

  @Test
  void updatesKeyChangesDeletesAndTruncatesApplyInOrder() throws Exception {
    sql(
        "CREATE TABLE t (v text, id int PRIMARY KEY)",
        "CREATE TABLE whole (id int PRIMARY KEY, v text); ALTER TABLE whole REPLICA IDENTITY FULL",
        "INSERT INTO t VALUES ('a', 1), ('b', 2), ('c', 3); INSERT INTO whole VALUES (1, 'a'), (2,"
            + " 'b')");
    try (Running run = start()) {
      run.until(() -> assertThat(rows("public.t")).hasSize(3));
      sql(
          "UPDATE t SET v = 'x' WHERE id = 1; UPDATE t SET id = 9 WHERE id = 2; DELETE FROM t WHERE"
              + " id = 3",
          "BEGIN; DELETE FROM t; ROLLBACK",
          "UPDATE whole SET id = 5 WHERE id = 1; UPDATE whole SET v = NULL WHERE id = 2");
      run.awaitRows("public.whole", values(5, "a"), values(2, null));
      assertThat(rows("public.t")).containsExactlyInAnyOrder(values("x", 1), values("b", 9));

      sql("INSERT INTO t VALUES ('gone', 7); TRUNCATE t, whole; INSERT INTO t VALUES ('kept', 8)");
      run.awaitRows("public.t", values("kept", 8));
      assertThat(rows("public.whole")).isEmpty();
    }
  }

  @Test
  void oddNamesAndKeysStayTextAndStayInTheWarehouse() throws Exception {
    String table = "\"../../x\"\"; DROP TABLE y; --?{fn}\"";
    sql(
        "CREATE TABLE %s (\"a?b\" text, \"Ä\"\"\" bytea, note int, PRIMARY KEY (\"Ä\"\"\", \"a?b\") INCLUDE (note))"
            .formatted(table),
        "INSERT INTO %s SELECT E'it''s \\\\ ?' || n, decode(repeat('5c27', n %% 3), 'hex'), n FROM generate_series(1, 20) n"
            .formatted(table));
    String name = "public.`../../x\"; DROP TABLE y; --?{fn}`";
    try (Running run = start("scan.incremental.snapshot.chunk.size: 3")) {
      run.until(() -> assertThat(rows(name)).hasSize(20).contains(values("it's \\ ?1", "5c27", 1)));
      sql("DELETE FROM %s WHERE note > 1".formatted(table));
      run.awaitRows(name, values("it's \\ ?1", "5c27", 1));
    }
    assertThat(Lakes.dataFiles(folder))
        .isNotEmpty()
        .allMatch(file -> file.getParent().getParent().getParent().equals(lake.resolve("public")));
  }

  @Test
  void routesRenameAndCopyTablesAndAnEmptyTableExists() throws Exception {
    sql(
        "CREATE TABLE t_eu (id int PRIMARY KEY); INSERT INTO t_eu VALUES (1)",
        "CREATE TABLE plain (id int PRIMARY KEY)",
        "CREATE TABLE scratch (n int)");
    String routes =
        """
        route:
          - {source-table: 'public.t_(\\.*)', sink-table: $1.t}
          - {source-table: public.t_eu, sink-table: copy.x_<>, replace-symbol: <>}
        """;
    try (Running run =
        new Running(prepare(pipeline("tables.exclude: public.scratch") + routes, false))) {
      run.awaitRows("eu.t", values(1));
      sql("INSERT INTO scratch VALUES (1); UPDATE scratch SET n = 2; INSERT INTO t_eu VALUES (2)");
      run.awaitRows("copy.x_t_eu", values(1), values(2));
    }
    assertThat(Outcome.of("tables", "-w", lake, "--format", "csv").lines())
        .map(line -> line.split(",")[0])
        .containsExactly("table", "copy.x_t_eu", "eu.t", "public.plain");
  }

  @Test
  void aKeyMayBeOfAnyType() throws Exception {
    sql(
        "CREATE TABLE t (a int[], n numeric, f float8, at timestamptz, u uuid, v int, PRIMARY KEY"
            + " (a, n, f, at, u))",
        "INSERT INTO t SELECT ARRAY[i / 2], i % 2, 'NaN', 'infinity', md5('')::uuid, i FROM"
            + " generate_series(1, 6) i");
    try (Running run = start("scan.incremental.snapshot.chunk.size: 2")) {
      run.until(() -> assertThat(rows("public.t")).hasSize(6));
      sql(
          "UPDATE t SET n = n + 0.00 WHERE v = 1; UPDATE t SET a = '{{9}}' WHERE v = 2; DELETE FROM"
              + " t WHERE v > 2");
      run.until(
          () ->
              assertThat(rows("public.t"))
                  .map(row -> row.subList(0, 2))
                  .containsExactlyInAnyOrder(values("{0}", "1.00"), values("{{9}}", "0")));
    }
  }

  @Test
  void aValueThatDoesNotFitAKeyKeepsItsTableOutUntilItIsKeptAsText() throws Exception {
    sql(
        "CREATE TABLE t (odd numeric(5, 2) PRIMARY KEY, a time(3), b timestamp, c int4[])",
        "INSERT INTO t VALUES ('NaN', '24:00', '294276-12-31', '{{1},{2}}')");
    try (Running run = start()) {
      assertThat(run.awaitState("t", "skipped"))
          .contains("Column 'odd' in the key of source table public.t", "text-columns");
    }
    try (Running run =
        startWith(
            pipeline() + "transform: [{source-table: public.t, text-columns: 'odd, a, b, c'}]")) {
      run.awaitRows("public.t", values("NaN", "24:00:00", "294276-12-31 00:00:00", "{{1},{2}}"));
    }
  }
}
