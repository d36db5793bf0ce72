package dev.lockstep.cli;

import static dev.lockstep.table.testing.PlainRows.values;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lockstep.committer.testing.Lakes;
import dev.lockstep.table.LockstepException;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import org.apache.commons.codec.digest.HmacAlgorithms;
import org.apache.commons.codec.digest.HmacUtils;
import org.junit.jupiter.api.Test;

/** Filters, expressions and withheld columns. */
class PostgresTransformTest extends PostgresTest {
  @Test
  void rowsEnterAndLeaveAFilterWithAllTheirValues() throws Exception {
    sql(
        """
        CREATE TABLE t (id int PRIMARY KEY, land text, n int, body text); ALTER TABLE t ALTER body SET STORAGE EXTERNAL;
        INSERT INTO t VALUES (1, 'NO', 1, repeat('a', 9000)), (2, 'XX', 2, repeat('b', 9001)), (3, NULL, 3, 'c');
        CREATE TABLE bag (n int); INSERT INTO bag VALUES (1), (2), (2), (3), (4)
        """);
    String pipeline =
        pipeline()
            + """
            transform:
              - source-table: public.t
                projection: id AS no, lower(land) AS land, 12 / n AS share, CHAR_LENGTH(body) AS size, __table_name__
                filter: land <> 'XX'
              - source-table: public.bag
                projection: n * 10 AS n
                filter: n IN (2, 4, 6)
            """;
    try (Running run = startWith(pipeline)) {
      run.awaitRows("public.t", values(1, "no", 12, 9000, "t"));
      sql(
          "UPDATE t SET land = 'SE' WHERE id = 2; UPDATE t SET n = 4 WHERE id = 1",
          "DELETE FROM bag WHERE n = 3 OR ctid = '(0,2)'; UPDATE bag SET n = n + 5 WHERE n <> 2");
      run.awaitRows("public.t", values(1, "no", 3, 9000, "t"), values(2, "se", 6, 9001, "t"));
      run.until(
          () ->
              assertThat(printed("bag", "n"))
                  .containsExactlyInAnyOrder("{\"n\":20}", "{\"n\":60}"));

      sql(
          "UPDATE t SET land = 'XX' WHERE id = 1; ALTER TABLE t ADD more int",
          "UPDATE t SET id = 7 WHERE id = 2");
      run.awaitRows("public.t", values(7, "se", 6, 9001, "t"));
      assertThat(reloads("t") + reloads("bag")).isEqualTo(1);
      assertThat(command("diff", "--format", "json").lines()).isEmpty();

      sql("UPDATE t SET n = 0 WHERE id = 7; INSERT INTO bag VALUES (4)");
      assertThat(run.awaitState("t", "stopped"))
          .contains("expression for 'share'", "divides by zero");
      run.until(() -> assertThat(rows("public.bag")).hasSize(3));
      sql("UPDATE t SET n = 1 WHERE id = 7");
      run.awaitRows("public.t", values(7, "se", 12, 9001, "t"));
    }
    sql("UPDATE t SET land = 'FI' WHERE id = 1");
    assertThat(command("diff", "--format", "json").out())
        .contains("\\\"no\\\":1", "missing from the lake");

    try (Running run = startWith(pipeline.replace("(2, 4, 6)", "(2)"))) {
      long loads = reloads("t");
      run.until(() -> assertThat(rows("public.bag")).hasSize(1));
      run.until(() -> assertThat(rows("public.t")).hasSize(2));
      assertThat(reloads("t")).isEqualTo(loads);
    }
  }

