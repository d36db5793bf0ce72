package dev.lockstep.bench;

import dev.lockstep.bench.shared.Percentiles;
import dev.lockstep.committer.internal.read.StateSnapshot;
import dev.lockstep.committer.internal.state.Timeline;
import dev.lockstep.jobs.internal.run.Logging;
import dev.lockstep.table.Filter;
import dev.lockstep.table.RowReader;
import dev.lockstep.table.internal.storage.LocalStorage;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.apache.flink.table.data.RowData;
import org.apache.flink.util.FileUtils;

/** What a short range of keys costs, before and after a full compaction of 10 million rows. */
public final class ShortReads {
  private static final int RUNS = 10;
  private static final long ROWS_IN_A_RUN = 1_000_000;
  private static final long ROWS = RUNS * ROWS_IN_A_RUN;
  private static final int KEYS_IN_A_RANGE = 100;
  private static final int READS = 300;
  private static final int ROUNDS = 3;

  private ShortReads() {}

  public static void main(String[] arguments) throws IOException {
    Logging.silence();
    Path lake = Files.createTempDirectory("lockstep-ranges");
    try (Timeline timeline = Timeline.create(new LocalStorage(lake))) {
      DirectWriter writer = new DirectWriter(timeline, 1, 4);
      for (long first = 0; first < ROWS; first += ROWS_IN_A_RUN) {
        long from = first;
        writer.upsert(() -> LongStream.range(from, from + ROWS_IN_A_RUN), 1);
      }
      StateSnapshot before = new StateSnapshot(timeline.latest());
      SteadyIngest.cli(lake, "compact", "--full");
      StateSnapshot after = new StateSnapshot(timeline.latest());
      double[] early = new double[ROUNDS];
      double[] late = new double[ROUNDS];
      // The first turn only warms up.
      for (int round = -1; round < ROUNDS; round++) {
        early[Math.max(0, round)] = millisForARange(before);
        late[Math.max(0, round)] = millisForARange(after);
      }
      System.out.printf(
          "A range, ms: %s before, %s after; ratio %s%n",
          Percentiles.spread("%.2f", Arrays.stream(early)),
          Percentiles.spread("%.2f", Arrays.stream(late)),
          Percentiles.spread(
              "%.2f", IntStream.range(0, ROUNDS).mapToDouble(round -> late[round] / early[round])));
    } finally {
      FileUtils.deleteDirectory(lake.toFile());
    }
  }

  private static double millisForARange(StateSnapshot snapshot) throws IOException {
    long start = System.nanoTime();
    for (long first : new Random(1).longs(READS, 0, ROWS - KEYS_IN_A_RANGE).toArray()) {
      long sum = 0;
      try (RowReader rows =
          snapshot
              .table("db.t0")
              .scan()
              .where(Filter.atLeast("id", first))
              .where(Filter.lessThan("id", first + KEYS_IN_A_RANGE))
              .open()) {
        for (RowData row = rows.next(); row != null; row = rows.next()) {
          sum += row.getLong(1);
        }
      }
      if (sum != KEYS_IN_A_RANGE) {
        throw new IllegalStateException("The range from %d has %d rows.".formatted(first, sum));
      }
    }
    return (System.nanoTime() - start) / 1e6 / READS;
  }
}
