package dev.lockstep.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.lockstep.committer.internal.read.StateSnapshot;
import dev.lockstep.committer.internal.read.VisibleTable;
import dev.lockstep.committer.internal.state.Timeline;
import dev.lockstep.committer.internal.timeline.Operation;
import dev.lockstep.source.internal.jdbc.Sql;
import dev.lockstep.table.Filter;
import dev.lockstep.table.TableName;
import dev.lockstep.table.internal.scan.TableReader;
import dev.lockstep.table.internal.storage.LocalStorage;
import dev.lockstep.table.testing.PlainRows;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/**
 * Tables as applications have them: without keys, in partitions, with generated columns and odd
 * values.
 */
class PostgresTablesTest extends PostgresTest {
  @Test
  void tablesWithoutAUsablePrimaryKeyAreFollowedWithoutLoads() throws Exception {
    sql(
        """
        CREATE TABLE bag (a int, b text); INSERT INTO bag VALUES (1, 'x'), (1, 'x'), (NULL, NULL), (2, repeat(md5('y'), 9000));
        CREATE TABLE named (name text NOT NULL UNIQUE, n int); INSERT INTO named VALUES ('a', 1), ('b', 2);
        CREATE TABLE steps (pos int PRIMARY KEY DEFERRABLE, label text); INSERT INTO steps VALUES (1, 'wash'), (2, 'dry'), (3, 'fold');
        CREATE TABLE audit (n int)
        """);
    String pipeline = pipeline() + "transform: [{source-table: public.audit, append-only: true}]";
    prepare(pipeline, false);
    assertThat(command("run", "--check").err())
        .contains(
            "ALTER TABLE \"public\".\"bag\" REPLICA IDENTITY FULL",
            "CREATE PUBLICATION",
            "pg_create_logical_replication_slot")
        .doesNotContain("\"audit\" REPLICA");
    try (Running run = startWith(pipeline)) {
      run.follow();
      run.followWithoutLoads(
          "DELETE FROM bag WHERE ctid = '(0,1)'; UPDATE bag SET a = 1 WHERE a = 2; UPDATE named SET"
              + " name = 'c' WHERE n = 1; INSERT INTO audit VALUES (1)");
      run.followWithoutLoads(
          "UPDATE steps SET pos = pos + 1", "INSERT INTO steps VALUES (1, 'sort')");
      run.followWithoutLoads(
          "ALTER TABLE bag ADD c int DEFAULT 7; ALTER TABLE bag RENAME b TO z; UPDATE bag SET c ="
              + " NULL WHERE a IS NULL");
      assertThat(command("retire").refusal()).contains("is running");
    }
    try (Running run = startWith(pipeline)) {
      run.followWithoutLoads("DELETE FROM bag WHERE a = 1");
      run.follow(
          "ALTER TABLE named DROP CONSTRAINT named_name_key; UPDATE named SET name = 'same'; DELETE"
              + " FROM named WHERE n = 1; ALTER TABLE named ADD UNIQUE (name)");
    }
    assertThat(command("retire").lines()).hasSize(5);
    assertThat(
            value(
                "SELECT (SELECT count(*) FROM pg_publication) + (SELECT count(*) FROM pg_class"
                    + " WHERE relreplident = 'f') + (SELECT count(*) FROM pg_replication_slots"
                    + " WHERE database = current_database())"))
        .isEqualTo("0");
    assertThat(
            refusalOf(pipeline() + "transform: [{source-table: public.steps, primary-keys: pos}]"))
        .contains("deferrable");
  }

  /** Before PostgreSQL 15, the server keeps to what it knew at the table's first row. */
  @Test
  void aTableBelongsToItsParentJustWhileItIsAttached() throws Exception {
    sql(
        "CREATE TABLE ev (id int PRIMARY KEY, v int) PARTITION BY RANGE (id); CREATE TABLE ev_0"
            + " PARTITION OF ev FOR VALUES FROM (0) TO (10); INSERT INTO ev VALUES (1, 0)",
        "CREATE SCHEMA parts; CREATE TABLE parts.ev_1 (LIKE ev INCLUDING ALL)");
    List<String> life =
        List.of(
            "INSERT INTO parts.ev_1 VALUES (11, 0)",
            "ALTER TABLE ev ATTACH PARTITION parts.ev_1 FOR VALUES FROM (10) TO (20)",
            "UPDATE ev SET v = v + 1",
            "ALTER TABLE ev DETACH PARTITION parts.ev_1; UPDATE parts.ev_1 SET id = 1",
            "DELETE FROM parts.ev_1");
    try (Running run = start()) {
      run.follow();
      for (String step : life) {
        run.follow(step);
      }
    }
    sql(life.toArray(String[]::new));
    try (Running run = start()) {
      run.follow();
    }
    sql(life.get(0), life.get(1));
    try (Running run = start()) {
      run.follow();
      run.followWithoutLoads(life.get(2));
    }
  }

