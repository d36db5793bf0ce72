package dev.lockstep.cli;

import static dev.lockstep.table.testing.PlainRows.values;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lockstep.cli.internal.demo.ThrowawayPostgres;
import dev.lockstep.cli.testing.Outcome;
import dev.lockstep.committer.Warehouse;
import dev.lockstep.committer.internal.state.Timeline;
import dev.lockstep.committer.testing.TestWriter;
import dev.lockstep.source.internal.jdbc.Sql;
import dev.lockstep.source.internal.load.Reload;
import dev.lockstep.source.internal.runtime.PipelineStatus;
import dev.lockstep.table.TableDefinition;
import dev.lockstep.table.TableName;
import dev.lockstep.table.internal.storage.LocalStorage;
import dev.lockstep.table.testing.Certificates;
import dev.lockstep.table.testing.PlainRows;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.util.List;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.flink.table.api.DataTypes;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.postgresql.replication.LogSequenceNumber;

/** Which tables and columns are loaded, and when. */
class SourceLoadTest extends PostgresTest {
  @BeforeEach
  void createTable() throws IOException {
    sql("CREATE TABLE t (id int PRIMARY KEY, v int); INSERT INTO t VALUES (1, 0)");
  }

  @Test
  void aTableWithoutAKeyIsAppendedOnceThoughItsLoadIsCutUnderInserts() throws Exception {
    sql(
        "CREATE TABLE audit (n int); INSERT INTO audit SELECT i % 10 FROM generate_series(1,"
            + " 200000) i");
    AtomicInteger cuts = new AtomicInteger();
    try (Running run = start()) {
      run.until(
          () -> {
            sql("INSERT INTO audit VALUES (1), (1)");
            boolean copying =
                !value("SELECT count(*) FROM pg_stat_activity WHERE query LIKE 'COPY%audit%'")
                    .equals("0");
            if (copying && cuts.get() < 2 && cutConnections()) {
              cuts.incrementAndGet();
            }
            assertThat(messages.toString()).contains("streaming");
          });
      run.follow("INSERT INTO audit VALUES (1)");
    }
    assertThat(cuts).hasPositiveValue();
  }

  @Test
  void theSourceMayStillUpdateATableWithoutAKey() throws Exception {
    sql(
        "CREATE TABLE plain (n int); CREATE TABLE whole (n int); ALTER TABLE whole REPLICA IDENTITY"
            + " FULL");
    try (Running run = start()) {
      run.follow("INSERT INTO plain VALUES (1), (1), (2); INSERT INTO whole VALUES (1), (1), (2)");
      run.follow("UPDATE plain SET n = 3 WHERE n = 2");
      run.follow("DELETE FROM whole WHERE n = 1");
      run.follow("TRUNCATE plain; INSERT INTO plain VALUES (4)");
      run.follow("ALTER TABLE plain ADD PRIMARY KEY (n); INSERT INTO plain VALUES (5)");
      run.follow("DELETE FROM plain WHERE n = 4");
    }
  }

  @Test
  void newlyMatchedAndReloadedTablesLoadWhileTheOthersFlow() throws Exception {
    sql(
        "CREATE TABLE added (id int PRIMARY KEY); CREATE TABLE again (id int PRIMARY KEY); INSERT"
            + " INTO again VALUES (1)");
    try (Running run = start("tables.exclude: public.added")) {
      run.awaitRows("public.again", values(1));
    }
    TableDefinition again =
        TableDefinition.builder("public.again")
            .column("id", DataTypes.INT())
            .primaryKey("id")
            .build();
    new TestWriter(new LocalStorage(lake), "other").write(again, PlainRows.insert(7)).commit();
    try (Connection open = source().connect()) {
      // The load must wait for this.
      open.setAutoCommit(false);
      Sql.execute(open, "INSERT INTO added VALUES (1)");
      try (Running run =
          new Running(prepare(pipeline(), Reload.of(false, List.of(again.name()))))) {
        for (int v = 1; v <= 3; v++) {
          sql("UPDATE t SET v = " + v);
          run.awaitRows("public.t", values(1, v));
        }
        assertThat(rows("public.again")).hasSize(2);
        Sql.execute(open, "INSERT INTO added VALUES (2)");
        open.commit();
        run.follow();
        run.follow("INSERT INTO added VALUES (3); INSERT INTO again VALUES (2)");
        run.cutConnections();
        run.follow("INSERT INTO added VALUES (4)");
      }
    }
    assertThat(reloads("again")).isOne();
    assertThatThrownBy(
            prepare(pipeline(), Reload.of(false, List.of(TableName.parse("public.agin"))))::check)
        .hasMessageContaining("Did you mean 'public.again'?");
  }

