package dev.lockstep.bench;

import static java.util.stream.Collectors.groupingBy;

import dev.lockstep.bench.shared.Percentiles;
import dev.lockstep.committer.Warehouse;
import dev.lockstep.committer.internal.read.StateSnapshot;
import dev.lockstep.committer.internal.state.Timeline;
import dev.lockstep.committer.internal.state.WarehouseState;
import dev.lockstep.committer.internal.timeline.Action;
import dev.lockstep.committer.internal.timeline.Commit;
import dev.lockstep.committer.internal.timeline.Operation;
import dev.lockstep.jobs.internal.run.Logging;
import dev.lockstep.table.RowReader;
import dev.lockstep.table.internal.parquet.DataFile;
import dev.lockstep.table.internal.storage.LocalStorage;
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
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import org.apache.flink.runtime.checkpoint.AbstractCheckpointStats;
import org.apache.flink.runtime.checkpoint.CheckpointStatsSnapshot;
import org.apache.flink.table.data.RowData;
import org.apache.flink.util.FileUtils;

/**
 * 20,000 random upserts a second into a table that has 10 million keys, with 1 s checkpoints: once
 * with compaction and once without. Then a masked scan beside a fully compacted one.
 *
 * <p>Arguments: seconds with compaction (600), seconds without (the same).
 */
public final class Compaction {

  private static final int WARM_UP_CHECKPOINTS = 10;
  private static final int SCANS = 5;

  private Compaction() {}

  public static void main(String[] arguments) throws Exception {
    Logging.silence();
    long seconds = arguments.length > 0 ? Long.parseLong(arguments[0]) : 600;
    Path folder = Files.createTempDirectory("lockstep-compaction");
    try {
      Path lake = folder.resolve("unmasked");
      SteadyIngest.load(lake, SteadyIngest.KEYS);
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
      SteadyIngest.cli(masked, "compact");
      Path compacted = copy(lake, "compacted");
      SteadyIngest.cli(compacted, "compact", "--full");
      compareScans(List.of(lake, masked, compacted));
    } finally {
      FileUtils.deleteDirectory(folder.toFile());
    }
  }

  private static void upsert(Path lake, String mode, long seconds) throws Exception {
    long start = System.nanoTime();
    CheckpointStatsSnapshot stats =
        SteadyIngest.upsert(lake, Map.of("compaction.mode", mode), seconds);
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
        SteadyIngest.RATE * seconds,
        TimeUnit.NANOSECONDS.toSeconds(System.nanoTime() - start),
        stats.getCounts().getNumberOfRestoredCheckpoints(),
        millis.length,
        Percentiles.of(millis, 50),
        Percentiles.of(millis, 99),
        Percentiles.of(millis, 100));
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
}
