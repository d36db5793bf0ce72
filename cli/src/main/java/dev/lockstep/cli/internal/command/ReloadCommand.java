package dev.lockstep.cli.internal.command;

import dev.lockstep.committer.internal.state.SourceState;
import dev.lockstep.committer.internal.state.Timeline;
import dev.lockstep.committer.internal.state.WarehouseState;
import dev.lockstep.jobs.internal.pipeline.PipelineFile;
import dev.lockstep.sink.internal.SinkOptions;
import dev.lockstep.source.internal.load.Reload;
import dev.lockstep.source.internal.runtime.PipelineFolder;
import dev.lockstep.source.internal.runtime.PipelineStatus;
import dev.lockstep.table.LockstepException;
import dev.lockstep.table.TableName;
import dev.lockstep.table.internal.config.Count;
import dev.lockstep.table.internal.config.Options;
import dev.lockstep.table.internal.config.Spelling;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import picocli.CommandLine;

@CommandLine.Command(
    name = "reload",
    description = "Ask a pipeline, running or not, to load some or all of its tables once.")
final class ReloadCommand extends BaseCommand {
  @CommandLine.Parameters(index = "0", paramLabel = "PIPELINE.yaml")
  Path file;

  @CommandLine.Parameters(
      index = "1..*",
      paramLabel = "DB.TABLE",
      description = "By their names in the source or in the lake; by default all.")
  List<String> tables = new ArrayList<>();

  @Override
  public Integer call() throws IOException {
    Options sink = PipelineFile.open(file).namedSink(options);
    String name = sink.get(SinkOptions.WRITER_NAME);
    List<TableName> names = tables.stream().map(TableName::parse).toList();
    try (Timeline timeline = Timeline.open(SinkOptions.openStorage(sink))) {
      WarehouseState state = timeline.latest();
      String writer =
          state
              .holderOf(name)
              .orElseThrow(
                  () ->
                      new LockstepException(
                          "The pipeline '%s' has not run on %s. Start it, which loads all its tables."
                              .formatted(name, state.storage().location())));
      requireKnown(names, state, writer, name);
      PipelineFolder.of(timeline.storage(), name).request(Reload.of(names.isEmpty(), names));
      boolean running =
          PipelineStatus.read(state, name).filter(PipelineStatus::isRunning).isPresent();
      out()
          .printf(
              "Asked '%s' to load %s again%s.%n",
              name,
              names.isEmpty() ? "all its tables" : Count.of(names.size(), "table"),
              running ? "" : ", which it does when it next runs");
    }
    return 0;
  }

  /** The lake knows the tables of a pipeline once that has run under this release. */
  private static void requireKnown(
      List<TableName> names, WarehouseState state, String writer, String pipeline)
      throws IOException {
    SourceState source = state.writer(writer).resumable();
    if (source == null || names.isEmpty()) {
      return;
    }
    Set<String> known = new TreeSet<>(source.statuses().keySet());
    PipelineStatus status = PipelineStatus.read(state, pipeline).orElseThrow();
    for (String target : source.tables().keySet()) {
      known.add(target);
      status
          .storedTables(state, TableName.parse(target))
          .values()
          .forEach(table -> known.add(table.name().toString()));
    }
    for (TableName name : names) {
      if (!known.contains(name.toString())) {
        throw new LockstepException(
            "%s is no table of this pipeline. %s"
                .formatted(name, Spelling.suggest(name.toString(), known)));
      }
    }
  }
}
