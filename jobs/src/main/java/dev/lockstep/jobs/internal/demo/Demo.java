package dev.lockstep.jobs.internal.demo;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.lockstep.committer.internal.state.Timeline;
import dev.lockstep.sink.internal.SinkOptions;
import dev.lockstep.table.LockstepException;
import dev.lockstep.table.internal.storage.LocalStorage;
import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.flink.util.FileUtils;

/** Ingests a busy bank, kills the job half way, starts it again, and checks the result. */
public final class Demo {
  private static final int TRANSFERS_PER_SECOND = 200;

  private final Path folder;
  private final List<String> arguments =
      new ArrayList<>(List.of("-Dexecution.checkpointing.interval=1s"));
  private final PrintWriter messages;
  private final AtomicLong transfers = new AtomicLong();

  /** {@code options} go to the pipeline, as {@code -o} would pass them. */
  public Demo(Path folder, Map<String, String> options, PrintWriter messages) {
    if (options.containsKey(SinkOptions.WAREHOUSE.key())) {
      throw new LockstepException(
          "The demo makes a warehouse of its own. Choose where with --dir.");
    }
    this.folder = folder;
    this.messages = messages;
    options.forEach((key, value) -> arguments.addAll(List.of("-o", key + "=" + value)));
  }

  public Path warehouse() {
    return folder.resolve("lake");
  }

  public Path pipelineFile() {
    return folder.resolve("pipeline.yaml");
  }

  /**
   * Returns a sentence on what was checked.
   *
   * @throws LockstepException if a check fails
   */
  public String run(Duration ingestTime) throws Exception {
    clearEarlierDemo();
    messages.println("Starting a throwaway PostgreSQL with a bank in it.");
    try (ThrowawayPostgres server = ThrowawayPostgres.start();
        Timeline lake = Timeline.create(new LocalStorage(warehouse()))) {
      Bank bank = Bank.create(server);
      Files.writeString(pipelineFile(), bank.pipeline());
      Auditor auditor = new Auditor(lake);
      ingest(server, bank, auditor, ingestTime.dividedBy(2));
      messages.println("Checking every commit.");
      int commits = auditor.checkEveryCommit();
      auditor.checkEqualTo(bank);
      return String.format(
          Locale.ROOT,
          "OK: all %d commits balance, and the lake equals the database after %,d transfers and a"
              + " kill -9.",
          commits,
          transfers.get());
    }
  }

  private void ingest(ThrowawayPostgres server, Bank bank, Auditor auditor, Duration half)
      throws Exception {
    Tellers tellers =
        new Tellers(
            bank, TRANSFERS_PER_SECOND, System.nanoTime(), id -> transfers.incrementAndGet());
    try (tellers) {
      messages.printf(
          "Making %d transfers a second, and starting the pipeline.%n", TRANSFERS_PER_SECOND);
      try (PipelineProcess first =
          new PipelineProcess(pipelineFile(), server.password(), arguments)) {
        first.await("its snapshot", () -> auditor.transfers() >= 0);
        messages.println("The snapshot is in the lake. Following the log.");
        runFor(half, first);
        messages.printf(
            "Killing the job with kill -9: the lake has %d of %d transfers.%n",
            auditor.transfers(), transfers.get());
      }
      long beforeRestart = transfers.get();
      try (PipelineProcess second =
          new PipelineProcess(pipelineFile(), server.password(), arguments)) {
        second.await("its backlog", () -> auditor.transfers() > beforeRestart);
        messages.println("Started again, it has resumed from its last checkpoint.");
        runFor(half, second);
        tellers.close();
        second.await("the last transfer", () -> auditor.transfers() >= transfers.get());
        if (second.stop() != 0) {
          throw new LockstepException(
              "The pipeline failed as it stopped. It printed:%n%s".formatted(second.output()));
        }
      }
    }
  }

  private static void runFor(Duration time, PipelineProcess pipeline)
      throws IOException, InterruptedException {
    if (pipeline.endsWithin(time)) {
      throw new LockstepException(
          "The pipeline ended by itself. It printed:%n%s".formatted(pipeline.output()));
    }
  }

  /** Deletes a warehouse only where the demo's own, unedited pipeline file vouches for it. */
  private void clearEarlierDemo() throws IOException {
    if (Files.isRegularFile(pipelineFile())
        && Bank.wrote(new String(Files.readAllBytes(pipelineFile()), UTF_8))) {
      FileUtils.deleteDirectory(warehouse().toFile());
    } else if (Files.exists(pipelineFile()) || Files.exists(warehouse())) {
      throw new LockstepException(
          "%s has a lake or a pipeline.yaml that is not the demo's. Choose another folder with --dir."
              .formatted(folder));
    }
  }
}
