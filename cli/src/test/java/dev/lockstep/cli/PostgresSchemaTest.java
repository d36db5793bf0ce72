package dev.lockstep.cli;

import static dev.lockstep.table.testing.PlainRows.values;
import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.cli.testing.Comparison;
import dev.lockstep.cli.testing.Outcome;
import dev.lockstep.committer.Snapshot;
import dev.lockstep.committer.Warehouse;
import dev.lockstep.committer.testing.Lakes;
import dev.lockstep.source.internal.load.Reload;
import dev.lockstep.table.Filter;
import dev.lockstep.table.TableName;
import dev.lockstep.table.testing.PlainRows;
import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** DDL on PostgreSQL while a pipeline runs, or waits. */
class PostgresSchemaTest extends PostgresTest {
  private static final List<String> IN_PLACE =
      List.of(
          "ALTER TABLE t ADD a int",
          "ALTER TABLE t ADD b text NOT NULL DEFAULT 'x \"y\"', ADD c numeric(6, 2) DEFAULT 1.5;"
              + " ALTER TABLE t ALTER b SET DEFAULT 'later'",
          "INSERT INTO t (id) VALUES (2); ALTER TABLE t RENAME a TO z; UPDATE t SET z = 4 WHERE id"
              + " = 2",
          "ALTER TABLE t ALTER c TYPE numeric(30, 2), ALTER s TYPE text; UPDATE t SET c = 1e25, s ="
              + " 'longer' WHERE id = 2",
          "ALTER TABLE t RENAME id TO key; INSERT INTO t (key) VALUES (3)",
          "ALTER TABLE t DROP v",
          "INSERT INTO t (key) VALUES (4); ALTER TABLE t ADD v int DEFAULT 7; UPDATE t SET v = 8"
              + " WHERE key = 4",
          "BEGIN; ALTER TABLE t DROP z, ADD y int DEFAULT 2; INSERT INTO t (key, y) VALUES (5, 3);"
              + " COMMIT",
          "ALTER TABLE t RENAME b TO tmp; ALTER TABLE t RENAME s TO b; ALTER TABLE t RENAME tmp TO"
              + " s");

  @BeforeEach
  void createTable() throws IOException {
    sql(
        "CREATE TABLE t (id int PRIMARY KEY, v int, s varchar(3)); INSERT INTO t VALUES (1, 10,"
            + " 'abc')");
  }

  @Test
  void columnsChangeWithNoLoadAndOldCommitsKeepTheirs() throws Exception {
    try (Running run = start();
        Warehouse warehouse = opened(run)) {
      long first = warehouse.latest().commit();
      for (String statement : IN_PLACE) {
        run.follow(statement);
      }
      assertThat(Lakes.rows(warehouse.at(first), "public.t")).containsExactly(values(1, 10, "abc"));
      assertThat(
              PlainRows.drain(
                  warehouse
                      .latest()
                      .table("public.t")
                      .scan()
                      .select("key")
                      .where(Filter.equalTo("v", 7))
                      .open()))
          .containsExactlyInAnyOrder(values(1), values(2), values(3), values(5));
    }
    assertThat(reloads("t")).isZero();
    assertThat(Outcome.of("compact", "-w", lake, "--full").code()).isZero();
    assertThat(Outcome.of("files", "-w", lake, "public.t", "--format", "json").lines()).hasSize(1);
    assertInStep();
  }

  @Test
  void aBacklogOfDdlEndsEqual() throws Exception {
    try (Running run = start()) {
      run.follow();
    }
    sql(IN_PLACE.toArray(String[]::new));
    try (Running run = start()) {
      run.follow();
    }
  }

  @Test
  void anAddedDefaultOfAnyTypeReadsAsTheSourceReadsIt() throws Exception {
    try (Running run = start()) {
      run.follow();
      sql(
          "ALTER TABLE t ADD a text[] DEFAULT '{a,NULL,\"\"}', ADD b bytea DEFAULT 'a', ADD c"
              + " timestamptz DEFAULT now(), ADD d float4 DEFAULT 1.1, ADD e jsonb DEFAULT '{}',"
              + " ADD f bool DEFAULT true, ADD g date DEFAULT 'infinity', ADD h int[] DEFAULT '{}',"
              + " ADD i text DEFAULT 'NULL'",
          "INSERT INTO t SELECT 2, v, s, a, b, c, d, e, f, g, h, i FROM t");
      run.until(() -> assertThat(rows("public.t")).hasSize(2));
    }
    assertThat(printed("t", "a,b,c,d,e,f,g,h,i").stream().distinct())
        .singleElement()
        .asString()
        .contains("\"a\":[\"a\",null,\"\"]", "\"d\":1.1,", "\"i\":\"NULL\"");
    assertThat(reloads("t")).isZero();
  }

