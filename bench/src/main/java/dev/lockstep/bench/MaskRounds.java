package dev.lockstep.bench;

import dev.lockstep.bench.shared.Percentiles;
import dev.lockstep.committer.internal.state.Timeline;
import dev.lockstep.compaction.internal.merge.IoBudget;
import dev.lockstep.compaction.internal.merge.Masker;
import dev.lockstep.compaction.internal.plan.Share;
import dev.lockstep.jobs.internal.run.Logging;
import dev.lockstep.table.internal.storage.LocalStorage;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Random;
import java.util.Set;
import java.util.stream.LongStream;
import org.apache.flink.util.FileUtils;

/**
 * What a round of masks costs after 5,000 changes of random keys, on tables of some sizes (10 and
 * 100 million rows).
 */
public final class MaskRounds {
  private static final int CHANGES = 5000;
  private static final int ROUNDS = 9;

  private MaskRounds() {}

  public static void main(String[] arguments) throws Exception {
    Logging.silence();
    for (String size :
        arguments.length > 0 ? List.of(arguments) : List.of("10000000", "100000000")) {
      Path lake = Files.createTempDirectory("lockstep-masks");
      try (Timeline timeline = Timeline.create(new LocalStorage(lake))) {
        measure(lake, timeline, Long.parseLong(size));
      } finally {
        FileUtils.deleteDirectory(lake.toFile());
      }
    }
  }

  private static void measure(Path lake, Timeline timeline, long rows) throws IOException {
    DirectWriter writer = new DirectWriter(timeline, 1, 4);
    writer.upsert(() -> LongStream.range(0, rows), 0);
    SteadyIngest.cli(lake, "compact", "--full");
    Masker masker = new Masker(new Share(table -> true, 0, 1), new IoBudget(Long.MAX_VALUE));
    Random random = new Random(1);
    Set<Long> changed = new HashSet<>();
    double[] millis = new double[ROUNDS];
    for (int round = 0; round < ROUNDS; round++) {
      long[] keys = random.longs(CHANGES, 0, rows).toArray();
      LongStream.of(keys).forEach(changed::add);
      writer.upsert(() -> LongStream.of(keys), 1);
      long start = System.nanoTime();
      masker.round(timeline::latest);
      millis[round] = (System.nanoTime() - start) / 1e6;
    }
    DirectWriter.check(timeline, rows, changed.size());
    System.out.printf(
        Locale.ROOT, "%,d rows, ms: %s%n", rows, Percentiles.spread("%.0f", Arrays.stream(millis)));
  }
}
