package dev.lockstep.bench;

import static java.util.stream.Collectors.groupingBy;

import dev.lockstep.committer.internal.read.StateSnapshot;
import dev.lockstep.committer.internal.state.Timeline;
import dev.lockstep.compaction.internal.Maintenance;
import dev.lockstep.compaction.internal.clean.Dependents;
import dev.lockstep.compaction.internal.plan.MaintenanceOptions;
import dev.lockstep.jobs.internal.run.Logging;
import dev.lockstep.table.TableName;
import dev.lockstep.table.internal.config.Options;
import dev.lockstep.table.internal.storage.LocalStorage;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Locale;
import java.util.LongSummaryStatistics;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import org.apache.flink.util.FileUtils;

/**
 * Whether maintenance keeps up with 2,048 buckets that each get a file every 10 s, on storage whose
 * calls take it 20 ms. Commits are kept for a minute. The argument is the minutes to run (20).
 */
public final class BusyBuckets {
  private static final int TABLES = 16;
  private static final int BUCKETS = 128;
  private static final int KEYS = 4096;
  private static final int COMMITS_A_MINUTE = 6;

  private BusyBuckets() {}

  public static void main(String[] arguments) throws Exception {
    Logging.silence();
    int commits = COMMITS_A_MINUTE * (arguments.length > 0 ? Integer.parseInt(arguments[0]) : 20);
    Path lake = Files.createTempDirectory("lockstep-buckets");
    try {
      SteadyIngest.cli(lake, "config", "retention.time=1min", "retention.min-commits=1");
      Maintenance.Opener slow =
          () -> Timeline.open(SlowStorage.likeS3(new LocalStorage(lake), Duration.ofMillis(20)));
      Options options = Options.parse(Map.of(), MaintenanceOptions.ALL);
      Timeline direct = Timeline.open(new LocalStorage(lake));
      DirectWriter writer = new DirectWriter(direct, TABLES, BUCKETS);
      try (Maintenance first = new Maintenance(slow, options, Dependents.NONE, null, 0, 2);
          Maintenance second = new Maintenance(slow, options, Dependents.NONE, null, 1, 2)) {
        long start = System.nanoTime();
        for (int commit = 1; commit <= commits; commit++) {
          writer.upsert(() -> LongStream.range(0, KEYS), commit);
          TimeUnit.NANOSECONDS.sleep(
              start + TimeUnit.MINUTES.toNanos(commit) / COMMITS_A_MINUTE - System.nanoTime());
          if (commit % COMMITS_A_MINUTE == 0) {
            report(
                direct,
                TimeUnit.NANOSECONDS.toSeconds(System.nanoTime() - start),
                first.counts().failures().get() + second.counts().failures().get());
          }
        }
      }
      DirectWriter.check(direct, KEYS, (long) KEYS * commits);
    } finally {
      FileUtils.deleteDirectory(lake.toFile());
    }
  }

  private static void report(Timeline timeline, long seconds, long failures) throws IOException {
    StateSnapshot latest = new StateSnapshot(timeline.latest());
    LongSummaryStatistics runs = new LongSummaryStatistics();
    for (TableName table : latest.tables()) {
      latest.table(table).runs().stream()
          .collect(groupingBy(placed -> placed.run().bucket(), Collectors.counting()))
          .values()
          .forEach(runs::accept);
    }
    System.out.printf(
        Locale.ROOT,
        "%d s: %.1f runs in a bucket, at most %d; %,d files; %d failures%n",
        seconds,
        runs.getAverage(),
        runs.getMax(),
        timeline.storage().walk("db").size(),
        failures);
  }
}
