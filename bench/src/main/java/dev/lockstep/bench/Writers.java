package dev.lockstep.bench;

import dev.lockstep.jobs.internal.run.Logging;
import dev.lockstep.lock.internal.EmbeddedZooKeeper;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.apache.flink.util.FileUtils;

/**
 * Many writers on one table, in both modes. Each has its own timeline, caches and ZooKeeper
 * session, as a process would, and commits in a tight loop.
 *
 * <p>Arguments: seconds for each cell (10); and, to run only some cells, a delay and a writer
 * count.
 */
public final class Writers {
  private record Cell(boolean ingest, int delayMillis, boolean hot, int writers) {}

  private Writers() {}

  public static void main(String[] arguments) throws Exception {
    Logging.silence();
    Duration time = Duration.ofSeconds(arguments.length > 0 ? Long.parseLong(arguments[0]) : 10);
    Path folder = Files.createTempDirectory("lockstep-writers");
    try (EmbeddedZooKeeper zooKeeper = EmbeddedZooKeeper.start(folder.resolve("zookeeper"))) {
      Map<String, String> pessimistic =
          Map.of("concurrency.mode", "pessimistic", "lock.zookeeper.url", zooKeeper.url());
      // Warms the JVM up.
      measure(folder, new Cell(false, 0, false, 4), pessimistic, time);
      System.out.println(
          "| Kind | Storage | Keys | Writers | optimistic: commits/s, aborts, p50, p99, fewest |"
              + " pessimistic: the same |");
      for (Cell cell : cells()) {
        if (arguments.length > 2
            && (cell.delayMillis != Integer.parseInt(arguments[1])
                || cell.writers != Integer.parseInt(arguments[2]))) {
          continue;
        }
        System.out.printf(
            "| %s | %s | %s | %d | %s | %s |%n",
            cell.ingest ? "ingest" : "transaction",
            cell.delayMillis == 0 ? "local" : "+20 ms",
            cell.hot ? "hot" : "disjoint",
            cell.writers,
            measure(folder, cell, Map.of(), time),
            measure(folder, cell, pessimistic, time));
      }
    } finally {
      FileUtils.deleteDirectory(folder.toFile());
    }
  }

  /** Ingest never compares keys, so it is run on the hot key alone. */
  private static List<Cell> cells() {
    List<Cell> cells = new ArrayList<>();
    for (int delay : List.of(0, 20)) {
      for (Cell kind :
          List.of(
              new Cell(true, delay, true, 0),
              new Cell(false, delay, false, 0),
              new Cell(false, delay, true, 0))) {
        List.of(1, 4, 16, 32)
            .forEach(writers -> cells.add(new Cell(kind.ingest, delay, kind.hot, writers)));
      }
    }
    return cells;
  }

  private static String measure(Path folder, Cell cell, Map<String, String> options, Duration time)
      throws Exception {
    try (CounterTable table =
        new CounterTable(
            Files.createTempDirectory(folder, "lake"),
            Duration.ofMillis(cell.delayMillis),
            options)) {
      List<Clients.Client> clients = new ArrayList<>();
      for (int writer = 0; writer < cell.writers; writer++) {
        long key = cell.hot ? 0 : writer;
        clients.add(
            cell.ingest ? table.ingests(key) : CounterTable.increments(table.connect(), true, key));
      }
      Clients.Tally tally = Clients.run(clients, time);
      if (!cell.ingest) {
        table.requireTotal(tally.millis().size());
      }
      return String.format(
          Locale.ROOT,
          "%.1f | %d | %d | %d | %d",
          tally.perSecond(),
          tally.aborts(),
          tally.percentile(50),
          tally.percentile(99),
          tally.fewest());
    }
  }
}
