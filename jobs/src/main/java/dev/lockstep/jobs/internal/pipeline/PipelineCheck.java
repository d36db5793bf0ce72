package dev.lockstep.jobs.internal.pipeline;

import static java.util.Objects.requireNonNull;

import dev.lockstep.committer.internal.read.StateSnapshot;
import dev.lockstep.committer.internal.state.SourceState;
import dev.lockstep.committer.internal.state.WarehouseState;
import dev.lockstep.committer.internal.state.WriterState;
import dev.lockstep.committer.internal.timeline.SourcePosition;
import dev.lockstep.source.internal.connector.CatalogTable;
import dev.lockstep.source.internal.connector.Session;
import dev.lockstep.source.internal.load.Journal;
import dev.lockstep.source.internal.load.Reload;
import dev.lockstep.source.internal.load.SourceSettings;
import dev.lockstep.source.internal.runtime.PipelineFolder;
import dev.lockstep.source.internal.runtime.PipelineStatus;
import dev.lockstep.source.internal.runtime.SourceCheck;
import dev.lockstep.source.internal.runtime.Takeover;
import dev.lockstep.table.LockstepException;
import dev.lockstep.table.TableName;
import dev.lockstep.table.internal.config.Spelling;
import dev.lockstep.table.internal.schema.Constraints;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Checks a pipeline against its source and its warehouse. It changes nothing. */
public final class PipelineCheck {
  private final Pipeline pipeline;
  private final Reload reload;
  private final @Nullable WarehouseState lake;

  /** {@code lake} is absent if the warehouse is not there yet. */
  public PipelineCheck(Pipeline pipeline, Reload reload, @Nullable WarehouseState lake) {
    this.pipeline = pipeline;
    this.reload = reload;
    this.lake = lake;
  }

  /** Whether it has got as far as the log, under any release. */
  public boolean resumes() {
    WriterState writer = writer();
    return writer != null && (writer.resumable() == null || writer.source() != null);
  }

  /** Whether its state is in a checkpoint of an earlier release, and not in the lake. */
  public boolean needsCheckpoint() throws IOException {
    WriterState writer = writer();
    return (writer == null || writer.resumable() == null)
        && requests().stream().noneMatch(Reload::all);
  }

  /** For a run that has no checkpoint of an earlier release. */
  public void requireResumable() throws IOException {
    if (lake != null) {
      Takeover.requireResumable(lake, pipeline.writerName(), requests());
    }
  }

  /**
   * Returns the source's tables.
   *
   * @param everyTable whether to refuse also the tables that a run would skip
   */
  public List<CatalogTable> run(boolean everyTable) throws IOException {
    SourceSettings source = pipeline.source();
    if (lake != null && everyTable) {
      learnRenames(lake);
    }
    try (Session session = source.connector().connect()) {
      List<CatalogTable> tables = SourceCheck.run(source, session, resumes(), everyTable);
      requireKnown(tables);
      if (lake != null && (everyTable || !resumes())) {
        requireWritable(tables, new StateSnapshot(lake));
      }
      WriterState writer = writer();
      SourcePosition position =
          writer == null || writer.resumable() == null ? null : writer.source();
      if (position != null && requests().stream().noneMatch(Reload::all)) {
        session.requireLogFrom(position.position());
      }
      return tables;
    }
  }

  /** A withheld column that the source has renamed is no fault of the file's. */
  private void learnRenames(WarehouseState state) throws IOException {
    PipelineStatus status = PipelineStatus.read(state, pipeline.writerName()).orElse(null);
    for (PipelineStatus.Line line :
        status == null ? List.<PipelineStatus.Line>of() : status.lines()) {
      requireNonNull(status)
          .storedTables(state, line.table())
          .values()
          .forEach(table -> pipeline.source().selection().learn(table.name(), table.renames()));
    }
  }

  private void requireKnown(List<CatalogTable> tables) {
    SourceSettings source = pipeline.source();
    List<String> names = tables.stream().map(table -> table.name().toString()).toList();
    for (TableName table : reload.tables()) {
      if (!source.selection().selects(table)
          || (!names.contains(table.toString()) && source.schemaChanges().followsAll())) {
        throw new LockstepException(
            "%s is no source table of this pipeline. %s"
                .formatted(table, Spelling.suggest(table.toString(), names)));
      }
    }
  }

  /** Refuses a lake table whose constraints the pipeline could not keep. */
  private void requireWritable(List<CatalogTable> tables, StateSnapshot snapshot)
      throws IOException {
    for (CatalogTable table : tables) {
      for (TableName target : pipeline.source().selection().mappingFor(table.name()).lakeTables()) {
        snapshot
            .find(target)
            .ifPresent(stored -> Constraints.requireNoCheck(target, stored.layout().schema()));
      }
    }
  }

  /** Those that have yet to be done. */
  private List<Reload> requests() throws IOException {
    List<Reload> requests = new ArrayList<>(List.of(reload));
    if (lake != null) {
      WriterState writer = writer();
      SourceState source = writer == null ? null : writer.resumable();
      List<String> done = Journal.doneIn(source == null ? null : source.state());
      PipelineFolder.of(lake.storage(), pipeline.writerName()).requests().stream()
          .filter(request -> !done.contains(request.id()))
          .forEach(requests::add);
    }
    return requests;
  }

  private @Nullable WriterState writer() {
    return lake == null
        ? null
        : lake.holderOf(pipeline.writerName()).map(lake::writer).orElse(null);
  }
}