  @Test
  void aPartitionsWholeLifeTouchesOnlyItsRows() throws Exception {
    sql(
        """
        CREATE TABLE ev (id int PRIMARY KEY, v text) PARTITION BY RANGE (id);
        CREATE TABLE ev_0 PARTITION OF ev FOR VALUES FROM (MINVALUE) TO (0);
        CREATE TABLE ev_1 PARTITION OF ev FOR VALUES FROM (0) TO (100);
        INSERT INTO ev VALUES (-1, 'untouched'), (1, 'a'), (2, 'b');
        CREATE TABLE log (land text, at date, n int) PARTITION BY LIST (lower(land));
        CREATE TABLE log_no PARTITION OF log FOR VALUES IN ('no', NULL) PARTITION BY RANGE (at, n);
        CREATE TABLE log_no_1 PARTITION OF log_no FOR VALUES FROM ('2024-01-01', MINVALUE) TO ('2024-02-01', 5);
        CREATE TABLE log_no_2 PARTITION OF log_no DEFAULT;
        CREATE TABLE log_rest PARTITION OF log DEFAULT PARTITION BY HASH (n);
        CREATE TABLE log_0 PARTITION OF log_rest FOR VALUES WITH (modulus 2, remainder 0);
        CREATE TABLE log_1 PARTITION OF log_rest FOR VALUES WITH (modulus 2, remainder 1);
        INSERT INTO log SELECT land, date '2024-02-01', n % 9 FROM unnest('{NO,it,NULL}'::text[]) land, generate_series(1, 18) n
        """);
    try (Running run = start()) {
      run.follow();
      run.followWithoutLoads(
          "CREATE TABLE ev_2 PARTITION OF ev FOR VALUES FROM (100) TO (200); INSERT INTO ev VALUES"
              + " (101, 'c')",
          "TRUNCATE log_0; DELETE FROM log WHERE n = 1");
      run.followWithoutLoads(
          "ALTER TABLE ev DETACH PARTITION ev_1; DROP TABLE ev_2; DELETE FROM ev_1 WHERE id = 1;"
              + " UPDATE ev_1 SET v = 'changed'; INSERT INTO ev_1 VALUES (150, 'new'); ALTER TABLE"
              + " ev ATTACH PARTITION ev_1 FOR VALUES FROM (0) TO (200)",
          "DROP TABLE log_no_1");
      run.followWithoutLoads(
          "CREATE TABLE log_se (LIKE log); INSERT INTO log_se VALUES ('SE', NULL, 1), ('SE', NULL,"
              + " 1); ALTER TABLE log ATTACH PARTITION log_se FOR VALUES IN ('se')");
      run.until(
          () ->
              assertThat(value("SELECT relreplident FROM pg_class WHERE relname = 'log_se'"))
                  .isEqualTo("f"));
      run.followWithoutLoads("DELETE FROM log_se WHERE ctid = '(0,1)'", "DROP TABLE log_no");
    }
    sql(
        "CREATE TABLE ev_3 PARTITION OF ev FOR VALUES FROM (200) TO (300)",
        "INSERT INTO ev VALUES (201, 'fleeting'), (3, 'stays')",
        "DROP TABLE ev_3");
    try (Running run = start()) {
      run.followWithoutLoads();
    }
    assertThat(timesWritten("untouched")).isOne();
    try (Running run =
        startWith(
            pipeline() + "transform: [{source-table: public.ev, keep-retired-partitions: true}]")) {
      sql("DROP TABLE ev_1; INSERT INTO ev VALUES (-2, 'last')");
      run.until(() -> assertThat(rows("public.ev")).hasSize(5));
      sql(
          "CREATE UNLOGGED TABLE ev_4 PARTITION OF ev FOR VALUES FROM (300) TO (400); INSERT INTO"
              + " ev VALUES (301, 'unlogged')");
      cure(run.awaitState("ev", "stopped"));
      run.follow();
    }
  }

  @Test
  @Timeout(value = 1, unit = TimeUnit.HOURS)
  void everyCommitUnderARandomApplicationIsAStateThatTheSourceHad() throws Exception {
    KilledApplication.check(this);
  }

