package dev.lockstep.bench;

import dev.lockstep.committer.internal.transaction.Transactor;
import dev.lockstep.jobs.internal.run.Logging;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.LongStream;
import org.apache.flink.util.FileUtils;

/**
 * Conflicts by row beside conflicts by table: 16 clients on rows of their own, with 20 ms added to
 * each storage call, in one process and in four. Both share commits, and the table-level run gets
 * the best of several retry settings.
 *
 * <p>Argument: seconds for each run (10).
 */
public final class Granularity {
  private static final int CLIENTS = 16;
  private static final Duration DELAY = Duration.ofMillis(20);
  private static final Duration WARM_UP = Duration.ofSeconds(3);

  private Granularity() {}

  public static void main(String[] arguments) throws Exception {
    Logging.silence();
    String seconds = arguments.length > 0 ? arguments[0] : "10";
    for (int processes : List.of(1, 4)) {
      double byRow = measure(processes, true, "1s", seconds);
      Map<String, Double> byTable = new LinkedHashMap<>();
      for (String longestWait : List.of("5ms", "200ms", "3s")) {
        byTable.put(longestWait, measure(processes, false, longestWait, seconds));
      }
      System.out.printf(
          Locale.ROOT,
          "%d processes: by row %.1f/s; by table, for each retry.max-wait, %s; %.1f times the"
              + " best%n",
          processes,
          byRow,
          byTable,
          byRow / Collections.max(byTable.values()));
    }
  }

  /** Transactions a second, over all processes. */
  private static double measure(int processes, boolean byRow, String longestWait, String seconds)
      throws Exception {
    Path folder = Files.createTempDirectory("lockstep-granularity");
    List<Process> children = new ArrayList<>();
    try (CounterTable table = new CounterTable(folder, DELAY, Map.of())) {
      for (int first = 0; first < CLIENTS; first += CLIENTS / processes) {
        children.add(
            new ProcessBuilder(
                    System.getProperty("java.home") + "/bin/java",
                    "-cp",
                    System.getProperty("java.class.path"),
                    Child.class.getName(),
                    folder.toString(),
                    "" + first,
                    "" + CLIENTS / processes,
                    "" + byRow,
                    longestWait,
                    seconds)
                .redirectError(ProcessBuilder.Redirect.INHERIT)
                .start());
      }
      long committed = 0;
      for (Process child : children) {
        committed += Long.parseLong(child.inputReader().readLine());
      }
      for (Process child : children) {
        child.getOutputStream().close();
      }
      double perSecond = 0;
      for (Process child : children) {
        perSecond += Double.parseDouble(child.inputReader().readLine());
        committed += Long.parseLong(child.inputReader().readLine());
      }
      table.requireTotal(committed);
      return Math.round(perSecond * 10) / 10.0;
    } finally {
      children.forEach(Process::destroy);
      FileUtils.deleteDirectory(folder.toFile());
    }
  }

  /** Warms up, waits for its input to end so that all start together, and then measures. */
  public static final class Child {
    private Child() {}

    public static void main(String[] arguments) throws Exception {
      Logging.silence();
      try (CounterTable table =
          new CounterTable(Path.of(arguments[0]), DELAY, Map.of("retry.max-wait", arguments[4]))) {
        Transactor shared = table.connect();
        List<Clients.Client> clients =
            LongStream.range(0, Long.parseLong(arguments[2]))
                .mapToObj(
                    client ->
                        CounterTable.increments(
                            shared,
                            Boolean.parseBoolean(arguments[3]),
                            Long.parseLong(arguments[1]) + client))
                .toList();
        System.out.println(Clients.run(clients, WARM_UP).millis().size());
        System.in.transferTo(OutputStream.nullOutputStream());
        Clients.Tally tally =
            Clients.run(clients, Duration.ofSeconds(Long.parseLong(arguments[5])));
        System.out.println(tally.perSecond());
        System.out.println(tally.millis().size());
      }
    }
  }
}
