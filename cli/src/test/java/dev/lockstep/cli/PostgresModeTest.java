package dev.lockstep.cli;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.cli.testing.Outcome;
import dev.lockstep.committer.testing.Lakes;
import dev.lockstep.source.internal.jdbc.Sql;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Deleted rows, histories and erasure. */
class PostgresModeTest extends PostgresTest {
  private static final String TABLE =
      """
      CREATE TABLE t (id int PRIMARY KEY, v int, body text);
      ALTER TABLE t ALTER body SET STORAGE EXTERNAL;
      INSERT INTO t VALUES (1, 1, repeat('a', 9000)), (2, 2, 'b'), (3, 3, 'c')
      """;
  private static final String VERSIONS =
      "SELECT id, v, _op, _valid_to IS NULL FROM public.t_history";

  @Test
  void aDeletedRowKeepsItsLastValuesThroughLoadsAndDrops() throws Exception {
    String marked = "SELECT id, v, CHAR_LENGTH(body), _deleted_at IS NOT NULL FROM public.t";
    sql(TABLE);
    try (Running run = startWith(inMode("soft-delete"))) {
      run.awaitState("t", "live");
      String transaction =
          transact(
              "UPDATE t SET v = 5 WHERE id = 1; DELETE FROM t WHERE id < 3; INSERT INTO t VALUES"
                  + " (2, 6, 'bb')");
      run.awaitQuery(marked, "1,5,9000,true", "2,6,2,false", "3,3,1,false");
      assertThat(query("SELECT _deleted_at FROM public.t WHERE id = 1"))
          .map(Instant::parse)
          .containsExactly(commitTimeOf(transaction));
      assertThat(command("diff", "--format", "json").lines()).isEmpty();

      sql("ALTER TABLE t ALTER v TYPE text USING 'v' || v; DELETE FROM t WHERE id = 3");
      run.awaitQuery(marked, "1,5,9000,true", "2,v6,2,false", "3,3,1,true");
      assertThat(query("SELECT _deleted_at FROM public.t WHERE id = 1"))
          .map(Instant::parse)
          .containsExactly(commitTimeOf(transaction));
    }
    sql(
        "DELETE FROM t; INSERT INTO t VALUES (4, '4', 'd')",
        "ALTER TABLE t ALTER v TYPE int USING 4");
    try (Running run = startWith(inMode("soft-delete"))) {
      run.awaitQuery(marked, "1,5,9000,true", "2,,2,true", "3,3,1,true", "4,4,1,false");
      assertThat(query("SELECT _lockstep_rescued FROM public.t WHERE id = 2").get(0))
          .contains("v6");
      sql("TRUNCATE t; INSERT INTO t VALUES (5, 5, 'e')", "DROP TABLE t");
      run.awaitQuery(
          marked, "1,5,9000,true", "2,,2,true", "3,3,1,true", "4,4,1,true", "5,5,1,true");
    }
  }

