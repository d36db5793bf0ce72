package dev.lockstep.bench;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.groupingBy;

import dev.lockstep.committer.Warehouse;
import dev.lockstep.committer.internal.read.StateSnapshot;
import dev.lockstep.committer.internal.state.Timeline;
import dev.lockstep.committer.internal.state.WarehouseState;
import dev.lockstep.committer.internal.timeline.Action;
import dev.lockstep.committer.internal.timeline.Commit;
import dev.lockstep.committer.internal.timeline.Operation;
import dev.lockstep.jobs.internal.cli.Cli;
import dev.lockstep.jobs.internal.run.Logging;
import dev.lockstep.sink.Change;
import dev.lockstep.sink.LockstepSink;
import dev.lockstep.table.RowReader;
import dev.lockstep.table.internal.parquet.DataFile;
import dev.lockstep.table.internal.storage.LocalStorage;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.apache.flink.api.common.JobID;
import org.apache.flink.api.common.RuntimeExecutionMode;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.connector.source.util.ratelimit.RateLimiterStrategy;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.connector.datagen.source.DataGeneratorSource;
import org.apache.flink.runtime.checkpoint.AbstractCheckpointStats;
import org.apache.flink.runtime.checkpoint.CheckpointStatsSnapshot;
import org.apache.flink.runtime.minicluster.MiniCluster;
import org.apache.flink.runtime.minicluster.MiniClusterConfiguration;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.table.data.RowData;
import org.apache.flink.util.FileUtils;
import org.jspecify.annotations.Nullable;

/**
 * 20,000 random upserts a second into a table that has 10 million keys, with 1 s checkpoints: once
 * with compaction and once without. Then a masked scan beside a fully compacted one.
 *
 * <p>Arguments: seconds with compaction (600), seconds without (the same).
 */
public final class Compaction {
  private static final long KEYS = 10_000_000;
  private static final int RATE = 20_000;
  private static final int WARM_UP_CHECKPOINTS = 10;
  private static final int SCANS = 5;

  private Compaction() {}

  public static void main(String[] arguments) throws Exception {
    Logging.silence();
    long seconds = arguments.length > 0 ? Long.parseLong(arguments[0]) : 600;
    Path folder = Files.createTempDirectory("lockstep-compaction");
    try {
      Path lake = folder.resolve("unmasked");
      run(
          lake,
          "external",
          job ->
              job.setRuntimeMode(RuntimeExecutionMode.BATCH)
                  .fromSequence(0, KEYS - 1)
                  .map(key -> Orders.upsert(key, 0)));
      cli(lake, "compact", "--full");
      long loaded = Timeline.open(new LocalStorage(lake)).latest().head().number();
      copy(lake, "without");

      upsert(
          folder.resolve("without"),
          "external",
          arguments.length > 1 ? Long.parseLong(arguments[1]) : seconds);
      upsert(lake, "async", seconds);
      reportTimeline(lake, loaded);

      FileUtils.deleteDirectory(lake.resolve("shop/orders/masks").toFile());
      Path masked = copy(lake, "masked");
      cli(masked, "compact");
      Path compacted = copy(lake, "compacted");
      cli(compacted, "compact", "--full");
      compareScans(List.of(lake, masked, compacted));
    } finally {
      FileUtils.deleteDirectory(folder.toFile());
    }
  }

  private static void upsert(Path lake, String mode, long seconds) throws Exception {
    long start = System.nanoTime();
    CheckpointStatsSnapshot stats =
        requireNonNull(
            run(
                lake,
                mode,
                job ->
                    job.enableCheckpointing(1000)
                        .fromSource(
                            new DataGeneratorSource<>(
                                n -> n,
                                RATE * seconds,
                                RateLimiterStrategy.perSecond(RATE),
                                Types.LONG),
                            WatermarkStrategy.noWatermarks(),
                            "upserts")
                        .map(n -> Orders.upsert(new SplittableRandom(n).nextLong(KEYS), n + 1))));
    long[] millis =
        stats.getHistory().getCheckpoints().stream()
            .filter(checkpoint -> checkpoint.getCheckpointId() > WARM_UP_CHECKPOINTS)
            .mapToLong(AbstractCheckpointStats::getEndToEndDuration)
            .sorted()
            .toArray();
    System.out.printf(
        Locale.ROOT,
        "compaction.mode=%s: %,d upserts in %d s, %d restarts, %d checkpoints of p50 %d ms, p99 %d"
            + " ms, max %d ms%n",
        mode,
        RATE * seconds,
        TimeUnit.NANOSECONDS.toSeconds(System.nanoTime() - start),
        stats.getCounts().getNumberOfRestoredCheckpoints(),
        millis.length,
        Percentiles.of(millis, 50),
        Percentiles.of(millis, 99),
        Percentiles.of(millis, 100));
  }