  @Test
  void whatTheLogLeavesOutLoadsTheTableAgainAndEveryJoinBalances() throws Exception {
    sql(
        "CREATE TYPE mood AS ENUM ('glad'); ALTER TABLE t ADD m mood DEFAULT 'glad'",
        "CREATE TABLE twin (id int PRIMARY KEY, v int); INSERT INTO twin VALUES (1, 10)");
    List<String> changes =
        List.of(
            "ALTER TABLE t ALTER v TYPE int USING v + 1; ALTER TABLE t ALTER s SET NOT NULL",
            "ALTER TABLE t ALTER v TYPE bigint; UPDATE t SET v = v + 1",
            "UPDATE t SET v = v + 1; ALTER TABLE t ADD n serial",
            "UPDATE t SET v = v + 1; ALTER TABLE t DROP s, ADD s varchar(3) DEFAULT 'new'; ALTER"
                + " TABLE t ALTER n TYPE text",
            "UPDATE t SET v = v + 1; ALTER TYPE mood RENAME VALUE 'glad' TO 'sad'",
            "ALTER TABLE t DROP CONSTRAINT t_pkey, ADD PRIMARY KEY (n); UPDATE t SET v = v + 1",
            "ALTER PUBLICATION %1$s DROP TABLE t; UPDATE t SET v = v + 1; ALTER PUBLICATION %1$s ADD TABLE t"
                .formatted(database.name()),
            "CREATE TABLE u AS SELECT v + 1 AS v FROM t; DROP TABLE t; ALTER TABLE u RENAME TO t");
    try (Running run = start()) {
      run.follow();
      for (String change : changes) {
        long before = reloads("t");
        run.follow("UPDATE twin SET v = v + 1; " + change);
        assertThat(reloads("t")).as(change).isGreaterThan(before);
      }
    }
    assertThat(Comparison.sums(lake, "v", "public.t", "public.twin"))
        .allMatch(sums -> sums.get(0).equals(sums.get(1)));
  }

  @Test
  void anEnumLabelThatCameAndWasRenamedUnseenLoadsOnlyTheTablesThatUsedIt() throws Exception {
    sql(
        "CREATE TYPE mood AS ENUM ('glad'); CREATE DOMAIN feeling AS mood",
        "ALTER TABLE t ADD m mood, ADD ms mood[]",
        "CREATE TABLE plain (id int PRIMARY KEY, m feeling)",
        "CREATE TABLE listed (id int PRIMARY KEY, m mood[][])");
    try (Running run = start()) {
      run.follow();
    }
    sql(
        "ALTER TYPE mood ADD VALUE 'sda'; ALTER TYPE mood ADD VALUE 'so \"so\", é'",
        "UPDATE t SET m = 'so \"so\", é', ms = ARRAY['so \"so\", é', NULL]::mood[]",
        "INSERT INTO plain VALUES (1, 'sda'); INSERT INTO listed VALUES (1, '{{glad,sda}}')",
        "ALTER TYPE mood RENAME VALUE 'sda' TO 'sad'");
    try (Running run = start()) {
      run.until(
          () -> {
            assertThat(printed("plain", "m")).containsExactly("{\"m\":\"sad\"}");
            assertThat(printed("listed", "m")).containsExactly("{\"m\":[[\"glad\",\"sad\"]]}");
          });
    }
    assertThat(printed("t", "ms")).containsExactly("{\"ms\":[\"so \\\"so\\\", é\",null]}");
    assertThat(reloads("t")).isZero();
  }

  @Test
  void aTableComesOnceItIsLoadedAndGoesWithItsTransaction() throws Exception {
    try (Running run = start()) {
      run.follow();
      run.follow(
          "CREATE TABLE late (id int PRIMARY KEY); INSERT INTO late VALUES (1); UPDATE t SET v ="
              + " 11");
      run.follow("INSERT INTO late VALUES (2); ALTER TABLE late RENAME TO later");
      run.follow("DROP TABLE later; UPDATE t SET v = 12");
      run.follow(
          "CREATE TABLE later (name text PRIMARY KEY); INSERT INTO later VALUES ('a'); UPDATE t SET"
              + " v = 13");
    }
    try (Warehouse warehouse = Warehouse.open(lake.toString())) {
      for (long commit = 1; commit <= warehouse.latest().commit(); commit++) {
        Snapshot state = warehouse.at(commit);
        if (!state.tables().isEmpty() && state.outOfStep().isEmpty()) {
          assertThat(state.tables())
              .hasSizeBetween(1, 1 + (int) Lakes.rows(state, "public.t").get(0).get(1) % 2);
        }
      }
    }
  }

