package dev.lockstep.bench.speed;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.joining;

import dev.lockstep.bench.shared.TrialJvm;
import dev.lockstep.committer.internal.read.StateSnapshot;
import dev.lockstep.committer.internal.state.Timeline;
import dev.lockstep.table.TableName;
import dev.lockstep.table.internal.run.Bucket;
import dev.lockstep.table.internal.storage.LocalStorage;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.flink.table.api.StatementSet;
import org.apache.flink.table.api.TableEnvironment;
import org.apache.flink.table.api.TableResult;
import org.apache.flink.types.Row;

/** One engine on one workload, in a JVM of its own: ingests, reads, and checks what it read. */
public final class Trial {

  private static final int MOST_RUNS = 12;

  /** What to run, and what its read must give. */
  record Order(
      Engine engine,
      Workload workload,
      int patienceSeconds,
      int readPatienceSeconds,
      boolean checkOnly,
      List<Long> expected) {}

  private final Order order;
  private final Engine engine;
  private final Workload workload;
  private final Path folder;
  private final Path lake;

  private Trial(Order order, Path folder) {
    this.order = order;
    this.folder = folder;
    lake = folder.resolve("lake");
    engine = order.engine;
    workload = order.workload;
  }

  public static void main(String[] arguments) {
    TrialJvm.serve(arguments, Order.class, (order, folder) -> new Trial(order, folder).run());
  }

  private Figures run() throws Exception {
    TableResult job = plan().execute();
    Usage before = Usage.now();
    boolean finished = await(job);
    if (engine.isLockstep() && mostRuns() > MOST_RUNS) {
      maintain();
    }
    Usage used = Usage.now().since(before);
    if (finished && engine == Engine.ICEBERG_COMPACTING) {
      requireIcebergCompaction();
    }
    double read = Double.NaN;
    double settled = Double.NaN;
    if (finished && !engine.catalog.isEmpty()) {
      if (order.checkOnly) {
        if (read(order.patienceSeconds) < 0) {
          throw new TimeoutException("The rows could not be checked in time.");
        }
      } else {
        read = warmRead();
        if (engine == Engine.LOCKSTEP) {
          maintain();
          settled = warmRead();
        }
      }
    }
    return new Figures(
        finished,
        (double) workload.changes() * workload.tables() / used.seconds(),
        used.cpuSeconds(),
        used.megabytesWritten(),
        used.peakMegabytes(),
        read,
        settled);
  }

  private boolean await(TableResult job) throws InterruptedException, ExecutionException {
    try {
      job.await(order.patienceSeconds, TimeUnit.SECONDS);
      return true;
    } catch (TimeoutException e) {
      return false;
    }
  }

  private StatementSet plan() {
    TableEnvironment session = session("streaming", engine.catalog);
    boolean append = engine == Engine.APPEND;
    String columns = workload.columns() + (append ? "" : ", PRIMARY KEY (id) NOT ENFORCED");
    StatementSet inserts = session.createStatementSet();
    for (int table = 0; table < workload.tables(); table++) {
      String source =
          "'connector' = 'changes', 'shape' = '%s', 'changes' = '%d', 'append' = '%b'"
              .formatted(workload.shape(), workload.changes(), append);
      session.executeSql(
          "CREATE TEMPORARY TABLE source%d (%s) WITH (%s)".formatted(table, columns, source));
      session.executeSql(
          "CREATE TABLE t%d (%s) WITH (%s)"
              .formatted(table, columns, engine.table.replace("%s", lake + "/t" + table)));
      inserts.addInsertSql(
          "INSERT INTO t%d %s SELECT * FROM source%d"
              .formatted(table, engine.insertHint(workload), table));
    }
    return inserts;
  }

  /** The second of two reads. */
  private double warmRead() throws Exception {
    double first = read(order.readPatienceSeconds);
    return first < 0 ? first : read(order.readPatienceSeconds);
  }

  /** If it takes too long, the negative of how long it was given. */
  private double read(int longestSeconds) throws Exception {
    String tables =
        IntStream.range(0, workload.tables())
            .mapToObj(table -> "SELECT * FROM t" + table)
            .collect(joining(" UNION ALL "));
    TableEnvironment session = session("batch", engine.readingCatalog());
    long start = System.nanoTime();
    TableResult result =
        session.executeSql("SELECT %s FROM (%s)".formatted(workload.aggregates(), tables));
    Row row;
    try {
      row =
          CompletableFuture.supplyAsync(() -> result.collect().next())
              .get(longestSeconds, TimeUnit.SECONDS);
    } catch (TimeoutException e) {
      return -longestSeconds;
    }
    double seconds = (System.nanoTime() - start) / 1e9;
    List<Long> found = IntStream.range(0, row.getArity()).mapToObj(row::<Long>getFieldAs).toList();
    if (!found.equals(order.expected)) {
      throw new IllegalStateException(
          "%s read %s, and not %s".formatted(engine.label, found, order.expected));
    }
    return seconds;
  }

  private void maintain() throws Exception {
    session("batch", engine.catalog).executeSql("CALL sys.compact()").await();
  }

  /** Iceberg ignores an option that it doesn't know, and only logs a rewrite that fails. */
  private void requireIcebergCompaction() throws IOException {
    Path metadata = lake.resolve("shop/t0/metadata");
    String version = Files.readString(metadata.resolve("version-hint.text")).strip();
    String table = Files.readString(metadata.resolve("v" + version + ".metadata.json"));
    long rewrites =
        Pattern.compile("\"operation\" ?: ?\"replace\"").matcher(table).results().count();
    if (rewrites == 0) {
      throw new IllegalStateException("Iceberg has committed no compaction.");
    }
    System.err.println("Iceberg has committed " + rewrites + " compactions.");
  }

  private long mostRuns() throws IOException {
    try (Timeline timeline = Timeline.open(new LocalStorage(lake))) {
      StateSnapshot latest = new StateSnapshot(timeline.latest());
      long most = 0;
      for (TableName table : latest.tables()) {
        Map<Bucket, Long> runs =
            latest.table(table).runs().stream()
                .collect(groupingBy(placed -> placed.run().bucket(), Collectors.counting()));
        most = Math.max(most, Collections.max(runs.values()));
      }
      return most;
    }
  }

  private TableEnvironment session(String mode, String catalog) {
    Map<String, String> flink = new HashMap<>(engine.settings());
    if (workload.tables() > 1) {
      flink.put("taskmanager.memory.network.min", "512m");
      flink.put("taskmanager.memory.network.max", "512m");
      flink.put("taskmanager.memory.managed.size", "2g");
    }
    TableEnvironment session = TrialJvm.session(mode, folder, flink);
    if (!catalog.isEmpty()) {
      session.executeSql(
          "CREATE CATALOG lake WITH (%s, 'warehouse' = 'file://%s')"
              .formatted(catalog, engine.warehouseOf(catalog, lake)));
      session.executeSql("CREATE DATABASE IF NOT EXISTS lake.shop");
      session.executeSql("USE lake.shop");
    }
    return session;
  }
}
