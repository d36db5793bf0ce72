package dev.lockstep.e2e.compatibility;

import static dev.lockstep.table.testing.PlainRows.values;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.lockstep.cli.internal.demo.ThrowawayPostgres;
import dev.lockstep.cli.testing.Outcome;
import dev.lockstep.committer.internal.read.History;
import dev.lockstep.committer.internal.state.Timeline;
import dev.lockstep.committer.internal.timeline.Action;
import dev.lockstep.committer.testing.Lakes;
import dev.lockstep.e2e.mirror.OutsideReader;
import dev.lockstep.jobs.internal.pipeline.PipelineFile;
import dev.lockstep.source.internal.connector.Connector;
import dev.lockstep.source.internal.load.Reload;
import dev.lockstep.source.internal.runtime.PipelineStatus;
import dev.lockstep.table.TableName;
import dev.lockstep.table.internal.storage.LocalStorage;
import dev.lockstep.table.internal.storage.StoredJson;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.StateRecoveryOptions;
import org.apache.flink.core.execution.JobClient;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

/** What each released format stored still opens. A sample is never made again. */
class StoredFormatsTest {
  @TempDir Path folder;

  static IntStream formats() {
    return IntStream.rangeClosed(1, StoredJson.FORMAT);
  }

  @Test
  void formatOneIsReadAsItIsAndUpgradedByTheFirstWriteWithAllItsHistory() throws IOException {
    Sample sample = open(1);
    Path marker = sample.lake().resolve("_lockstep/warehouse.json");
    List<String> early =
        Outcome.of("scan", "-w", sample.lake(), "default.ledger", "--at", "9").lines();
    Outcome.of("sql", "-w", sample.lake(), "-e", "SELECT * FROM total").lines();
    Outcome.of("clean", "-w", sample.lake(), "--dry-run").lines();
    assertThat(marker).content().startsWith("{\"format\":1,");

    assertThat(Outcome.of("clean", "-w", sample.lake()).out())
        .contains("Deleted 0 expired files", "left is 1.");

    assertThat(marker).content().startsWith("{\"format\":2,");
    assertThat(Outcome.of("scan", "-w", sample.lake(), "default.ledger", "--at", "9").lines())
        .hasSizeGreaterThan(2)
        .isEqualTo(early);
  }

  @ParameterizedTest
  @MethodSource("formats")
  void itsWarehouseReadsTheSameAndCanBeWritten(int format) throws IOException {
    Sample sample = open(format);
    List<String> answers = Files.readAllLines(sample.answers());
    assertThat(sample.ask()).hasSizeGreaterThan(100).isEqualTo(answers);
    assertThat(Lakes.faults(sample.lake())).isEmpty();

    sample.sql("UPDATE ledger SET cents = cents + 1; UPDATE ledger SET cents = cents - 1");
    Outcome.of("compact", "-w", sample.lake(), "--full").lines();
    assertThat(sample.ask()).isEqualTo(answers);
    assertThat(
            Outcome.of("sql", "-w", sample.lake(), "-e", "INSERT INTO ledger VALUES (999, -1)")
                .refusal())
        .contains("cents >= 0");
  }

  /** The sample's database is gone, so the pipeline gets as far as asking for its log. */
  @Test
  void formatOnesPipelineLandsTheCommitThatWasPendingAndMovesItsStateIntoTheLake()
      throws Exception {
    Sample sample = open(1);
    Configuration settings = Sample.flinkSettings();
    try (Stream<Path> checkpoints =
        Files.list(sample.lake().resolve("_lockstep/pipelines/sample/checkpoints"))) {
      settings.set(
          StateRecoveryOptions.SAVEPOINT_PATH,
          checkpoints.max(Path::compareTo).orElseThrow().toString());
    }
    assertThat(Lakes.rows(sample.lake(), "public.events")).hasSize(2);
    try (ThrowawayPostgres server = ThrowawayPostgres.start();
        Timeline lake = Timeline.open(new LocalStorage(sample.lake()))) {
      Path file =
          Files.writeString(
              folder.resolve("pipeline.yaml"),
              Sample.PIPELINE.formatted(server.createDatabase("sample").port(), sample.lake()));
      StreamExecutionEnvironment flink =
          StreamExecutionEnvironment.getExecutionEnvironment(settings);
      PipelineFile.read(file, Map.of("PGPASSWORD", server.password()), Map.of())
          .addTo(flink, Reload.of(false, List.of()));
      assertThatThrownBy(flink::execute).rootCause().hasMessageContainingAll("'sample'", "is gone");
      assertThat(Lakes.rows(sample.lake(), "public.events"))
          .containsExactlyInAnyOrder(values(1), values(1), values(2));
      PipelineStatus status = PipelineStatus.read(lake.latest(), "sample").orElseThrow();
      assertThat(status.lines())
          .map(line -> line.table() + " " + line.state())
          .containsExactly("public.events live", "public.things live");
      List<History.Line> ingests = Lakes.completed(sample.lake(), Action.INGEST);
      assertThat(status.writer().source()).isEqualTo(ingests.get(ingests.size() - 1).source());
    }
  }

