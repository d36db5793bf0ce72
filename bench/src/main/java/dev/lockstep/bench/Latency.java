package dev.lockstep.bench;

import static java.util.Objects.requireNonNull;

import dev.lockstep.bench.shared.Percentiles;
import dev.lockstep.cli.internal.demo.Bank;
import dev.lockstep.cli.internal.demo.PipelineProcess;
import dev.lockstep.cli.internal.demo.Tellers;
import dev.lockstep.cli.internal.demo.ThrowawayPostgres;
import dev.lockstep.committer.Snapshot;
import dev.lockstep.committer.Warehouse;
import dev.lockstep.committer.internal.state.Timeline;
import dev.lockstep.table.Filter;
import dev.lockstep.table.RowReader;
import dev.lockstep.table.internal.storage.LocalStorage;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import org.apache.flink.table.data.RowData;
import org.apache.flink.util.FileUtils;

/**
 * How long after its commit in PostgreSQL a transaction can be read in the lake. Tellers note when
 * each commit returned; a reader in the same process scans for new audit rows, and notes when it
 * has each in hand. The pipeline runs in a process of its own.
 *
 * <p>Arguments: seconds to measure (120), transactions a second (200), checkpoint interval (1s).
 */
public final class Latency {
  private static final Duration WARM_UP = Duration.ofSeconds(15);

  private final Map<Long, Long> committedAt = new ConcurrentHashMap<>();
  private final Map<Long, Long> readAt = new HashMap<>();
  private final Warehouse lake;
  private long seenCommit;

  /** Every audit row up to this id has been read. */
  private long readThrough;

  Latency(Warehouse lake) {
    this.lake = lake;
  }

  public static void main(String[] arguments) throws Exception {
    Duration measured =
        Duration.ofSeconds(arguments.length > 0 ? Long.parseLong(arguments[0]) : 120);
    int rate = arguments.length > 1 ? Integer.parseInt(arguments[1]) : 200;
    String interval = arguments.length > 2 ? arguments[2] : "1s";
    Path folder = Files.createTempDirectory("lockstep-latency");
    Timeline.create(new LocalStorage(folder.resolve("lake"))).close();
    try (ThrowawayPostgres server = ThrowawayPostgres.start();
        Warehouse lake = Warehouse.open(folder.resolve("lake").toString())) {
      Bank bank = Bank.create(server, 0);
      Path file = Files.writeString(folder.resolve("pipeline.yaml"), bank.pipeline());
      try (PipelineProcess pipeline =
          new PipelineProcess(
              file, server.password(), List.of("-Dexecution.checkpointing.interval=" + interval))) {
        pipeline.await("its snapshot", () -> !lake.latest().tables().isEmpty());
        long start = System.nanoTime() + WARM_UP.toNanos();
        long[] millis =
            new Latency(lake)
                .measure(
                    bank,
                    pipeline,
                    rate,
                    start,
                    () -> System.nanoTime() - start >= measured.toNanos());
        System.out.printf(
            Locale.ROOT,
            "checkpoints %s, %,d transactions at %.0f/s: p50 %d ms, p90 %d ms, p99 %d ms, max %d"
                + " ms%n",
            interval,
            millis.length,
            millis.length / (double) measured.toSeconds(),
            Percentiles.of(millis, 50),
            Percentiles.of(millis, 90),
            Percentiles.of(millis, 99),
            Percentiles.of(millis, 100));
      }
    } finally {
      FileUtils.deleteDirectory(folder.toFile());
    }
  }

  /**
   * The sorted latencies of all transactions that commit from a {@link System#nanoTime} on, until a
   * condition holds.
   */
  long[] measure(
      Bank bank, PipelineProcess pipeline, int rate, long start, PipelineProcess.Condition over)
      throws Exception {
    try (Tellers unused =
        new Tellers(bank, rate, 1, id -> committedAt.put(id, System.nanoTime()))) {
      while (!over.holds() && !pipeline.endsWithin(Duration.ofMillis(10))) {
        readNewRows();
      }
    }
    pipeline.await(
        "the last transaction",
        () -> {
          readNewRows();
          return readAt.keySet().equals(committedAt.keySet());
        });
    return committedAt.entrySet().stream()
        .filter(commit -> commit.getValue() - start >= 0)
        .mapToLong(
            commit ->
                TimeUnit.NANOSECONDS.toMillis(
                    requireNonNull(readAt.get(commit.getKey())) - commit.getValue()))
        .sorted()
        .toArray();
  }

  private void readNewRows() throws IOException {
    Snapshot snapshot = lake.latest("bank.audit");
    if (snapshot.commit() == seenCommit) {
      return;
    }
    seenCommit = snapshot.commit();
    try (RowReader rows =
        snapshot.table("bank.audit").scan().where(Filter.greaterThan("id", readThrough)).open()) {
      for (RowData row = rows.next(); row != null; row = rows.next()) {
        readAt.putIfAbsent(row.getLong(0), System.nanoTime());
      }
    }
    while (readAt.containsKey(readThrough + 1)) {
      readThrough++;
    }
  }
}
