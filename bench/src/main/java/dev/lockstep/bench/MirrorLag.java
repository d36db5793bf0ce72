package dev.lockstep.bench;

import dev.lockstep.bench.shared.Percentiles;
import dev.lockstep.committer.internal.state.Timeline;
import dev.lockstep.committer.internal.timeline.Action;
import dev.lockstep.jobs.internal.run.Logging;
import dev.lockstep.mirror.internal.delta.DeltaTable;
import dev.lockstep.mirror.internal.iceberg.IcebergTable;
import dev.lockstep.mirror.internal.image.MirrorTable;
import dev.lockstep.mirror.internal.image.Version;
import dev.lockstep.table.internal.storage.LocalStorage;
import dev.lockstep.table.internal.storage.Storage;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Locale;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.stream.Stream;
import org.apache.flink.util.FileUtils;

/**
 * How long after each commit of a {@link SteadyIngest} outside readers can read it, in both formats
 * at once. The arguments are the seconds to run (300), the changes a second and the rows.
 */
public final class MirrorLag {
  private MirrorLag() {}

  public static void main(String[] arguments) throws Exception {
    Logging.silence();
    long seconds = arguments.length > 0 ? Long.parseLong(arguments[0]) : 300;
    int rate = arguments.length > 1 ? Integer.parseInt(arguments[1]) : SteadyIngest.RATE;
    Path folder = Files.createTempDirectory("lockstep-mirror");
    try {
      Path lake = folder.resolve("lake");
      long keys = arguments.length > 2 ? Long.parseLong(arguments[2]) : SteadyIngest.KEYS;
      SteadyIngest.load(lake, keys);
      SteadyIngest.cli(lake, "mirror", "-o", "mirror.formats=iceberg,delta");
      Timeline timeline = Timeline.open(new LocalStorage(lake));
      long loaded = timeline.latest().head().number();
      FutureTask<?> ingest =
          new FutureTask<>(
              () ->
                  SteadyIngest.upsert(
                      lake, Map.of("mirror.formats", "iceberg,delta"), seconds, rate, keys));
      new Thread(ingest).start();
      NavigableMap<Long, Long> seenAt = watch(timeline.storage(), ingest);
      ingest.get();
      long[] lags =
          timeline.latest().commitsAfter(loaded).stream()
              .filter(commit -> commit.instants().get(0).action() == Action.INGEST)
              .mapToLong(commit -> seenAt.ceilingEntry(commit.number()).getValue() - commit.time())
              .sorted()
              .toArray();
      System.out.printf(
          Locale.ROOT,
          "%d commits in %d rounds: lag p50 %,d ms, p99 %,d ms, max %,d ms; %,d MB of data, %,d MB"
              + " of Iceberg's and %,d MB of Delta's files%n",
          lags.length,
          seenAt.size(),
          Percentiles.of(lags, 50),
          Percentiles.of(lags, 99),
          Percentiles.of(lags, 100),
          megabytes(lake, "data"),
          megabytes(lake.resolve("_iceberg"), "metadata"),
          megabytes(lake, "vectors") + megabytes(lake, "_delta_log"));
    } finally {
      FileUtils.deleteDirectory(folder.toFile());
    }
  }

  /** When both tables of versions were first seen at each commit. */
  private static NavigableMap<Long, Long> watch(Storage storage, Future<?> ingest)
      throws IOException, InterruptedException {
    NavigableMap<Long, Long> seenAt = new TreeMap<>();
    for (boolean last = false; !last; Thread.sleep(100)) {
      last = ingest.isDone();
      long commit =
          Math.min(
              commitOf(new IcebergTable(storage, "_iceberg/_lockstep/iceberg_versions", 2)),
              commitOf(new DeltaTable(storage, "_lockstep/delta_versions")));
      if (commit > 0) {
        seenAt.putIfAbsent(commit, System.currentTimeMillis());
      }
    }
    return seenAt;
  }

  private static long commitOf(MirrorTable versions) throws IOException {
    return versions.newest().map(Version::commit).orElse(0L);
  }

  private static long megabytes(Path root, String folder) throws IOException {
    try (Stream<Path> files = Files.list(root.resolve("shop/orders").resolve(folder))) {
      return files.mapToLong(file -> file.toFile().length()).sum() >> 20;
    }
  }
}