  @ParameterizedTest
  @MethodSource("formats")
  void itsFlinkSqlJobResumesAtItsPlace(int format) throws Exception {
    Sample sample = open(format);
    long rowsWritten = ingestedRows(sample);
    sample.sql("DELETE FROM ledger WHERE id = 7");
    JobClient job =
        sample.startCopying(
            Sample.flinkSettings()
                .set(StateRecoveryOptions.SAVEPOINT_PATH, sample.sqlSavepoint().toString()));
    try {
      until(
          () ->
              assertThat(Lakes.rows(sample.lake(), "default.ledger_copy"))
                  .containsExactlyInAnyOrderElementsOf(
                      Lakes.rows(sample.lake(), "default.ledger")));
    } finally {
      CompletableFuture<?> ended = job.getJobExecutionResult();
      job.cancel().get();
      until(() -> assertThat(ended).isDone());
    }
    assertThat(ingestedRows(sample)).isEqualTo(rowsWritten + 1);
  }

  /** The servers are gone, so each connector is only shown its position and its tables. */
  @ParameterizedTest
  @CsvSource({
    "sample, public.things, tags",
    "mysql, sampled.child, mood",
    "kafka, streamed.things, tags"
  })
  void formatTwoHasEachSourcesState(String name, String table, String column) throws IOException {
    Sample sample = open(2);
    Path file =
        Files.writeString(
            folder.resolve("pipeline.yaml"),
            Sample.PIPELINES.get(name).formatted(1, sample.lake()));
    Connector connector =
        PipelineFile.read(file, Map.of("PGPASSWORD", ""), Map.of()).source().connector();
    try (Timeline lake = Timeline.open(new LocalStorage(sample.lake()))) {
      PipelineStatus status = PipelineStatus.read(lake.latest(), name).orElseThrow();
      String position = status.writer().source().position();

      assertThat(connector.hasReached(position, name.equals("kafka") ? "2" : position)).isTrue();
      assertThat(status.lines())
          .isNotEmpty()
          .allMatch(line -> line.state().toString().equals("live"));
      assertThat(status.storedTables(lake.latest(), TableName.parse(table)).values())
          .singleElement()
          .satisfies(stored -> assertThat(stored.replica().table().column(column)).isPresent());
    }
  }

  @Test
  void formatTwosMirrorsGoOnInAnotherPlace() throws IOException {
    Sample sample = open(2);
    OutsideReader.KERNEL.assertShows(sample.lake(), "default.ledger");
    sample.sql("DELETE FROM ledger WHERE id = 7");

    Outcome.of("mirror", "-w", sample.lake(), "-o", "mirror.formats=iceberg,delta").lines();

    for (OutsideReader reader : OutsideReader.JAVA) {
      for (String table : List.of("default.ledger", "public.things", "sampled.child")) {
        reader.assertShows(sample.lake(), table);
      }
    }
  }

  private Sample open(int format) throws IOException {
    return Sample.unpack(Path.of("compatibility/format-" + format + ".zip"), folder);
  }

  private static long ingestedRows(Sample sample) throws IOException {
    return Lakes.completed(sample.lake(), Action.INGEST).stream()
        .mapToLong(History.Line::rows)
        .sum();
  }

  private static void until(org.awaitility.core.ThrowingRunnable assertion) {
    await().atMost(Duration.ofMinutes(1)).untilAsserted(assertion);
  }
}