  @Test
  void aHistoryHasEachCommittedVersionOnce() throws Exception {
    sql(TABLE);
    List<String> versions =
        new ArrayList<>(
            List.of(
                "1,1,load,false",
                "2,2,load,false",
                "3,3,load,true",
                "1,5,update,false",
                "2,2,delete,false"));
    try (Running run = startWith(inMode("history"))) {
      run.awaitState("t", "live");
      String transaction =
          transact(
              "UPDATE t SET v = 4 WHERE id = 1; UPDATE t SET v = 5 WHERE id = 1; DELETE FROM t"
                  + " WHERE id = 2; INSERT INTO t VALUES (9, 9, ''); DELETE FROM t WHERE id = 9;"
                  + " UPDATE t SET v = v WHERE id = 3");
      sql("UPDATE t SET v = 6 WHERE id = 1");
      run.awaitQuery(VERSIONS, with(versions, "1,6,update,true"));
      Instant committed = commitTimeOf(transaction);
      assertThat(
              query(
                  "SELECT _valid_from, _transaction, CHAR_LENGTH(body) FROM public.t_history WHERE"
                      + " v = 5"))
          .containsExactly(committed + "," + transaction + ",9000");
      String asOf =
          "SELECT id, v FROM public.t_history WHERE _valid_from <= %1$s AND (_valid_to IS NULL OR"
              + " _valid_to > %1$s)";
      assertThat(query(asOf.formatted(literal(committed)))).containsExactlyInAnyOrder("1,5", "3,3");
      assertThat(query(asOf.formatted(literal(committed.minusNanos(1000)))))
          .containsExactlyInAnyOrder("1,1", "2,2", "3,3");
    }

    sql("UPDATE t SET v = 7 WHERE id = 1", "UPDATE t SET v = 8 WHERE id = 1");
    command("reload").lines();
    versions.addAll(List.of("1,6,update,false", "1,7,update,false"));
    try (Running run = startWith(inMode("history"))) {
      run.until(() -> assertThat(reloads("t")).isOne());
      run.awaitQuery(VERSIONS, with(versions, "1,8,update,true"));

      sql("ALTER TABLE t ALTER v TYPE int USING CASE id WHEN 1 THEN 80 ELSE v END");
      run.awaitQuery(VERSIONS, with(versions, "1,8,update,false", "1,80,load,true"));
      sql(
          "ALTER TABLE t RENAME v TO n; ALTER TABLE t DROP body, ADD more int DEFAULT 0; UPDATE t"
              + " SET more = 1 WHERE id = 3");
      run.awaitQuery("SELECT n, body, more FROM public.t_history WHERE id = 3", "3,c,0", "3,,1");
      assertThat(command("diff", "--format", "json").lines()).isEmpty();

      sql("DROP TABLE t");
      run.awaitQuery(
          "SELECT id FROM public.t_history WHERE _op = 'delete' OR _current", "1", "2", "3");
      run.until(() -> assertThat(rows("public.t")).isEmpty());
    }
  }

  @Test
  void aColumnThatIsWithheldLaterLeavesTheDeletedRowsAndTheHistory() throws Exception {
    sql(TABLE, "CREATE TABLE u (id int PRIMARY KEY, body text); INSERT INTO u VALUES (1, 'clear')");
    String both = inMode("history") + "  - source-table: public.u\n    mode: soft-delete\n";
    try (Running run = startWith(both)) {
      run.awaitState("u", "live");
      sql("DELETE FROM t WHERE id < 3; DELETE FROM u");
      run.awaitQuery("SELECT body FROM public.u WHERE _deleted_at IS NOT NULL", "clear");
    }
    try (Running run =
        startWith(
            both.replace(
                "    mode:", "    projection: \\*, HMAC_SHA256(body) AS body\n    mode:"))) {
      run.awaitQuery("SELECT id, body FROM public.u", "1,");
      run.awaitQuery(
          "SELECT id, CHAR_LENGTH(body) FROM public.t_history WHERE body IS NOT NULL", "3,64");
    }
  }

