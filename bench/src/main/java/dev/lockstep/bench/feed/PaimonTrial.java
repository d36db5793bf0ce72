package dev.lockstep.bench.feed;

import com.fasterxml.jackson.databind.ObjectMapper;
import dev.lockstep.bench.shared.TrialJvm;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeoutException;
import java.util.stream.Stream;
import org.apache.flink.core.execution.JobClient;
import org.apache.flink.table.api.TableEnvironment;
import org.apache.flink.types.Row;

/**
 * Flink's source into Paimon, in a JVM of its own. Flink CDC is set to be faster than by default:
 * it has larger chunks, and does not read the log for each. It holds chunks in the heap, so they
 * are smaller than ours.
 */
public final class PaimonTrial {
  private static final String PASSWORD = "PGPASSWORD";
  private static final Duration PATIENCE = Duration.ofMinutes(10);

  record Order(String columns, String source, long rows, long cents) {}

  /** From the job's submission to the snapshot that has all rows. */
  record Seconds(double wall, double cpu) {}

  private PaimonTrial() {}

  static Seconds run(FeedDatabase database, List<Column> columns, long rows, long cents)
      throws IOException, InterruptedException {
    return new TrialJvm(
            "12g",
            List.of("-XX:+ExitOnOutOfMemoryError"),
            Stream.concat(Stream.of("paimon", "hadoop"), database.flinkJars().stream()).toList(),
            Map.of(PASSWORD, database.password()))
        .run(
            PaimonTrial.class,
            new Order(
                Column.list(columns, column -> column.name() + " " + database.flinkType(column)),
                database.flinkSource(),
                rows,
                cents),
            Seconds.class);
  }

  public static void main(String[] arguments) {
    TrialJvm.serve(arguments, Order.class, PaimonTrial::ingest);
  }

  private static Seconds ingest(Order order, Path folder) throws Exception {
    TableEnvironment session = session("streaming", folder);
    String columns = order.columns + ", PRIMARY KEY (id) NOT ENFORCED";
    session.executeSql(
        "CREATE TEMPORARY TABLE changes (%s) WITH (%s)"
            .formatted(columns, order.source.replace(PASSWORD, System.getenv(PASSWORD))));
    session.executeSql(
        "CREATE TABLE t (%s) WITH ('bucket' = '4', 'file.compression.zstd-level' = '1')"
            .formatted(columns));
    JobClient job =
        session.executeSql("INSERT INTO t SELECT * FROM changes").getJobClient().orElseThrow();
    long start = System.nanoTime();
    CompletableFuture<?> ended = job.getJobExecutionResult();
    Path snapshots = folder.resolve("lake/default.db/t/snapshot");
    while (rowsIn(snapshots) < order.rows) {
      if (System.nanoTime() - start > PATIENCE.toNanos()) {
        throw new TimeoutException(
            "Paimon has only %d rows after %s.".formatted(rowsIn(snapshots), PATIENCE));
      }
      if (ended.isDone()) {
        throw new IllegalStateException("The job has ended: " + ended.get());
      }
      Thread.sleep(100);
    }
    Seconds took =
        new Seconds(
            (System.nanoTime() - start) / 1e9, PipelineTrial.cpuSeconds(ProcessHandle.current()));
    job.cancel().get();
    Row found =
        session("batch", folder)
            .executeSql("SELECT COUNT(amount), CAST(100 * SUM(amount) AS BIGINT) FROM t")
            .collect()
            .next();
    if (!found.equals(Row.of(order.rows, order.cents))) {
      throw new IllegalStateException("Paimon has other rows than the source: " + found);
    }
    return took;
  }

  private static long rowsIn(Path snapshots) throws IOException {
    try {
      Path latest =
          snapshots.resolve("snapshot-" + Files.readString(snapshots.resolve("LATEST")).strip());
      return new ObjectMapper().readTree(Files.readString(latest)).get("totalRecordCount").asLong();
    } catch (NoSuchFileException e) {
      return 0;
    }
  }

  private static TableEnvironment session(String mode, Path folder) {
    TableEnvironment session = TrialJvm.session(mode, folder, Map.of());
    session.executeSql(
        "CREATE CATALOG lake WITH ('type' = 'paimon', 'warehouse' = '%s')"
            .formatted(folder.resolve("lake").toUri()));
    session.useCatalog("lake");
    return session;
  }
}
