package dev.lockstep.jobs.internal.run;

import static java.util.Objects.requireNonNull;

import dev.lockstep.committer.internal.state.Timeline;
import dev.lockstep.committer.internal.timeline.WarehouseMarker;
import dev.lockstep.jobs.internal.pipeline.JobDefaults;
import dev.lockstep.jobs.internal.pipeline.Pipeline;
import dev.lockstep.jobs.internal.pipeline.PipelineCheck;
import dev.lockstep.sink.internal.SinkOptions;
import dev.lockstep.source.internal.connector.CatalogTable;
import dev.lockstep.source.internal.connector.Remedies;
import dev.lockstep.source.internal.connector.Session;
import dev.lockstep.source.internal.load.Reload;
import dev.lockstep.source.internal.runtime.PipelineStatus;
import dev.lockstep.table.LockstepException;
import dev.lockstep.table.internal.config.Count;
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
import org.apache.flink.api.common.RuntimeExecutionMode;
import org.apache.flink.configuration.CheckpointingOptions;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.ExecutionOptions;
import org.apache.flink.runtime.jobgraph.SavepointRestoreSettings;
import org.apache.flink.runtime.state.storage.JobManagerCheckpointStorage;
import org.apache.flink.streaming.api.graph.StreamGraph;
import org.jspecify.annotations.Nullable;

/** One run of a pipeline in this process. Nothing is created before every check has passed. */
public final class PipelineRun {

  private final Pipeline pipeline;
  private final Reload reload;
  private final PrintWriter messages;
  private final Storage storage;
  private final Map<String, String> flinkSettings;

  public PipelineRun(
      Pipeline pipeline, Map<String, String> flinkSettings, Reload reload, PrintWriter messages)
      throws IOException {
    this.pipeline = pipeline;
    this.reload = reload;
    this.messages = messages;
    storage = SinkOptions.openStorage(pipeline.sink());
    this.flinkSettings = flinkSettings;
  }

  /**
   * Checks the settings, the warehouse, the source and every table, and returns those. Changes
   * nothing.
   */
  public List<CatalogTable> check() throws IOException {
    return check(/* everyTable= */ true);
  }

  /**
   * Runs until told to stop, or until the job fails for good.
   *
   * @param stopSignal asked for once the checks have passed; until then Ctrl-C simply exits
   */
  public void run(Supplier<CompletableFuture<Void>> stopSignal) throws Exception {
    int tables = check(/* everyTable= */ false).size();
    Timeline timeline = Timeline.create(storage);
    StateFolder state = stateIn(timeline.marker());
    try (timeline;
        ScratchFolder scratch = ScratchFolder.create();
        Closeable unusedLock = state.lock()) {
      PipelineCheck lake = new PipelineCheck(pipeline, reload, timeline.latest());
      Path released =
          lake.needsCheckpoint() && state.checkpoints().exist()
              ? state.checkpoints().copyLatestTo(scratch.path)
              : null;
      if (PipelineStatus.read(timeline.latest(), pipeline.writerName()).isPresent()) {
        state.checkpoints().delete();
      }
      Logging.toFile(state.log());
      messages.printf(
          "%s pipeline '%s': %s from %s into %s%nFlink's log is %s%n",
          lake.resumes() && !reload.all() ? "Resuming" : "Starting",
          pipeline.name(),
          Count.of(tables, "table"),
          pipeline.source().connector().address(),
          storage.location(),
          state.log());
      CompletableFuture<Void> stop = stopSignal.get();
      Configuration flink = scratch.addTo(configuration());
      Progress progress = new Progress(timeline, pipeline.writerName(), messages);
      try (EmbeddedFlink job =
          EmbeddedFlink.start(
              EmbeddedFlink.graph(pipeline, reload, flink, graph -> keepInMemory(graph, released)),
              flink)) {
        if (new Supervisor(job, scratch.path, messages).watch(progress, stop)) {
          endSnapshot(timeline);
        }
      }
    }
  }

  private List<CatalogTable> check(boolean everyTable) throws IOException {
    EmbeddedFlink.graph(pipeline, reload, configuration(), graph -> {});
    if (!storage.isRemote()) {
      requireWritable(Path.of(storage.location()));
    }
    Optional<WarehouseMarker> marker = WarehouseMarker.find(storage);
    PipelineCheck check =
        new PipelineCheck(
            pipeline, reload, marker.isPresent() ? Timeline.open(storage).latest() : null);
    if (marker.isPresent()
        && check.needsCheckpoint()
        && !stateIn(marker.get()).checkpoints().exist()) {
      check.requireResumable();
    }
    return check.run(everyTable);
  }

  /** A checkpoint only marks a commit, since the next run goes on from the lake. */
  private static void keepInMemory(StreamGraph job, @Nullable Path released) {
    job.setCheckpointStorage(new JobManagerCheckpointStorage(Integer.MAX_VALUE));
    if (released != null) {
      job.setSavepointRestoreSettings(SavepointRestoreSettings.forPath(released.toString()));
    }
  }

  private void endSnapshot(Timeline timeline) throws IOException {
    try (Session session = pipeline.source().connector().connect()) {
      session.retire();
    }
    Remedies.requireNone(
        PipelineStatus.read(timeline.latest(), pipeline.writerName())
            .orElseThrow()
            .outOfStep()
            .stream()
            .map(line -> "The snapshot lacks %s. %s".formatted(line.table(), line.reason()))
            .toList());
    messages.println("The snapshot is complete.");
  }

  /** The storage of checkpoints and the mode are ours to set. */
  private Configuration configuration() {
    Configuration flink = EmbeddedFlink.configure(JobDefaults.ofPipeline(), flinkSettings);
    flink.removeConfig(CheckpointingOptions.CHECKPOINTS_DIRECTORY);
    flink.removeConfig(CheckpointingOptions.CHECKPOINT_STORAGE);
    return flink.set(ExecutionOptions.RUNTIME_MODE, RuntimeExecutionMode.STREAMING);
  }

  private static void requireWritable(Path warehouse) {
    Path existing = warehouse;
    while (!Files.exists(existing)) {
      existing = requireNonNull(existing.getParent());
    }
    if (!Files.isDirectory(existing) || !Files.isWritable(existing)) {
      throw new LockstepException(
          "The warehouse %s cannot be written: %s is not a folder that this user may write. Choose another."
              .formatted(warehouse, existing));
    }
  }

  private StateFolder stateIn(WarehouseMarker warehouse) throws IOException {
    return new StateFolder(
        storage,
        warehouse,
        pipeline,
        flinkSettings.get(CheckpointingOptions.CHECKPOINTS_DIRECTORY.key()));
  }
}