  @Test
  void whatIsWithheldReachesNoFileAndStaysOutUnderAnotherName() throws Exception {
    sql(
        """
        CREATE TABLE people (email text PRIMARY KEY, phone text, pay numeric(5, 2), age int);
        INSERT INTO people SELECT 'CLEAR' || i, 'CLEAR', 'NaN', i FROM generate_series(1, 5) i;
        CREATE TABLE mails (id int PRIMARY KEY, email varchar(20)); INSERT INTO mails VALUES (1, 'CLEAR1')
        """);
    String pipeline =
        pipeline("scan.incremental.snapshot.chunk.size: 2")
            + """
              hash.secret: ${HASH_SECRET}
            transform:
              - source-table: public.people
                projection: \\*, HMAC_SHA256(email) AS who
                exclude-columns: email, phone, pay
              - source-table: public.mails
                projection: \\*, HMAC_SHA256(email) AS email, CAST(SUBSTR(email, 6) AS INT) AS n
            """;
    try (Running run = startWith(pipeline)) {
      run.awaitRows("public.mails", values(1, hashOf("CLEAR1"), 1));
      sql(
          "DELETE FROM people WHERE age > 2; UPDATE people SET email = 'CLEAR9' WHERE age = 2",
          "ALTER TABLE people RENAME phone TO mobile; ALTER TABLE people DROP pay, ADD town text"
              + " DEFAULT 'Oslo'",
          "UPDATE people SET age = 3 WHERE age = 2");
      run.awaitRows(
          "public.people",
          values(1, "Oslo", hashOf("CLEAR1")),
          values(3, "Oslo", hashOf("CLEAR9")));
      assertThat(reloads("people")).isZero();
      assertThat(status("people").reason()).contains("'mobile'", "'phone' renamed");

      assertThat(command("diff", "--format", "json").lines()).isEmpty();

      sql("INSERT INTO mails VALUES (2, 'CLEAR-CLEAR')");
      assertThat(run.awaitState("mails", "stopped"))
          .contains("expression for 'n'")
          .doesNotContain("CLEAR");
    }
    assertThat(command("run", "--check").lines()).anyMatch(line -> line.contains("public.people"));
    sql(
        "DELETE FROM mails WHERE id = 2",
        "ALTER TABLE people RENAME mobile TO cell; ALTER TABLE people ADD mobile text, ALTER age"
            + " TYPE bigint");
    String first = hashSecret;
    hashSecret = "another-secret";
    try (Running run = startWith(pipeline)) {
      run.awaitRows("public.mails", values(1, hashOf("CLEAR1"), 1));
      run.until(
          () ->
              assertThat(rows("public.people"))
                  .map(Set::copyOf)
                  .containsExactlyInAnyOrder(
                      Set.of(1L, "Oslo", hashOf("CLEAR1")), Set.of(3L, "Oslo", hashOf("CLEAR9"))));
    }
    sql(
        "ALTER TABLE people DROP mobile, ALTER cell TYPE varchar(99) USING cell || 'x'; ALTER TABLE"
            + " people RENAME cell TO handy");
    try (Running run = startWith(pipeline)) {
      assertThat(run.awaitState("people", "stopped")).contains("has no column 'phone'");
    }
    assertThat(messages.toString()).doesNotContain("CLEAR", first, hashSecret);
    assertThat(Lakes.allText(lake)).contains("Oslo").doesNotContain("CLEAR", first, hashSecret);
  }

  @Test
  void checkNamesEachExpressionThatCannotBeFollowed() throws Exception {
    sql("CREATE TABLE t (id int PRIMARY KEY, at timestamp, v text)");
    Map<String, String> refusals = new LinkedHashMap<>();
    refusals.put("filter: at > LOCALTIMESTAMP", "another result in a reload");
    refusals.put("projection: id, UUID() AS u", "another result in a reload");
    refusals.put("projection: id, __data_event_type__ AS op", "another in a reload");
    refusals.put("filter: v", "no condition");
    refusals.put("filter: w = 1", "'w'");
    refusals.put("exclude-columns: V2", "Did you mean");
    refusals.put("exclude-columns: id", "HMAC_SHA256(id)");
    refusals.put("projection: id % 2 AS id", "would lose its key");
    refusals.put("projection: id, id % 2 AS odd\n    primary-keys: odd", "no unique index");
    refusals.put(
        "projection: id, DATE_FORMAT(at, 'yyyy') AS y\n    partition-keys: y",
        "REPLICA IDENTITY FULL");
    refusals.forEach(
        (line, message) ->
            assertThatThrownBy(
                    () ->
                        prepare(
                                pipeline() + "transform:\n  - source-table: public.t\n    " + line,
                                false)
                            .check())
                .as(line)
                .isInstanceOf(LockstepException.class)
                .hasMessageContaining(message));
  }

  private String hashOf(String text) {
    return new HmacUtils(HmacAlgorithms.HMAC_SHA_256, hashSecret).hmacHex(text);
  }
}
