package dev.lockstep.e2e.mirror;

import static java.util.stream.Collectors.groupingBy;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lockstep.cli.internal.demo.PipelineProcess;
import dev.lockstep.cli.internal.demo.ThrowawayPostgres;
import dev.lockstep.cli.testing.Outcome;
import dev.lockstep.cli.testing.PipelineText;
import dev.lockstep.committer.internal.read.VisibleTable;
import dev.lockstep.committer.internal.state.PlacedRun;
import dev.lockstep.committer.testing.Lakes;
import dev.lockstep.postgres.internal.PostgresServer;
import dev.lockstep.source.internal.jdbc.Sql;
import dev.lockstep.table.TableName;
import dev.lockstep.table.internal.run.Run;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.time.LocalDate;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Readers open only the files of the day that a query asks for. */
class DayPartitionTest extends MirroredLakeTest {
  private static final String ONE_DAY =
      "SELECT id FROM %s WHERE made >= TIMESTAMP '2026-03-01 00:00:00' AND made < TIMESTAMP"
          + " '2026-03-02 00:00:00'";

  private static final String SHARDS =
      """
        - source-table: public.s\\d
          mode: history
      route:
        - source-table: public.s\\d
          sink-table: public.s
      """;

  @Test
  void aDayIsReadWhileTheFilesOfAllOthersAreMissing(@TempDir Path folder) throws Exception {
    fillAYear(folder);
    lockstep("mirror");
    for (String name : List.of("public.t", "public.s", "public.s_history")) {
      assertShown(List.of(OutsideReader.values()), name);
    }

    VisibleTable table = latest().table(TableName.parse("public.t"));
    Map<String, List<Run>> days =
        table.runs().stream()
            .map(PlacedRun::run)
            .collect(
                groupingBy(run -> run.bucket().partition(), TreeMap::new, Collectors.toList()));
    assertThat(days).hasSize(365);
    days.remove(List.copyOf(days.keySet()).get(LocalDate.parse("2026-03-01").getDayOfYear() - 1));
    for (Run run : days.values().stream().flatMap(List::stream).toList()) {
      Files.delete(lake.resolve(run.files().get(0).path()));
    }

    List<String> expected = List.of("0", "237", "238", "239");
    assertThat(
            Outcome.of("sql", "-w", lake, "--format", "csv", "-e", ONE_DAY.formatted("public.t"))
                .lines()
                .stream()
                .skip(1))
        .containsExactlyInAnyOrderElementsOf(expected);
    OutsideReader.spark("SET TIME ZONE 'UTC'");
    for (OutsideReader reader : List.of(OutsideReader.SPARK_ICEBERG, OutsideReader.SPARK_DELTA)) {
      String name = reader.inSpark(lake, "public/t");
      assertThat(
              OutsideReader.spark(ONE_DAY.formatted(name)).rows().stream().map(row -> row.get(0)))
          .as("%s", reader)
          .containsExactlyInAnyOrderElementsOf(expected);
      assertThatThrownBy(
              () -> OutsideReader.spark(ONE_DAY.formatted(name).replace("03-02", "03-03")))
          .hasMessageContaining(".parquet");
    }
  }

  /** Four rows a day, of which one moves into the day and one out of it. */
  private void fillAYear(Path folder) throws Exception {
    try (ThrowawayPostgres server = ThrowawayPostgres.start()) {
      PostgresServer database = server.createDatabase("year");
      database.run(
          connection ->
              Sql.execute(
                  connection,
                  "CREATE TABLE t (id int PRIMARY KEY, made timestamptz); INSERT INTO t SELECT i,"
                      + " '2026-01-01Z'::timestamptz + i * interval '6 hours' FROM"
                      + " generate_series(0, 4 * 365 - 1) i; CREATE TABLE s1 (id int PRIMARY KEY);"
                      + " CREATE TABLE s2 (LIKE s1 INCLUDING ALL); INSERT INTO s1 VALUES (1);"
                      + " INSERT INTO s2 VALUES (1)"));
      Path file =
          Files.writeString(
              folder.resolve("pipeline.yaml"),
              PipelineText.of(database, lake)
                  + "transform:\n  - source-table: public.t\n    partition-keys: day(made)\n"
                  + SHARDS);
      try (PipelineProcess pipeline =
          new PipelineProcess(
              file, server.password(), List.of("-Dexecution.checkpointing.interval=300ms"))) {
        pipeline.await("its load", () -> !Lakes.rows(lake, "public.t").isEmpty());
        database.run(
            connection ->
                Sql.execute(
                    connection,
                    "UPDATE t SET made = '2026-03-01 23:59:59.999999Z' WHERE id = 0; UPDATE t SET"
                        + " made = '2026-12-31Z' WHERE id = 236; UPDATE s1 SET id = 2"));
        pipeline.await(
            "the moves",
            () ->
                Lakes.rows(lake, "public.t")
                    .contains(List.of(236, Instant.parse("2026-12-31T00:00:00Z"))));
        assertThat(pipeline.stop()).as(pipeline.output()).isZero();
      }
    }
  }
}
