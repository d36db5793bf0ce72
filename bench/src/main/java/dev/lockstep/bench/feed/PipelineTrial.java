package dev.lockstep.bench.feed;

import dev.lockstep.bench.shared.TrialJvm;
import dev.lockstep.cli.internal.command.Cli;
import dev.lockstep.committer.internal.read.StateSnapshot;
import dev.lockstep.committer.internal.read.VisibleTable;
import dev.lockstep.committer.internal.state.Timeline;
import dev.lockstep.committer.internal.state.WarehouseState;
import dev.lockstep.table.RowReader;
import dev.lockstep.table.internal.storage.LocalStorage;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.apache.commons.io.file.PathUtils;
import org.apache.flink.table.data.RowData;
import org.apache.flink.util.FileUtils;

/** Runs {@code lockstep run} in a 1 GB heap until readers see all rows, and checks them. */
final class PipelineTrial {
  /**
   * {@code wall} runs from the first commit to the one that shows all rows; {@code cpu} includes
   * the start.
   */
  record Seconds(double wall, double cpu, double sender) {}

  private final FeedDatabase database;
  private final Path folder;
  private final Path lake;
  private final Path kept;

  PipelineTrial(FeedDatabase database, Path folder) throws IOException {
    this.database = database;
    this.folder = folder;
    lake = folder.resolve("lake");
    kept = Files.createDirectory(folder.resolve("kept"));
  }

  /** Loads the empty table. Each later run goes on from there. */
  void loadNothing() throws IOException, InterruptedException {
    run(TrialJvm.SUBTASKS, 0, 0);
    PathUtils.copyDirectory(lake, kept);
  }

  /** For a source that takes its types from the lake. */
  void createTable(List<Column> columns) throws IOException {
    Timeline.create(new LocalStorage(kept)).close();
    String create =
        "CREATE SCHEMA %s; CREATE TABLE %s (%s, PRIMARY KEY (id))"
            .formatted(
                database.table().database(),
                database.table(),
                Column.list(columns, column -> column.name() + " " + column.flink()));
    if (Cli.execute(
            new String[] {"sql", "-w", kept.toString(), "-e", create},
            OutputStream.nullOutputStream(),
            System.err)
        != 0) {
      throw new IllegalStateException("The table was not created.");
    }
  }

  Seconds run(int parallelism, long rows, long cents) throws IOException, InterruptedException {
    FileUtils.deleteDirectory(lake.toFile());
    PathUtils.copyDirectory(kept, lake);
    try (Timeline timeline = Timeline.create(new LocalStorage(lake))) {
      long before = timeline.latest().head().number();
      Process pipeline = start(parallelism);
      try {
        WarehouseState state = timeline.latest();
        for (; rowsIn(state) != rows; state = timeline.latest()) {
          if (pipeline.waitFor(100, TimeUnit.MILLISECONDS)) {
            throw new IllegalStateException(Files.readString(folder.resolve("out")));
          }
        }
        Seconds took =
            new Seconds(
                (state.head().time() - timeline.commits().read(before + 1).time()) / 1e3,
                cpuSeconds(pipeline.toHandle()),
                database.senderSeconds());
        if (centsIn(state) != cents) {
          throw new IllegalStateException("The lake has other amounts than the source.");
        }
        return took;
      } finally {
        pipeline.destroy();
        pipeline.waitFor();
      }
    }
  }

  static double cpuSeconds(ProcessHandle process) {
    return process.info().totalCpuDuration().orElseThrow().toMillis() / 1e3;
  }

  private Process start(int parallelism) throws IOException {
    Files.writeString(
        folder.resolve("pipeline.yaml"),
        """
        source: {%s}
        sink: {type: lockstep, warehouse: lake}
        pipeline: {name: feed, parallelism: %d}
        """
            .formatted(database.source(), parallelism));
    ProcessBuilder builder =
        new ProcessBuilder(
                Path.of("target/dist/bin/lockstep").toAbsolutePath().toString(),
                "run",
                "pipeline.yaml")
            .directory(folder.toFile())
            .redirectErrorStream(true)
            .redirectOutput(folder.resolve("out").toFile());
    builder.environment().put("PGPASSWORD", database.password());
    builder.environment().merge("LOCKSTEP_JAVA_OPTS", "-Xmx1g", (own, heap) -> own + " " + heap);
    return builder.start();
  }

  private long rowsIn(WarehouseState state) throws IOException {
    VisibleTable table = new StateSnapshot(state).find(database.table()).orElse(null);
    return table == null
        ? -1
        : table.runs().stream().mapToLong(placed -> placed.run().rows()).sum();
  }

  private long centsIn(WarehouseState state) throws IOException {
    long cents = 0;
    try (RowReader rows =
        new StateSnapshot(state).table(database.table()).scan().select("amount").open()) {
      for (RowData row = rows.next(); row != null; row = rows.next()) {
        cents += row.getDecimal(0, 12, 2).toUnscaledLong();
      }
    }
    return cents;
  }
}