  @Test
  void aPartitionedTableIsOneTable() throws Exception {
    sql(
        "CREATE SCHEMA parts; CREATE TABLE p (id int PRIMARY KEY, v int) PARTITION BY RANGE (id)",
        "CREATE TABLE parts.low PARTITION OF p FOR VALUES FROM (0) TO (10); INSERT INTO p VALUES"
            + " (1, 0), (2, 0)");
    try (Running run = start("scan.incremental.snapshot.chunk.size: 1")) {
      run.follow();
      run.follow(
          "CREATE TABLE parts.mid PARTITION OF p FOR VALUES FROM (10) TO (20); ALTER TABLE p ADD w"
              + " int DEFAULT 3");
      run.follow("UPDATE p SET id = 11 WHERE id = 1; UPDATE p SET v = 1");
      assertThat(reloads("p")).isZero();
      run.follow(
          "CREATE TABLE parts.high (w int, v int, id int NOT NULL); INSERT INTO parts.high VALUES"
              + " (7, 8, 21); ALTER TABLE p ATTACH PARTITION parts.high DEFAULT");
      run.follow("UPDATE p SET v = 9 WHERE id = 21");
      run.follow("TRUNCATE parts.low");
      run.follow("ALTER TABLE p DETACH PARTITION parts.mid");
      sql(
          "CREATE TABLE inside PARTITION OF p FOR VALUES FROM (30) TO (40); INSERT INTO p VALUES"
              + " (31, 0, 0)");
      run.awaitRows("public.p", values(21, 9, 7), values(31, 0, 0));
    }
    assertThat(Outcome.of("tables", "-w", lake).out()).doesNotContain("inside");
  }

  @Test
  void lenientKeepsWhatTheSourceLoses() throws Exception {
    try (Running run = startWith(pipeline() + "  schema.change.behavior: LENIENT")) {
      run.follow();
      sql("ALTER TABLE t RENAME v TO w; INSERT INTO t VALUES (2, 20, 'd')");
      run.awaitRows("public.t", values(1, 10, "abc", null), values(2, null, "d", 20));
      sql("ALTER TABLE t DROP s; INSERT INTO t VALUES (3, 30)");
      run.until(() -> assertThat(rows("public.t")).contains(values(3, null, null, 30)));
      sql(
          "TRUNCATE t; INSERT INTO t VALUES (4, 40)",
          "DROP TABLE t; CREATE TABLE u (id int PRIMARY KEY)");
      run.until(() -> assertThat(Outcome.of("tables", "-w", lake).out()).contains("public.u"));
    }
    assertThat(rows("public.t")).hasSize(4);
  }

  @Test
  void ignoreKeepsTheLakesColumnsAndStopsWhereOnlyALoadWouldDo() throws Exception {
    String pipeline = pipeline() + "  schema.change.behavior: ignore";
    try (Running run = startWith(pipeline)) {
      run.follow();
      sql("ALTER TABLE t DROP v, ADD w int; INSERT INTO t VALUES (2, 'd', 5)");
      run.awaitRows("public.t", values(1, 10, "abc"), values(2, null, "d"));
      sql("ALTER TABLE t ALTER s TYPE text USING upper(s)");
      assertThat(run.awaitState("t", "stopped"))
          .contains("public.t had its values rewritten", "lockstep reload");
    }
    try (Running run =
        new Running(prepare(pipeline, Reload.of(false, List.of(TableName.parse("public.t")))))) {
      run.follow();
    }
  }

  @Test
  void exceptionStopsBeforeTheChangeAndEvolveGoesOn() throws Exception {
    try (Running run = startWith(pipeline() + "  schema.change.behavior: exception")) {
      run.follow();
      sql("UPDATE t SET v = 11; ALTER TABLE t ADD w int; UPDATE t SET w = 1");
      assertThat(run.awaitState("t", "stopped"))
          .contains("public.t has changed its columns", "is exception");
    }
    assertThat(rows("public.t")).containsExactly(values(1, 10, "abc"));
    try (Running run = start()) {
      run.follow();
    }
  }

  @Test
  void changesThatComeTwiceApplyOnce() throws Exception {
    Redelivery.check(this, "ALTER TABLE t ALTER s TYPE varchar(9)");
  }

  @Test
  void aRandomHistoryEndsEqual() throws Exception {
    RandomHistory.check(this);
  }

  private Warehouse opened(Running run) throws IOException {
    run.follow();
    return Warehouse.open(lake.toString());
  }
}