  /** Runs a job to its end. It may not restart. */
  private static @Nullable CheckpointStatsSnapshot run(
      Path lake, String mode, Function<StreamExecutionEnvironment, DataStream<Change>> source)
      throws Exception {
    Configuration flink =
        Configuration.fromMap(
            Map.of(
                "rest.bind-address",
                "127.0.0.1",
                "rest.bind-port",
                "0",
                "jobmanager.bind-host",
                "127.0.0.1",
                "web.checkpoints.history",
                "100000",
                "restart-strategy.type",
                "none",
                "execution.checkpointing.dir",
                lake.resolveSibling("checkpoints").toUri().toString()));
    StreamExecutionEnvironment job = new StreamExecutionEnvironment(flink).setParallelism(2);
    LockstepSink.builder()
        .warehouse(lake.toString())
        .option("compaction.mode", mode)
        .attachTo(source.apply(job));
    try (MiniCluster cluster =
        new MiniCluster(
            new MiniClusterConfiguration.Builder()
                .setConfiguration(flink)
                .setCommonBindAddress("127.0.0.1")
                .setNumSlotsPerTaskManager(2)
                .build())) {
      cluster.start();
      JobID id = cluster.executeJobBlocking(job.getStreamGraph().getJobGraph()).getJobID();
      return cluster.getExecutionGraph(id).get().getCheckpointStatsSnapshot();
    }
  }

  private static void reportTimeline(Path lake, long loaded) throws IOException {
    Timeline timeline = Timeline.open(new LocalStorage(lake));
    WarehouseState state = timeline.at(loaded);
    Set<String> known =
        new StateSnapshot(state)
            .table(Orders.TABLE.name()).runs().stream()
                .flatMap(placed -> placed.run().files().stream())
                .map(DataFile::path)
                .collect(Collectors.toCollection(HashSet::new));
    LongStream.Builder fullest = LongStream.builder();
    long flushed = 0;
    long merged = 0;
    for (Commit commit : timeline.latest().commitsAfter(loaded)) {
      state = state.after(commit);
      long bytes =
          Operation.filesOf(commit.instants().get(0).operations()).stream()
              .filter(file -> known.add(file.path()))
              .mapToLong(DataFile::bytes)
              .sum();
      if (commit.instants().get(0).action() == Action.INGEST) {
        flushed += bytes;
        fullest.add(
            Collections.max(
                new StateSnapshot(state)
                    .table(Orders.TABLE.name()).runs().stream()
                        .collect(groupingBy(placed -> placed.run().bucket(), Collectors.counting()))
                        .values()));
      } else {
        merged += bytes;
      }
    }
    long[] runs = fullest.build().sorted().toArray();
    System.out.printf(
        Locale.ROOT,
        "runs in the fullest bucket, after each ingest: p50 %d, p95 %d, max %d; %,d MB flushed and"
            + " %,d MB merged: %.2f times%n",
        Percentiles.of(runs, 50),
        Percentiles.of(runs, 95),
        Percentiles.of(runs, 100),
        flushed >> 20,
        merged >> 20,
        (flushed + merged) / (double) flushed);
  }

  private static Path copy(Path lake, String name) throws IOException {
    Path copy = lake.resolveSibling(name);
    FileUtils.copy(
        new org.apache.flink.core.fs.Path(lake.toUri()),
        new org.apache.flink.core.fs.Path(copy.toUri()),
        false);
    return copy;
  }

  /** Takes turns, so that a slow spell of the machine meets all alike, and prints medians. */
  private static void compareScans(List<Path> lakes) throws IOException {
    long[][] millis = new long[lakes.size()][SCANS];
    Set<Long> sums = new HashSet<>();
    for (int round = 0; round < SCANS; round++) {
      for (int lake = 0; lake < lakes.size(); lake++) {
        long start = System.nanoTime();
        sums.add(scan(lakes.get(lake)));
        millis[lake][round] = TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - start);
      }
    }
    if (sums.size() != 1) {
      throw new IllegalStateException("The scans disagree: " + sums);
    }
    for (int lake = 0; lake < lakes.size(); lake++) {
      Arrays.sort(millis[lake]);
      StateSnapshot latest =
          new StateSnapshot(Timeline.open(new LocalStorage(lakes.get(lake))).latest());
      System.out.printf(
          Locale.ROOT,
          "scan of '%s', which stores %,d rows: median %d ms of %s%n",
          lakes.get(lake).getFileName(),
          latest.table(Orders.TABLE.name()).runs().stream()
              .mapToLong(run -> run.run().rows())
              .sum(),
          Percentiles.of(millis[lake], 50),
          Arrays.toString(millis[lake]));
    }
  }

  /** Reads every column of every row, and sums up the quantities. */
  private static long scan(Path lake) throws IOException {
    long quantity = 0;
    try (Warehouse warehouse = Warehouse.open(lake.toString());
        RowReader reader = warehouse.latest().table(Orders.NAME).scan().open()) {
      for (RowData row = reader.next(); row != null; row = reader.next()) {
        quantity += row.getInt(5);
      }
    }
    return quantity;
  }

  private static void cli(Path lake, String... command) {
    String[] arguments =
        Stream.concat(
                Stream.of(command),
                Stream.of("-w", lake.toString(), "-o", "compaction.io-budget=10gb"))
            .toArray(String[]::new);
    ByteArrayOutputStream messages = new ByteArrayOutputStream();
    if (Cli.execute(arguments, messages, messages) != 0) {
      throw new IllegalStateException(messages.toString(UTF_8));
    }
  }
}
