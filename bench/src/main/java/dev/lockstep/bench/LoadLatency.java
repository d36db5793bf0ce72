package dev.lockstep.bench;

import static java.util.Objects.requireNonNullElse;

import dev.lockstep.bench.shared.Percentiles;
import dev.lockstep.cli.internal.demo.Bank;
import dev.lockstep.cli.internal.demo.PipelineProcess;
import dev.lockstep.cli.internal.demo.ThrowawayPostgres;
import dev.lockstep.committer.Warehouse;
import dev.lockstep.committer.internal.state.Timeline;
import dev.lockstep.source.internal.jdbc.Sql;
import dev.lockstep.source.internal.runtime.PipelineStatus;
import dev.lockstep.table.internal.storage.LocalStorage;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import org.apache.flink.util.FileUtils;

/**
 * The {@link Latency} of the bank's tables while another table loads. The argument is its rows (10
 * million).
 */
public final class LoadLatency {
  private static final int RATE = 200;

  private final Timeline timeline;
  private long mostRetained;
  private long lookedAt;

  private LoadLatency(Timeline timeline) {
    this.timeline = timeline;
  }

  public static void main(String[] arguments) throws Exception {
    int rows = arguments.length > 0 ? Integer.parseInt(arguments[0]) : 10_000_000;
    Path folder = Files.createTempDirectory("lockstep-load");
    try (ThrowawayPostgres server = ThrowawayPostgres.start();
        Timeline timeline = Timeline.create(new LocalStorage(folder.resolve("lake")));
        Warehouse lake = Warehouse.open(folder.resolve("lake").toString())) {
      Bank bank = Bank.create(server, 0);
      bank.database()
          .run(
              connection ->
                  Sql.execute(
                      connection,
                      "CREATE TABLE large AS SELECT n::int8 AS id, n %% 1000 AS cents, md5(n::text) AS note FROM generate_series(1, %d) n; ALTER TABLE large ADD PRIMARY KEY (id); ANALYZE large"
                          .formatted(rows)));
      Path file =
          Files.writeString(
              folder.resolve("pipeline.yaml"),
              bank.pipeline().replace("  tables:", "  tables.exclude: public.large\n  tables:"));
      try (PipelineProcess pipeline = new PipelineProcess(file, server.password(), List.of())) {
        pipeline.await("its snapshot", () -> !lake.latest().tables().isEmpty());
      }
      Files.writeString(file, bank.pipeline());
      try (PipelineProcess pipeline = new PipelineProcess(file, server.password(), List.of())) {
        LoadLatency load = new LoadLatency(timeline);
        pipeline.await("the load", () -> !load.status().outOfStep().isEmpty());
        long start = System.nanoTime();
        long[] millis = new Latency(lake).measure(bank, pipeline, RATE, start, load::isOver);
        System.out.printf(
            Locale.ROOT,
            "%,d rows loaded in %.0f s; %,d transactions meanwhile: p50 %d ms, p99 %d ms, max %d"
                + " ms; the slot kept at most %,d KB%n",
            rows,
            (load.lookedAt - start) / 1e9,
            millis.length,
            Percentiles.of(millis, 50),
            Percentiles.of(millis, 99),
            Percentiles.of(millis, 100),
            load.mostRetained >> 10);
      }
    } finally {
      FileUtils.deleteDirectory(folder.toFile());
    }
  }

  private boolean isOver() throws IOException {
    PipelineStatus status = status();
    lookedAt = System.nanoTime();
    mostRetained = Math.max(mostRetained, requireNonNullElse(status.retainedLogBytes(), 0L));
    return status.outOfStep().isEmpty();
  }

  private PipelineStatus status() throws IOException {
    return PipelineStatus.readAll(timeline).get(0);
  }
}