  @Test
  void valuesThatDoNotFitAreRescuedAndGeneratedColumnsNamed() throws Exception {
    database.run(
        connection ->
            Sql.execute(
                connection,
                "CREATE DATABASE %s_bytes ENCODING 'SQL_ASCII' TEMPLATE template0"
                    .formatted(database.name())));
    database = server.database(database.name() + "_bytes");
    String odd =
        "'NaN', '24:00', 'infinity', '294276-12-31', '[0:1]={1,2}', '{{1,NULL},{3,4}}',"
            + " E'caf\\xe9'";
    sql(
        "CREATE TABLE copied (id int PRIMARY KEY, n numeric(5, 2), t time(3), d date, at timestamp,"
            + " a int[], m int[][], s text, twice int GENERATED ALWAYS AS (2 * id) STORED)",
        "INSERT INTO copied (id, s) SELECT i, 'café' FROM generate_series(1, 9000) i; INSERT INTO copied VALUES (5000 * 2, %s)"
            .formatted(odd),
        "CREATE TABLE logged (n numeric(5, 2), t time(3), d date, at timestamp, a int[], m int[][],"
            + " s text)");
    try (Running run = start("scan.incremental.snapshot.chunk.size: 1000")) {
      run.until(() -> assertThat(rows("public.copied")).hasSize(9001));
      sql(
          "INSERT INTO logged VALUES (%1$s), (%1$s)".formatted(odd),
          "DELETE FROM logged WHERE ctid = '(0,1)'; INSERT INTO logged (m, s) VALUES ('{1}',"
              + " 'café')");
      run.until(
          () -> assertThat(rows("public.logged")).hasSize(2).anyMatch(row -> row.contains("café")));
      String rescued =
          "{\"n\":\"NaN\",\"t\":\"24:00:00\",\"d\":\"infinity\",\"at\":\"294276-12-31"
              + " 00:00:00\",\"a\":\"[0:1]={1,2}\",\"s\":\"caf\\\\xe9\"}";
      for (String table : List.of("copied", "logged")) {
        assertThat(rows("public." + table))
            .filteredOn(row -> row.contains(rescued))
            .singleElement()
            .asString()
            .contains("null, null, null, null, null, [[1, null], [3, 4]], null");
      }
      assertThat(reloads("copied")).isZero();
      assertThat(status("copied").reason()).contains("6 values rescued");
      assertThat(status("copied").reason().contains("lacks the column 'twice'"))
          .isEqualTo(version() < 18);
      assertThat(command("diff", "--format", "json").lines()).isEmpty();
    }
  }

  @Test
  void whatAPublicationOfTheUsersMayMissIsFoundOrStopsItsTable() throws Exception {
    sql(
        """
        CREATE TABLE bulk (id int PRIMARY KEY); CREATE TABLE metrics (id int PRIMARY KEY);
        CREATE TABLE p (id int PRIMARY KEY) PARTITION BY RANGE (id); CREATE TABLE p_1 PARTITION OF p DEFAULT;
        CREATE PUBLICATION own FOR ALL TABLES
        """);
    String pipeline = pipeline("publication.name: own");
    cure(refusalOf(pipeline));
    try (Running run = startWith(pipeline)) {
      run.follow();
      run.followWithoutLoads(
          "INSERT INTO bulk VALUES (9); TRUNCATE bulk; INSERT INTO p VALUES (1)");
      sql(
          "CREATE SCHEMA chunks; CREATE TABLE chunks.c1 (PRIMARY KEY (id)) INHERITS (metrics);"
              + " CREATE UNLOGGED TABLE staging (n int)");
      assertThat(run.awaitState("metrics", "stopped"))
          .contains("chunks.c1, which inherits from it");
      assertThat(run.awaitState("staging", "skipped")).contains("SET LOGGED");
      run.follow("DROP TABLE chunks.c1, staging");
    }
    sql(
        "ALTER TABLE bulk SET UNLOGGED",
        "INSERT INTO bulk VALUES (1)",
        "ALTER TABLE bulk SET LOGGED");
    try (Running run = startWith(pipeline)) {
      run.follow("INSERT INTO bulk VALUES (2)");
    }
  }

  @Test
  void aGapInThePublicationOfASchemaOrARowFilterIsNoticed() throws Exception {
    assumeTrue(version() >= 15, "Earlier versions have neither.");
    sql("CREATE TABLE g (id int PRIMARY KEY); CREATE PUBLICATION own FOR TABLE g WHERE (id > 5)");
    String pipeline = pipeline("publication.name: own");
    cure(refusal(pipeline));
    assertThat(prepare(pipeline, false).check()).hasSize(1);
    sql("ALTER PUBLICATION own SET TABLES IN SCHEMA public");
    try (Running run = startWith(pipeline)) {
      run.follow();
      run.follow(
          "ALTER PUBLICATION own DROP TABLES IN SCHEMA public; INSERT INTO g VALUES (2); ALTER"
              + " PUBLICATION own ADD TABLES IN SCHEMA public");
      run.follow(
          "CREATE SCHEMA away; ALTER TABLE g SET SCHEMA away; INSERT INTO away.g VALUES (3); ALTER"
              + " TABLE away.g SET SCHEMA public");
    }
  }

  private String refusalOf(String pipeline) throws IOException {
    return catchThrowable(prepare(pipeline, false)::check).getMessage();
  }

  /** In how many of the pipeline's files a row of {@code ev} has been. */
  private long timesWritten(String text) throws IOException {
    try (Timeline timeline = Timeline.open(new LocalStorage(lake))) {
      VisibleTable table = new StateSnapshot(timeline.latest()).table(TableName.parse("public.ev"));
      long count = 0;
      for (Operation operation :
          timeline.latest().commitsAfter(0).stream()
              .flatMap(commit -> commit.instants().stream())
              .flatMap(instant -> instant.operations().stream())
              .toList()) {
        if (operation.table() == table.layout().id()
            && !(operation instanceof Operation.Merge)
            && !(operation instanceof Operation.Keep)) {
          count +=
              PlainRows.drain(
                      new TableReader(
                          table.storage(),
                          table.layout(),
                          operation.runs(),
                          List.of("v"),
                          List.of(Filter.equalTo("v", text))))
                  .size();
        }
      }
      return count;
    }
  }
}
