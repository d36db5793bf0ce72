package dev.lockstep.cli;

import static dev.lockstep.table.testing.PlainRows.values;
import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.cli.testing.Outcome;
import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** One table's trouble stays with that table. */
class TableStatesTest extends PostgresTest {
  @BeforeEach
  void createTables() throws IOException {
    sql(
        "CREATE TABLE t (id int PRIMARY KEY, v int); INSERT INTO t VALUES (1, 0)",
        "CREATE TABLE u (id int PRIMARY KEY, v numeric(5, 0)); INSERT INTO u VALUES (1, 0)");
  }

  @Test
  void aNewTableThatCannotBeFollowedIsSkippedUntilItCan() throws Exception {
    try (Running run = start()) {
      run.follow();
      sql("CREATE UNLOGGED TABLE scratch (id int PRIMARY KEY); INSERT INTO scratch VALUES (1)");
      assertThat(run.awaitState("scratch", "skipped")).contains("SET LOGGED");
      sql("UPDATE t SET v = 1");
      run.awaitRows("public.t", values(1, 1));
      run.follow("ALTER TABLE scratch SET LOGGED");
    }
    assertThat(messages.toString()).doesNotContain("Restarting");
  }

  @Test
  void aNewTableThatTheUserMayNotReadOrPublishIsSkippedUntilItIsGranted() throws Exception {
    String user = "reader_" + database.name();
    sql(
        "CREATE ROLE %s LOGIN REPLICATION PASSWORD '%s'; GRANT SELECT ON t, u TO %1$s"
            .formatted(user, password()),
        "CREATE PUBLICATION %s FOR TABLE t, u".formatted(database.name()));
    try (Running run = startWith(pipeline().replace("username: postgres", "username: " + user))) {
      run.follow();
      sql("CREATE TABLE late (id int PRIMARY KEY); INSERT INTO late VALUES (1)");
      assertThat(run.awaitState("late", "skipped")).contains("SELECT ON", "ALTER PUBLICATION");
      sql("UPDATE t SET v = 1");
      run.awaitRows("public.t", values(1, 1));
      run.follow(
          "GRANT SELECT ON late TO " + user,
          "ALTER PUBLICATION %s ADD TABLE late".formatted(database.name()));
    }
  }

  @Test
  void atAFirstStartOnlyATableThatIsNamedInFullIsAnError() throws Exception {
    sql("CREATE UNLOGGED TABLE scratch (id int PRIMARY KEY)");
    assertThat(
            refusal(
                pipeline()
                    .replace(
                        ".public.\\.*", ".public.t, %s.public.scratch".formatted(database.name()))))
        .contains("public.scratch", "SET LOGGED");
    try (Running run = start()) {
      run.awaitRows("public.t", values(1, 0));
      run.awaitState("scratch", "skipped");
    }
  }

  @Test
  void aStoppedTableHoldsUpOnlyTheQueriesThatReadItAndComesBack() throws Exception {
    sql("ALTER TABLE u ALTER id TYPE numeric(5)");
    try (Running run = start()) {
      run.follow();
      sql("UPDATE t SET v = 1; UPDATE u SET id = 'NaN'");
      assertThat(run.awaitState("u", "stopped")).contains("Column 'id'", "text-columns");
      sql("UPDATE t SET v = 2");
      run.awaitRows("public.t", values(1, 2));
      assertThat(query("SELECT v FROM public.t")).containsExactly("2");
      assertThat(query("SELECT t.v AS t, u.v AS u FROM public.t JOIN public.u USING (id)"))
          .containsExactly("0,0");
      long live = status("t").lagMillis();
      assertThat(status("u").lagMillis()).isGreaterThan(live);
      run.follow("UPDATE u SET id = 1, v = 2");
      run.awaitState("u", "live");
    }
    assertThat(reloads("t")).isZero();
    assertThat(Outcome.of("status", "-w", lake, "--format", "json").lines())
        .hasSize(2)
        .allMatch(line -> line.contains("\"state\":\"dead\""));
  }

  @Test
  void aDefaultForAColumnThatTheLakeHasAlreadyStopsItsTableUntilALoad() throws Exception {
    try (Running run = start()) {
      run.follow();
      Outcome.of("sql", "-w", lake, "-e", "ALTER TABLE public.t ADD COLUMN w INT").lines();
      Outcome.of("sql", "-w", lake, "-e", "ALTER TABLE public.u ADD COLUMN w INT").lines();
      sql(
          "ALTER TABLE t ADD w int DEFAULT 87; INSERT INTO t VALUES (2, 0)",
          "ALTER TABLE u ADD w int; INSERT INTO u VALUES (2, 0, 5)");
      assertThat(run.awaitState("t", "stopped")).contains("column 'w' already", "reload");
      command("reload", "public.t").lines();
      run.follow();
    }
    assertThat(reloads("u")).isZero();
  }

  @Test
  void aRequestIsDoneOnceAndLeavesNoRowThatTheSourceLacks() throws Exception {
    try (Running run = start()) {
      run.follow();
      Outcome.of("sql", "-w", lake, "-e", "INSERT INTO public.t VALUES (7, 7)").lines();
      Path file = folder.resolve("pipeline.yaml");
      assertThat(Outcome.of("reload", file, "public.tt").refusal())
          .contains("Did you mean 'public.t'?");
      assertThat(Outcome.of("reload", file, "public.t").lines())
          .containsExactly("Asked 'test' to load 1 table again.");
      run.follow();
      run.cutConnections();
      run.follow("UPDATE t SET v = 1");
    }
    try (Running run = start()) {
      run.follow("UPDATE t SET v = 2");
    }
    assertThat(reloads("t")).isOne();
    assertThat(reloads("u")).isZero();
  }

  @Test
  void aReloadOfAllLeavesNoTableThatTheSourceHasLost() throws Exception {
    try (Running run = start()) {
      run.follow();
    }
    sql("DROP TABLE u; DELETE FROM t");
    assertThat(Outcome.of("reload", folder.resolve("pipeline.yaml")).out())
        .contains("when it next runs");
    try (Running run = start("scan.startup.mode: latest-offset")) {
      run.follow("INSERT INTO t VALUES (2, 0)");
    }
  }

  @Test
  void anEditOfTheTablesLoadsNoOther() throws Exception {
    try (Running run = start()) {
      run.follow();
    }
    try (Running run = start("tables.exclude: public.u")) {
      sql("UPDATE t SET v = 1; DELETE FROM u; INSERT INTO u VALUES (2, 0)");
      run.awaitRows("public.t", values(1, 1));
    }
    try (Running run = start()) {
      run.follow("UPDATE t SET v = 2");
    }
    assertThat(reloads("t")).isZero();
  }
}