  @Test
  void aTransformChoosesColumnsAndKeysAndAChangeOfItLoadsAgain() throws Exception {
    sql(
        "CREATE TABLE people (id int PRIMARY KEY, mail text UNIQUE, secret text, town text, g int"
            + " GENERATED ALWAYS AS (id) STORED)",
        "ALTER TABLE people REPLICA IDENTITY FULL; INSERT INTO people VALUES (1, 'a', 'hunter2',"
            + " 'Oslo')");
    String pipeline =
        pipeline()
            + """
            transform:
              - source-table: public.people
                projection: town, mail
                primary-keys: mail
                partition-keys: town
                table-options: buckets=2
            """;
    try (Running run = startWith(pipeline)) {
      run.awaitRows("public.people", values("Oslo", "a"));
      sql(
          "ALTER TABLE people ADD more int DEFAULT 1; UPDATE people SET town = 'Bern'; INSERT INTO"
              + " people VALUES (2, 'b', 'hunter2', 'Rome')");
      run.awaitRows("public.people", values("Bern", "a"), values("Rome", "b"));
    }
    try (Warehouse warehouse = Warehouse.open(lake.toString())) {
      TableDefinition people = warehouse.latest().table("public.people").definition();
      assertThat(people.primaryKey()).containsExactly("mail", "town");
      assertThat(people.partitionKeys()).containsExactly("town");
      assertThat(people.options()).containsEntry("buckets", "2");
      assertThat(warehouse.latest().table("public.t").definition().options())
          .containsEntry("buckets", "1");
    }
    try (Running run = startWith(pipeline.replace("town, mail", "town, mail, more"))) {
      run.awaitRows("public.people", values("Bern", "a", 1), values("Rome", "b", 1));
      sql("ALTER TABLE people DROP more");
      assertThat(run.awaitState("people", "stopped"))
          .contains("public.people has no column 'more'");
    }
  }

  @Test
  void aSnapshotEndsAndLeavesNothingOnTheServer() throws Exception {
    try (Running run = start("scan.startup.mode: snapshot")) {
      run.awaitEnd();
    }
    assertInStep();
    assertThat(
            value(
                "SELECT (SELECT count(*) FROM pg_publication) + (SELECT count(*) FROM"
                    + " pg_replication_slots WHERE database = current_database())"))
        .isEqualTo("0");
  }

  @Test
  void diffListsTheKeysThatDiffer() throws Exception {
    sql(
        "INSERT INTO t SELECT i, 0 FROM generate_series(2, 5000) i; CREATE TABLE audit (n int);"
            + " INSERT INTO audit VALUES (1), (1)");
    try (Running run = start()) {
      run.follow();
    }
    Path file =
        Files.writeString(
            folder.resolve("diff.yaml"), pipeline().replace("${PGPASSWORD}", password()));
    assertThat(Outcome.of("diff", file, "--format", "json").lines()).isEmpty();

    sql(
        "UPDATE t SET v = NULL WHERE id = 2; DELETE FROM t WHERE id = 3; INSERT INTO t VALUES (0,"
            + " 0)",
        "INSERT INTO audit VALUES (1), (1); CREATE TABLE late (n int)");
    Outcome outcome = Outcome.of("diff", file, "--format", "csv");
    assertThat(outcome.code()).isOne();
    assertThat(outcome.out().lines())
        .containsExactlyInAnyOrder(
            "table,key,difference",
            "public.audit,\"{\"\"n\"\":1}\",\"missing from the lake, 2 times\"",
            "public.late,,the lake has no such table",
            "public.t,\"{\"\"id\"\":0}\",missing from the lake",
            "public.t,\"{\"\"id\"\":2}\",values differ",
            "public.t,\"{\"\"id\"\":3}\",only in the lake");
  }

