package dev.lockstep.cli;

import static dev.lockstep.table.testing.PlainRows.insert;
import static dev.lockstep.table.testing.PlainRows.values;
import static dev.lockstep.table.testing.RandomValues.type;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.lockstep.committer.Snapshot;
import dev.lockstep.committer.Warehouse;
import dev.lockstep.committer.internal.read.History;
import dev.lockstep.committer.internal.timeline.Action;
import dev.lockstep.committer.testing.Lakes;
import dev.lockstep.committer.testing.TestWriter;
import dev.lockstep.jobs.internal.pipeline.PipelineFile;
import dev.lockstep.source.internal.jdbc.Sql;
import dev.lockstep.source.internal.load.Reload;
import dev.lockstep.table.TableDefinition;
import dev.lockstep.table.internal.storage.LocalStorage;
import dev.lockstep.table.testing.Seeds;
import java.io.IOException;
import java.sql.Connection;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.core.execution.JobClient;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.util.FileUtils;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Starting, stopping, failing over and reloading. */
class SourceLifecycleTest extends PostgresTest {
  @BeforeEach
  void createTable() throws IOException {
    sql("CREATE TABLE t (id int PRIMARY KEY, v int); INSERT INTO t VALUES (1, 0)");
  }

  @Test
  void itResumesWhereItStoppedAndConfirmsItsSlotEvenWhenIdle() throws Exception {
    try (Running run = start("jdbc.properties.ApplicationName: passed through")) {
      run.awaitRows("public.t", values(1, 0));
      assertThat(
              value(
                  "SELECT count(*) FROM pg_stat_replication WHERE application_name = 'passed"
                      + " through'"))
          .isEqualTo("1");

      server
          .database("postgres")
          .run(connection -> Sql.execute(connection, "CREATE TABLE elsewhere AS SELECT 1"));
      String now = value("SELECT pg_current_wal_lsn()");
      run.until(
          () ->
              assertThat(
                      value(
                          "SELECT confirmed_flush_lsn >= '%s' FROM pg_replication_slots WHERE slot_name = current_database()"
                              .formatted(now)))
                  .isEqualTo("t"));
    }
    int loads = Lakes.completed(lake, Action.LOAD).size();
    sql("INSERT INTO t VALUES (2, 0)");
    try (Running run = start()) {
      run.awaitRows("public.t", values(1, 0), values(2, 0));
    }
    assertThat(Lakes.completed(lake, Action.LOAD)).hasSize(loads);
    assertThat(messages.toString())
        .contains("Resuming pipeline 'test'", "streaming", "all that was read committed");
  }

