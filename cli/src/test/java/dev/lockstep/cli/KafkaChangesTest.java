package dev.lockstep.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertDoesNotThrow;

import dev.lockstep.cli.testing.Comparison;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.clients.admin.NewPartitions;
import org.junit.jupiter.api.Test;

/** Each kind of change that Debezium reports. */
class KafkaChangesTest extends KafkaTest {
  private static final String LARGE =
      "(SELECT string_agg(md5(i::text || '%s'), '') FROM generate_series(1, 500) i)";

  /** Debezium now and then fails at a value of a column that has just been widened. */
  @Override
  void assertInStep() throws IOException {
    assertThat(assertDoesNotThrow(connect::revive)).as("Debezium's failure").isEmpty();
    super.assertInStep();
  }

  @Test
  void followsRowsKeysAndTablesAfterASnapshotInOneCommit() throws Exception {
    sql(
        "CREATE TABLE a (id int PRIMARY KEY, amount int); INSERT INTO a SELECT i, i FROM"
            + " generate_series(1, 3000) i",
        "CREATE TABLE b (x text, y int, amount int, PRIMARY KEY (y, x)); INSERT INTO b SELECT 'é',"
            + " id, amount FROM a",
        "CREATE TABLE \"Odd näme.x\" (id int PRIMARY KEY); INSERT INTO \"Odd näme.x\" VALUES (1)",
        "CREATE TABLE bare (n int, t text); ALTER TABLE bare REPLICA IDENTITY FULL; INSERT INTO"
            + " bare VALUES (1, 'a'), (1, 'a'), (2, NULL)");
    capture();
    awaitRecords(topicOf("b"), 3000);
    try (Running run = start()) {
      run.follow();
      assertThat(Comparison.sums(lake, "amount", "public.a", "public.b"))
          .containsOnly(List.of(4_501_500L, 4_501_500L));
      run.followWithoutLoads(
          "UPDATE a SET amount = -amount WHERE id < 100; UPDATE b SET amount = -amount WHERE y <"
              + " 100",
          "DELETE FROM a WHERE id > 2000; DELETE FROM b WHERE y > 2000",
          "UPDATE a SET id = id + 5000 WHERE id < 50; UPDATE a SET id = id - 4999 WHERE id = 5001;"
              + " UPDATE b SET x = 'other' WHERE y = 7",
          "INSERT INTO \"Odd näme.x\" VALUES (2)",
          "INSERT INTO bare VALUES (1, 'a'); UPDATE bare SET t = 'b' WHERE n = 2",
          "DELETE FROM bare WHERE ctid = (SELECT min(ctid) FROM bare WHERE n = 1)");
      run.followWithoutLoads(
          "INSERT INTO a VALUES (-1, 1); TRUNCATE a, b; INSERT INTO a SELECT i, 1 FROM"
              + " generate_series(1, 9) i; INSERT INTO b VALUES ('x', 1, 9)");
      kafka.admin().createPartitions(Map.of(topicOf("a"), NewPartitions.increaseTo(7))).all().get();
      connect.stop();
      capture();
      run.follow(
          "CREATE TABLE later (id int PRIMARY KEY); INSERT INTO later VALUES (1); UPDATE a SET"
              + " amount = 2; UPDATE b SET amount = 18");
    }
    assertThat(Comparison.sums(lake, "amount", "public.a", "public.b"))
        .allSatisfy(sums -> assertThat(Set.copyOf(sums)).hasSize(1));
    sql("DELETE FROM a WHERE id = 1; INSERT INTO bare VALUES (1, 'a')");
    try (Running run = start()) {
      run.followWithoutLoads();
    }
    assertThat(messages.toString()).doesNotContain("Restarting");
  }

