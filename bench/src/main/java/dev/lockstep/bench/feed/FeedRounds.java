package dev.lockstep.bench.feed;

import static com.google.common.base.Preconditions.checkArgument;

import dev.lockstep.bench.shared.Percentiles;
import dev.lockstep.jobs.internal.run.Logging;
import java.math.BigDecimal;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.Callable;
import java.util.function.ToDoubleFunction;
import org.apache.flink.util.FileUtils;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;

/**
 * Lets the database alone, Lockstep and Paimon take turns at each workload, and prints a line for
 * it.
 */
@CommandLine.Command(name = "bench/run Feed", mixinStandardHelpOptions = true)
public final class FeedRounds implements Callable<Integer> {
  private static final long LOAD_ROWS = 10_000_000;
  private static final long WIDE_ROWS = 3_000_000;
  private static final long BACKLOG_ROWS = 5_000_000;

  private record Round(double alone, PipelineTrial.Seconds ours, PaimonTrial.Seconds paimon) {}

  @CommandLine.Parameters(
      arity = "1..*",
      description = "load, wide, or a backlog's rows in a transaction.")
  List<String> workloads = List.of();

  @CommandLine.Option(names = "--mysql", description = "In place of PostgreSQL.")
  boolean mysql;

  @CommandLine.Option(
      names = "--kafka",
      description = "Reads one backlog through Debezium, as JSON: ${COMPLETION-CANDIDATES}.")
  KafkaFeed.@Nullable Json kafka;

  @CommandLine.Option(names = "--paimon", description = "Also runs Flink's source into Paimon.")
  boolean paimon;

  @CommandLine.Option(names = "--scale", description = "Multiplies the rows.")
  double scale = 1;

  @CommandLine.Option(names = "--rounds")
  int rounds = 3;

  @CommandLine.Option(
      names = "--parallelism",
      split = ",",
      description = "Lockstep's. Several take turns.")
  List<Integer> parallelisms = List.of(2);

  @Override
  public Integer call() throws Exception {
    Logging.silence();
    checkArgument(kafka == null || workloads.size() == 1, "Name one workload for Kafka.");
    for (String workload : workloads) {
      Path folder = Files.createTempDirectory("lockstep-feed");
      try (FeedDatabase database =
          kafka != null ? new KafkaFeed(kafka) : mysql ? new MySqlFeed() : new PostgresFeed()) {
        measure(workload, database, new PipelineTrial(database, folder));
      } finally {
        FileUtils.deleteDirectory(folder.toFile());
      }
    }
    return 0;
  }

  private void measure(String workload, FeedDatabase database, PipelineTrial pipeline)
      throws Exception {
    boolean wide = workload.equals("wide");
    boolean load = wide || workload.equals("load");
    List<Column> columns = wide ? Column.TWENTY_NINE : Column.NINE;
    long rows = Math.round(scale * (wide ? WIDE_ROWS : load ? LOAD_ROWS : BACKLOG_ROWS));
    if (load) {
      database.fill(columns, rows);
    } else {
      database.create(columns);
      database.prepare(pipeline, columns);
      database.commit(columns, rows, Integer.parseInt(workload));
    }
    long cents = new BigDecimal(database.value("SELECT 100 * sum(amount) FROM t")).longValueExact();
    Map<Integer, List<Round>> taken = new TreeMap<>();
    for (int round = 0; round < rounds; round++) {
      double alone = database.secondsAlone();
      Map<Integer, PipelineTrial.Seconds> ours = new TreeMap<>();
      for (int parallelism : parallelisms) {
        database.rewind();
        ours.put(parallelism, pipeline.run(parallelism, rows, cents));
      }
      database.rewind();
      PaimonTrial.Seconds peer =
          paimon
              ? PaimonTrial.run(database, columns, rows, cents)
              : new PaimonTrial.Seconds(Double.NaN, Double.NaN);
      System.err.printf("%s: %.1f s alone, %s, Paimon %s%n", workload, alone, ours, peer);
      ours.forEach(
          (parallelism, seconds) ->
              taken
                  .computeIfAbsent(parallelism, unused -> new ArrayList<>())
                  .add(new Round(alone, seconds, peer)));
    }
    taken.forEach(
        (parallelism, all) ->
            report(
                "%s of %,d rows at parallelism %d"
                    .formatted(load ? workload : "backlog " + workload, rows, parallelism),
                rows / 1e3,
                all));
  }

  private static void report(String title, double thousands, List<Round> rounds) {
    System.out.println(title);
    print("server alone, k rows/s", "%.0f", rounds, round -> thousands / round.alone);
    print("Lockstep, k rows/s", "%.0f", rounds, round -> thousands / round.ours.wall());
    print("Lockstep, k rows/CPU-s", "%.0f", rounds, round -> thousands / round.ours.cpu());
    print("Lockstep over the server", "%.2f", rounds, round -> round.alone / round.ours.wall());
    print(
        "the most that the sender's CPU time allows",
        "%.2f",
        rounds,
        round -> round.alone / round.ours.sender());
    print("Paimon, k rows/s", "%.0f", rounds, round -> thousands / round.paimon.wall());
    print("Paimon, k rows/CPU-s", "%.0f", rounds, round -> thousands / round.paimon.cpu());
    print("Lockstep over Paimon", "%.1f", rounds, round -> round.paimon.wall() / round.ours.wall());
  }

  private static void print(
      String label, String format, List<Round> rounds, ToDoubleFunction<Round> figure) {
    String spread = Percentiles.spread(format, rounds.stream().mapToDouble(figure));
    if (!spread.isEmpty()) {
      System.out.println("  " + label + ": " + spread);
    }
  }
}