  @Test
  void diffFindsAWrongRowOfOneTableWhileTheSourceIsBusy() throws Exception {
    sql(
        "INSERT INTO t SELECT i, 0 FROM generate_series(2, 5000) i; CREATE TABLE bag AS SELECT id %"
            + " 100 AS n FROM t");
    AtomicBoolean busy = new AtomicBoolean(true);
    FutureTask<Integer> application =
        new FutureTask<>(
            () ->
                source()
                    .with(
                        connection -> {
                          int count = 0;
                          for (; busy.get(); count++) {
                            Sql.execute(
                                connection,
                                "UPDATE t SET v = v + 1 WHERE id = %1$d %% 4000 + 2; INSERT INTO bag VALUES (-%1$d - 1); DELETE FROM bag WHERE n = -%1$d"
                                    .formatted(count));
                          }
                          return count;
                        }));
    try (Running run = start()) {
      run.follow();
      Outcome.of("sql", "-w", lake, "-e", "UPDATE public.t SET v = -1 WHERE id = 1").lines();
      new Thread(application).start();
      try {
        assertThat(command("diff", "public.bag", "--format", "json").lines()).isEmpty();
        Outcome outcome = command("diff", "--format", "csv");
        assertThat(outcome.out().lines())
            .containsExactly("table,key,difference", "public.t,\"{\"\"id\"\":1}\",values differ");
        assertThat(outcome.err()).contains("that changed meanwhile");
        assertThat(command("diff", "public.bags").refusal()).contains("Did you mean 'public.bag'?");
      } finally {
        busy.set(false);
      }
      assertThat(application.get()).isPositive();
    }
  }

  @Test
  void itReadsOverTlsAndChecksTheCertificate(@TempDir Path keys) throws Exception {
    Path trusted = Certificates.pem(keys, "server");
    Path stranger = Certificates.pem(keys, "stranger");
    try (ThrowawayPostgres secure =
        ThrowawayPostgres.start(
            "ssl = on",
            "ssl_cert_file = '%s'".formatted(trusted),
            "ssl_key_file = '%s'".formatted(keys.resolve("server.key")))) {
      database = secure.createDatabase("secure");
      sql("CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t VALUES (1)");
      String pipeline =
          pipeline(
                  "jdbc.properties.sslmode: verify-full", "jdbc.properties.sslrootcert: " + trusted)
              .replace("${PGPASSWORD}", secure.password());
      assertThatThrownBy(
              prepare(pipeline.replace(trusted.toString(), stranger.toString()), false)::check)
          .hasMessageContaining("TLS settings");
      try (Running run = startWith(pipeline)) {
        run.follow();
        run.follow("INSERT INTO t VALUES (2)");
        assertThat(
                value("SELECT bool_and(ssl) FROM pg_stat_ssl JOIN pg_stat_replication USING (pid)"))
            .isEqualTo("t");
      }
    }
  }

  @Test
  void theHeartbeatClaimsAPositionOnlyOnceTheLakeHasAllChangesUpToIt() throws Exception {
    flink.put("execution.checkpointing.interval", "1500ms");
    try (Running run = start()) {
      run.awaitState("t", "live");
      for (int id = 2; id <= 4; id++) {
        sql("INSERT INTO t VALUES (%d, 0)".formatted(id));
        long mark =
            LogSequenceNumber.valueOf(value("SELECT pg_logical_emit_message(true, 'test', '')"))
                .asLong();
        run.until(
            () -> {
              try (Timeline timeline = Timeline.open(new LocalStorage(lake))) {
                var beat = PipelineStatus.readAll(timeline).get(0).heartbeat();
                assertThat(beat).isNotNull();
                String claimed = beat.rightThrough();
                assertThat(claimed).isNotNull();
                assertThat(LogSequenceNumber.valueOf(claimed).asLong())
                    .isGreaterThanOrEqualTo(mark);
              }
            });
        assertThat(rows("public.t")).hasSize(id);
      }
    }
  }
}
