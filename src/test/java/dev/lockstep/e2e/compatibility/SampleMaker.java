package dev.lockstep.e2e.compatibility;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.lockstep.cli.internal.demo.ThrowawayPostgres;
import dev.lockstep.cli.testing.Outcome;
import dev.lockstep.cli.testing.ThrowawayConnect;
import dev.lockstep.cli.testing.ThrowawayKafka;
import dev.lockstep.cli.testing.ThrowawayMySql;
import dev.lockstep.committer.testing.Lakes;
import dev.lockstep.postgres.internal.PostgresServer;
import dev.lockstep.source.internal.jdbc.Server;
import dev.lockstep.source.internal.jdbc.Sql;
import dev.lockstep.table.internal.storage.StoredJson;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.stream.IntStream;
import org.apache.commons.lang3.StringUtils;
import org.apache.flink.core.execution.JobClient;
import org.apache.flink.core.execution.SavepointFormatType;
import org.apache.flink.util.FileUtils;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Writes the sample of the current format, when run by name. It never replaces one. */
class SampleMaker {
  @TempDir Path folder;

  @Test
  void make() throws Exception {
    Path archive = Path.of("compatibility/format-" + StoredJson.FORMAT + ".zip");
    assertThat(archive).doesNotExist();
    Sample sample = new Sample(folder.resolve("sample"));
    runTransactions(sample);
    runFlinkSql(sample);
    runPostgresAndKafka(sample);
    runMySql(sample);
    foldWriters(sample);
    Outcome.of("mirror", "-w", sample.lake(), "-o", "mirror.formats=iceberg,delta").lines();
    Files.write(sample.answers(), sample.ask());
    FileUtils.deleteDirectory(sample.lake().resolve("_lockstep/ballast").toFile());
    sample.pack(archive);
  }

  /** Enough for a fold with a manifest, a compaction, masks and a tag. */
  private void runTransactions(Sample sample) {
    sample.sql(
        """
        CREATE TABLE ledger (id BIGINT PRIMARY KEY, cents BIGINT CHECK (cents >= 0));
        CREATE TABLE ledger_copy (id BIGINT PRIMARY KEY, cents BIGINT);
        CREATE VIEW total AS SELECT sum(cents) AS cents FROM ledger;
        INSERT INTO ledger VALUES (100, 1), (101, 2)
        """);
    Outcome.of("tag", "-w", sample.lake(), "early").lines();
    sample.sql(
        IntStream.range(0, 48)
            .mapToObj(id -> "INSERT INTO ledger VALUES (%d, %<d);".formatted(id))
            .collect(joining()));
    Outcome.of("compact", "-w", sample.lake(), "--full").lines();
    sample.sql("DELETE FROM ledger WHERE id = 100; UPDATE ledger SET cents = 5 WHERE id = 101");
    Outcome.of("compact", "-w", sample.lake()).lines();
  }

  /** Enough commits for another fold, which has the writers of all jobs. */
  private void foldWriters(Sample sample) {
    sample.sql("CREATE TABLE ticks (n INT);" + "INSERT INTO ticks VALUES (1);".repeat(50));
  }

  private void runFlinkSql(Sample sample) throws Exception {
    JobClient job = sample.startCopying(Sample.flinkSettings());
    await()
        .atMost(Duration.ofMinutes(1))
        .until(() -> Lakes.rows(sample.lake(), "default.ledger_copy").size() == 49);
    Files.move(
        Path.of(
            URI.create(
                job.stopWithSavepoint(
                        false, folder.toUri().toString(), SavepointFormatType.CANONICAL)
                    .get())),
        sample.sqlSavepoint());
  }

  /** The two read one database, before and after a migration. */
  private void runPostgresAndKafka(Sample sample) throws Exception {
    ThrowawayKafka kafka = ThrowawayKafka.shared();
    try (ThrowawayPostgres server = ThrowawayPostgres.start()) {
      PostgresServer database = server.createDatabase("sample");
      execute(
          database,
          """
          CREATE TABLE things (id int PRIMARY KEY, name text, price numeric(20, 4), ratio float8, flag bool,
            day date, at timestamptz, raw bytea, tags text[]);
          INSERT INTO things VALUES (1, 'é😀', 12.3456, 'NaN', true, '2001-02-03', '2001-02-03 04:05:06.789012Z', '\\x00ff', '{a,NULL}');
          INSERT INTO things (id, day) VALUES (2, 'infinity'), (3, NULL);
          CREATE TABLE events (n int); ALTER TABLE events REPLICA IDENTITY FULL; INSERT INTO events VALUES (1), (1)
          """);
      ThrowawayConnect.shared()
          .run(ThrowawayConnect.settingsFor(database, server.password(), "sampled"));
      await().atMost(Duration.ofMinutes(1)).until(() -> kafka.sizeOf("sampled.public.things") == 3);
      int kafkaPort = Integer.parseInt(StringUtils.substringAfter(kafka.address(), ":"));
      for (int rows = 3; rows >= 2; rows--) {
        run(sample, "sample", database.port(), server.password(), "public.things", rows);
        run(sample, "kafka", kafkaPort, "", "streamed.things", rows);
        execute(
            database,
            "ALTER TABLE things ADD IF NOT EXISTS size int DEFAULT 7; DELETE FROM things WHERE id ="
                + " 3");
      }
      ThrowawayConnect.shared().stop();
    }
  }

  private void runMySql(Sample sample) throws Exception {
    ThrowawayMySql server = ThrowawayMySql.shared("8.4");
    Server database = server.createDatabase("sampled");
    execute(
        database,
        """
        CREATE TABLE parent (id int PRIMARY KEY); INSERT INTO parent VALUES (1), (2);
        CREATE TABLE child (id int PRIMARY KEY, parent int, mood enum('glad'), FOREIGN KEY (parent) REFERENCES parent (id) ON DELETE CASCADE);
        INSERT INTO child VALUES (1, 1, 'glad'), (2, 2, NULL)
        """);
    run(sample, "mysql", server.port(), server.password(), "sampled.parent", 2);
    execute(database, "DELETE FROM parent WHERE id = 2");
    run(sample, "mysql", server.port(), server.password(), "sampled.parent", 1);
  }

  /** Runs a pipeline of the distribution until a table has so many rows. */
  private void run(Sample sample, String name, int port, String password, String table, int rows)
      throws Exception {
    Path file =
        Files.writeString(
            folder.resolve("pipeline.yaml"),
            Sample.PIPELINES.get(name).formatted(port, sample.lake()));
    ProcessBuilder builder =
        new ProcessBuilder(
                System.getProperty("lockstep.dist") + "/bin/lockstep", "run", file.toString())
            .redirectError(folder.resolve(name + ".out").toFile());
    builder.environment().put("PGPASSWORD", password);
    Process pipeline = builder.start();
    try {
      await()
          .atMost(Duration.ofMinutes(1))
          .until(() -> Lakes.rows(sample.lake(), table).size() == rows);
    } finally {
      pipeline.destroy();
    }
    assertThat(pipeline.waitFor()).isZero();
    Files.delete(sample.lake().resolve("_lockstep/pipelines/" + name + "/flink.log"));
  }

  private static void execute(Server database, String statements) throws IOException {
    database.run(connection -> Sql.execute(connection, statements));
  }
}