  @Test
  void erasureLeavesNoFileWithAPersonsRows() throws Exception {
    sql(
        "CREATE TABLE t (email text PRIMARY KEY, v text, at date); INSERT INTO t VALUES ('WHO',"
            + " 'WHAT1', '2026-01-01'), ('other', 'stays', NULL)",
        "CREATE TABLE u (LIKE t INCLUDING ALL); INSERT INTO u TABLE t");
    String pipeline =
        inMode("history").replace("  warehouse:", "  mirror.formats: iceberg,delta\n  warehouse:")
            + "  - source-table: public.u\n    mode: soft-delete\n    partition-keys: day(at)\n";
    try (Running run = startWith(pipeline)) {
      run.awaitState("t", "live");
      assertThat(erase("t").refusal()).contains("Delete it there");
      Outcome.of("tag", "-w", lake, "kept").lines();
      command("reload").lines();
      run.until(() -> assertThat(reloads("t")).isOne());
      sql(
          "UPDATE t SET v = 'WHAT2' WHERE email = 'WHO'",
          "DELETE FROM t WHERE email = 'WHO'; DELETE FROM u WHERE email = 'WHO'");
      run.awaitQuery(
          "SELECT count(*) FROM public.t_history, public.u WHERE _op = 'delete' AND _deleted_at IS"
              + " NOT NULL",
          "1");
      assertThat(erase("t").refusal()).contains("tag 'kept'");
      Outcome.of("tag", "-w", lake, "--drop", "kept").lines();
      assertThat(dataFilesWith("WHO")).isNotEmpty();

      assertThat(erase("t").lines().get(0)).contains("Erased 3 rows", "or its history");
      assertThat(erase("u").lines().get(0)).contains("Erased 1 row.");
      assertThat(dataFilesWith("WHO")).isEmpty();
      sql("UPDATE t SET v = 'goes on'; DELETE FROM u");
      run.awaitQuery("SELECT v FROM public.t_history", "stays", "goes on");
      run.awaitQuery("SELECT v FROM public.u WHERE _deleted_at IS NOT NULL", "stays");
    }
    assertThat(Lakes.faults(lake)).isEmpty();
  }

  @Test
  void aTableThatCannotHaveAModeIsRefusedWithTheCure() throws Exception {
    sql("CREATE TABLE t (v int)");
    assertThat(refusal(inMode("history"))).contains("has no key", "primary-keys");
    sql("ALTER TABLE t ADD _op int PRIMARY KEY");
    assertThat(refusal(inMode("history"))).contains("'_op', whose name Lockstep uses");
    sql("ALTER TABLE t RENAME _op TO id; CREATE TABLE t_history (id int PRIMARY KEY)");
    assertThat(refusal(inMode("history"))).contains("would land in public.t_history");
    assertThat(refusal(inMode("scd2"))).contains("mirror, soft-delete or history");
  }

  private String inMode(String mode) {
    return pipeline()
        + "  hash.secret: ${HASH_SECRET}\ntransform:\n  - source-table: public.t\n    mode: %s\n"
            .formatted(mode);
  }

  private Outcome erase(String table) {
    return Outcome.of("erase", "-w", lake, "public." + table, "email=WHO");
  }

  /** It reads each file by itself, so that it also finds hidden versions and tombstones. */
  private List<Path> dataFilesWith(String email) throws IOException {
    List<Path> found = new ArrayList<>();
    for (Path file : Lakes.dataFiles(lake)) {
      // A footer has each column's least value in the clear, and no other is less than one in
      // capitals.
      if (file.getParent().endsWith("data") && Files.readString(file, ISO_8859_1).contains(email)) {
        found.add(file);
      }
    }
    return found;
  }

  private String transact(String statements) throws IOException {
    return source()
        .with(
            connection -> {
              connection.setAutoCommit(false);
              Sql.execute(connection, statements);
              String id = Sql.value(connection, "SELECT txid_current()");
              connection.commit();
              return id;
            });
  }

  private Instant commitTimeOf(String transaction) throws IOException {
    return Instant.parse(
        value(
            "SELECT to_char(pg_xact_commit_timestamp('%s'::xid) AT TIME ZONE 'UTC', 'YYYY-MM-DD\"T\"HH24:MI:SS.US\"Z\"')"
                .formatted(transaction)));
  }

  private static String literal(Instant time) {
    return "TIMESTAMP '%s'"
        .formatted(
            DateTimeFormatter.ofPattern("uuuu-MM-dd HH:mm:ss.SSSSSS")
                .format(time.atOffset(ZoneOffset.UTC)));
  }

  private static String[] with(List<String> some, String... more) {
    return Stream.concat(some.stream(), Stream.of(more)).toArray(String[]::new);
  }
}