  @Test
  void itResumesFromTheLakeAloneAndAReloadReplacesInOneCommit() throws Exception {
    try (Running run = start()) {
      run.awaitRows("public.t", values(1, 0));
    }
    FileUtils.deleteDirectory(lake.resolve("_lockstep/pipelines").toFile());
    sql("DELETE FROM t; INSERT INTO t VALUES (2, 0)");
    try (Running run = start()) {
      run.awaitRows("public.t", values(2, 0));
    }
    assertThat(reloads("t")).isZero();
    sql("DELETE FROM t; INSERT INTO t VALUES (3, 0)");
    try (Running run = new Running(prepare(pipeline(), true))) {
      run.awaitRows("public.t", values(3, 0));
    }
    assertThat(reloads("t")).isOne();
    assertThat(everyState())
        .containsExactly(
            List.of(), List.of(values(1, 0)), List.of(values(2, 0)), List.of(values(3, 0)));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "pg_drop_replication_slot(current_database()) | is gone",
        "pg_replication_slot_advance(current_database(), pg_current_wal_lsn()) | something else has"
            + " read from it"
      })
  void aSlotThatHasLostChangesStopsIt(String call, String reason) throws Exception {
    try (Running run = start()) {
      run.awaitRows("public.t", values(1, 0));
    }
    prepare(pipeline(), false).check();
    sql("INSERT INTO t VALUES (2, 0)", "SELECT " + call);
    try (Running run = start()) {
      assertThat(run.failure()).contains(reason, "--reload");
    }
  }

  @Test
  void maintenanceThatChangesNoValueDoesNotStopIt() throws Exception {
    sql("CREATE TYPE mood AS ENUM ('glad'); CREATE TABLE moods (m mood PRIMARY KEY)");
    try (Running run = start()) {
      run.awaitRows("public.t", values(1, 0));
      sql(
          "ALTER TABLE t ALTER v SET DEFAULT 1",
          "VACUUM FULL t",
          "ALTER TABLE t ALTER v SET NOT NULL",
          "CREATE INDEX ON t (v)",
          "ALTER TYPE mood ADD VALUE 'sad'",
          "INSERT INTO t VALUES (2, 0)");
      run.awaitRows("public.t", values(1, 0), values(2, 0));
    }
  }

  @Test
  void aFirstLoadJoinsTheRowsOfOtherWriters() throws Exception {
    new TestWriter(new LocalStorage(lake), "other")
        .write(
            TableDefinition.builder("public.t")
                .column("id", type("INT"))
                .column("v", type("INT"))
                .primaryKey("id")
                .build(),
            insert(1, 9),
            insert(7, 9))
        .commit();
    try (Running run = start()) {
      run.awaitRows("public.t", values(1, 0), values(7, 9));
    }
  }

  @Test
  void aReloadReplacesASlotThatTheServerHasInvalidated() throws Exception {
    try (Running run = start()) {
      run.awaitRows("public.t", values(1, 0));
      sql("ALTER SYSTEM SET max_slot_wal_keep_size = 0");
    }
    try {
      sql("SELECT pg_reload_conf()");
      await()
          .until(
              () -> {
                sql("UPDATE t SET v = 1", "SELECT pg_switch_wal()", "CHECKPOINT");
                return value(
                        "SELECT wal_status FROM pg_replication_slots WHERE slot_name ="
                            + " current_database()")
                    .equals("lost");
              });
    } finally {
      sql("ALTER SYSTEM RESET max_slot_wal_keep_size", "SELECT pg_reload_conf()");
    }
    try (Running run = start()) {
      assertThat(run.failure()).contains("invalidated", "--reload");
    }
    try (Running run = new Running(prepare(pipeline(), true))) {
      run.awaitRows("public.t", values(1, 1));
    }
  }

  /** With a slot at hand, the server itself waits for nothing. */
  @Test
  void aTransactionThatBeganBeforeThePublicationIsNotLost() throws Exception {
    sql("SELECT pg_create_logical_replication_slot(current_database(), 'pgoutput')");
    try (Connection early = database.connect()) {
      early.setAutoCommit(false);
      Sql.execute(early, "INSERT INTO t VALUES (2, 0)");
      try (Running run = start()) {
        run.until(
            () ->
                assertThat(
                        value(
                            "SELECT count(*) FROM pg_stat_activity WHERE query LIKE 'SELECT"
                                + " txid_snapshot_xmin%'"))
                    .isEqualTo("1"));
        early.commit();
        run.awaitRows("public.t", values(1, 0), values(2, 0));
      }
    }
  }

  @Test
  void aTransactionThatOutlastsManyCheckpointsAppearsWhole() throws Exception {
    try (Running run = start()) {
      run.awaitRows("public.t", values(1, 0));
      sql("INSERT INTO t SELECT n, 0 FROM generate_series(2, 300001) n");
      run.until(() -> assertThat(Lakes.completed(lake, Action.INGEST)).hasSizeGreaterThan(1));
    }
    assertThat(Lakes.completed(lake, Action.INGEST))
        .extracting(History.Line::rows)
        .containsExactly(0L, 300_000L);
  }

  @Test
  void aJobOnAClusterGoesOnWithoutStateAndLoadsNothing() throws Exception {
    sql("CREATE TABLE kept (id int PRIMARY KEY); INSERT INTO kept VALUES (1)");
    try (Running run = start()) {
      run.awaitRows("public.kept", values(1));
    }

    StreamExecutionEnvironment job =
        StreamExecutionEnvironment.getExecutionEnvironment(
            Configuration.fromMap(
                Map.of(
                    "execution.checkpointing.interval",
                    "1s",
                    "rest.bind-address",
                    "127.0.0.1",
                    "jobmanager.bind-host",
                    "127.0.0.1",
                    "taskmanager.bind-host",
                    "127.0.0.1")));
    PipelineFile.read(folder.resolve("pipeline.yaml"), Map.of("PGPASSWORD", password()), Map.of())
        .addTo(job, Reload.of(false, List.of()));
    int loads = Lakes.completed(lake, Action.LOAD).size();
    sql("DELETE FROM kept; INSERT INTO kept VALUES (2)");
    JobClient client = job.executeAsync();
    try {
      await().atMost(Duration.ofMinutes(1)).untilAsserted(this::assertInStep);
    } finally {
      CompletableFuture<?> ended = client.getJobExecutionResult();
      client.cancel().get();
      // It writes a last heartbeat as it ends.
      await().atMost(Duration.ofMinutes(1)).until(ended::isDone);
    }
    assertThat(Lakes.completed(lake, Action.LOAD)).hasSize(loads);
  }

  @Test
  void lostConnectionsDuringTheLoadAndAServerCrashAfterItHeal() throws Exception {
    sql("INSERT INTO t SELECT n, 0 FROM generate_series(2, 3000) n");
    long seed = Seeds.one();
    Random random = new Random(seed);
    try (Running run =
        start(
            "scan.incremental.snapshot.chunk.size: 20",
            "jdbc.properties.ApplicationName: victim")) {
      run.until(() -> assertThat(messages.toString()).contains("snapshot"));
      AtomicInteger cut = new AtomicInteger();
      run.until(
          () -> {
            sql(
                "UPDATE t SET v = v + 1 WHERE id = %d; UPDATE t SET v = v - 1 WHERE id = %d"
                    .formatted(random.nextInt(1, 3001), random.nextInt(1, 3001)));
            if (cut.get() < 5
                && random.nextInt(5) == 0
                && !value(
                        "SELECT count(pg_terminate_backend(pid)) FROM pg_stat_activity WHERE"
                            + " application_name = 'victim'")
                    .equals("0")) {
              cut.incrementAndGet();
            }
            assertThat(cut).hasValue(5);
            assertThat(rows("public.t")).isNotEmpty();
          });
      server.control("restart");
      sql("INSERT INTO t VALUES (0, 0)");
      run.until(() -> assertThat(rows("public.t")).hasSize(3001));
    }
    List<List<Object>> source =
        database.with(
            connection ->
                Sql.query(
                    connection, "SELECT * FROM t", row -> values(row.getInt(1), row.getInt(2))));
    assertThat(Set.copyOf(rows("public.t"))).as("seed %d", seed).isEqualTo(Set.copyOf(source));
    assertThat(everyState())
        .allSatisfy(
            state -> assertThat(state.stream().mapToInt(row -> (int) row.get(1)).sum()).isZero());
  }

  /** The rows of the table at each commit that has it in step, without repeats in a row. */
  private List<List<List<Object>>> everyState() throws IOException {
    List<List<List<Object>>> states = new ArrayList<>();
    try (Warehouse warehouse = Warehouse.open(lake.toString())) {
      for (long commit = 0; commit <= warehouse.latest().commit(); commit++) {
        Snapshot snapshot = warehouse.at(commit);
        if (!snapshot.outOfStep().isEmpty()) {
          continue;
        }
        List<List<Object>> rows = Lakes.rows(snapshot, "public.t");
        if (states.isEmpty() || !states.get(states.size() - 1).equals(rows)) {
          states.add(rows);
        }
      }
    }
    return states;
  }
}
