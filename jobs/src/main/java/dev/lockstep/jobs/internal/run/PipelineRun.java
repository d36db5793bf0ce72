package dev.lockstep.jobs.internal.run;

import static java.util.Objects.requireNonNull;

import dev.lockstep.committer.internal.state.Timeline;
import dev.lockstep.committer.internal.timeline.WarehouseMarker;
import dev.lockstep.jobs.internal.pipeline.Pipeline;
import dev.lockstep.jobs.internal.postgres.Catalog;
import dev.lockstep.jobs.internal.postgres.PostgresSettings;
import dev.lockstep.jobs.internal.postgres.Replication;
import dev.lockstep.jobs.internal.postgres.SourceTable;
import dev.lockstep.table.LockstepException;
import dev.lockstep.table.internal.storage.Storage;
import java.io.Closeable;
import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.apache.flink.configuration.CheckpointingOptions;
import org.apache.flink.configuration.Configuration;

/** One run of a pipeline in this process. Nothing is created before every check has passed. */
public final class PipelineRun {

  private final Pipeline pipeline;
  private final boolean reload;
  private final PrintWriter messages;
  private final Storage storage;
  private final Map<String, String> flinkSettings;

  /**
   * Prepares a run.
   *
   * @param reload whether to drop the pipeline's state, and load its tables again
   */
  public PipelineRun(
      Pipeline pipeline, Map<String, String> flinkSettings, boolean reload, PrintWriter messages)
      throws IOException {
    this.pipeline = pipeline;
    this.reload = reload;
    this.messages = messages;
    storage = Storage.open(pipeline.warehouse());
    this.flinkSettings = flinkSettings;
  }

  /** Checks the settings, the warehouse and the source, and returns the tables. Changes nothing. */
  public List<SourceTable> check() throws IOException {
    EmbeddedFlink.graph(
        pipeline,
        reload,
        EmbeddedFlink.configure(flinkSettings, stateIn(WarehouseMarker.fresh()).checkpoints()));
    checkWarehouse();
    PostgresSettings source = pipeline.source();
    return source.database().with(connection -> new Replication(connection, source).check());
  }

  /**
   * Runs until told to stop, or until the job fails for good.
   *
   * @param stopSignal asked for once the checks have passed; until then Ctrl-C simply exits
   */
  public void run(Supplier<CompletableFuture<Void>> stopSignal) throws Exception {
    List<SourceTable> tables = check();
    long estimatedRows =
        pipeline
            .source()
            .database()
            .with(connection -> new Catalog(connection, pipeline.source()).estimateRows(tables));
    Timeline timeline = Timeline.create(storage);
    StateFolder state = stateIn(timeline.marker());
    Configuration flink = EmbeddedFlink.configure(flinkSettings, state.checkpoints());
    try (timeline;
        Closeable unused = state.lock()) {
      Optional<Path> checkpoint = reload ? Optional.empty() : state.latest();
      state.keepOnly(checkpoint);
      Logging.toFile(state.log());
      messages.printf(
          "%s pipeline '%s': %d tables from %s into %s%nFlink's log is %s%n",
          checkpoint.isPresent() ? "Resuming" : "Starting",
          pipeline.name(),
          tables.size(),
          pipeline.source().database(),
          storage.location(),
          state.log());
      CompletableFuture<Void> stop = stopSignal.get();
      try (EmbeddedFlink job =
          EmbeddedFlink.start(EmbeddedFlink.graph(pipeline, reload, flink), flink, checkpoint)) {
        new Supervisor(job, state, messages)
            .watch(new Progress(timeline, pipeline.writerName(), estimatedRows, messages), stop);
      }
    }
  }

  private void checkWarehouse() throws IOException {
    Path existing = Path.of(storage.location());
    while (!Files.exists(existing)) {
      existing = requireNonNull(existing.getParent());
    }
    if (!Files.isDirectory(existing) || !Files.isWritable(existing)) {
      throw new LockstepException(
          "The warehouse %s cannot be written: %s is not a folder that this user may write. Choose another."
              .formatted(storage.location(), existing));
    }
    if (WarehouseMarker.find(storage).isPresent()) {
      Timeline timeline = Timeline.open(storage);
      StateFolder state = stateIn(timeline.marker());
      boolean hasCommitted = timeline.latest().holderOf(pipeline.writerName()).isPresent();
      if (hasCommitted && !reload && state.latest().isEmpty()) {
        throw new LockstepException(
            "'%s' has committed to this warehouse before, but there is no checkpoint in %s to resume from. Run it with --reload, which loads its tables again and replaces them in one commit."
                .formatted(pipeline.writerName(), state.checkpoints()));
      }
    }
  }

  private StateFolder stateIn(WarehouseMarker warehouse) {
    return new StateFolder(
        storage,
        warehouse,
        pipeline.name(),
        flinkSettings.get(CheckpointingOptions.CHECKPOINTS_DIRECTORY.key()));
  }
}