  @Test
  void keepsLargeValuesThatUpdatesLeaveOut() throws Exception {
    sql(
        "CREATE TABLE docs (id int PRIMARY KEY, n int, body text); ALTER TABLE docs ALTER body SET"
            + " STORAGE EXTERNAL",
        "INSERT INTO docs VALUES (1, 0, %s), (2, 0, %s), (3, 0, %s)"
            .formatted(LARGE.formatted("a"), LARGE.formatted("b"), LARGE.formatted("c")));
    capture();
    awaitRecords(topicOf("docs"), 3);
    sql("UPDATE docs SET n = 1", "UPDATE docs SET id = 13 WHERE id = 3");
    try (Running run = start()) {
      run.follow();
      run.followWithoutLoads(
          "UPDATE docs SET n = 2 WHERE id = 1",
          "UPDATE docs SET id = 11 WHERE id = 1",
          "UPDATE docs SET id = 0 WHERE id = 2; UPDATE docs SET id = 2 WHERE id = 11; UPDATE docs"
              + " SET id = 11, n = 5 WHERE id = 0",
          "INSERT INTO docs VALUES (4, 0, %s); UPDATE docs SET n = 1 WHERE id = 4; UPDATE docs SET id = 5 WHERE id = 4"
              .formatted(LARGE.formatted("d")));
    }
  }

  @Test
  void followsColumnsAndTakesANewSnapshotWhereEventsCannotTell() throws Exception {
    sql(
        "CREATE TABLE t (id int PRIMARY KEY, n int, price numeric(5, 2), gone text); INSERT INTO t"
            + " VALUES (1, 1, 1.5, 'x'), (2, 2, 2.5, 'y')",
        "CREATE TABLE other (id int PRIMARY KEY); INSERT INTO other VALUES (1)",
        "CREATE SCHEMA ops; CREATE TABLE ops.signals (id text PRIMARY KEY, type text, data text)");
    capture(
        "signal.data.collection=ops.signals",
        "table.include.list=public\\..*",
        "heartbeat.interval.ms=1000");
    awaitRecords(topicOf("t"), 2);
    try (Running run = start()) {
      run.follow();
      run.followWithoutLoads(
          "ALTER TABLE t ADD note text, ADD rank int NOT NULL DEFAULT 7; INSERT INTO t VALUES (3,"
              + " 3, 3, 'z', 'new', 8)",
          "ALTER TABLE t ALTER n TYPE bigint, ALTER price TYPE numeric(12, 2); INSERT INTO t VALUES"
              + " (4, 1e12, 1e9)");
      run.follow("ALTER TABLE t DROP gone; UPDATE t SET n = 0 WHERE id = 1");

      sql(
          "ALTER TABLE t RENAME note TO remark; UPDATE t SET n = 5 WHERE id = 1",
          "DELETE FROM t WHERE id = 2",
          "INSERT INTO other VALUES (2)");
      assertThat(run.awaitState("t", "stopped")).contains("'remark'", "blocking snapshot");
      run.awaitQuery("SELECT count(*) FROM public.other", "2");
      run.follow(
          "INSERT INTO ops.signals VALUES ('1', 'execute-snapshot', '{\"type\": \"blocking\","
              + " \"data-collections\": [\"public.t\"]}')");
      run.followWithoutLoads(
          "INSERT INTO ops.signals VALUES ('2', 'execute-snapshot', '{\"type\": \"incremental\","
              + " \"data-collections\": [\"public.t\"]}')",
          "UPDATE t SET n = 6");
    }
  }

  @Test
  void transformsAndRoutesAsForOtherSources() throws Exception {
    sql(
        "CREATE TABLE people (id int PRIMARY KEY, name text, secret text); INSERT INTO people"
            + " VALUES (1, 'ann', 's'), (2, 'bob', 's')");
    capture();
    awaitRecords(topicOf("people"), 2);
    String rules =
        """
        transform:
          - source-table: public.people
            projection: id, UPPER(name) AS name
            filter: name <> 'bob'
        route:
          - source-table: public.people
            sink-table: crm.people
        """;
    try (Running run = startWith(pipeline() + rules)) {
      run.awaitRows("crm.people", List.of(1, "ANN"));
      sql("UPDATE people SET name = CASE id WHEN 1 THEN 'bob' ELSE 'cy' END");
      run.awaitRows("crm.people", List.of(2, "CY"));
    }
  }
}
