package dev.lockstep.cli.internal.command;

import dev.lockstep.cli.internal.diff.TableDiff;
import dev.lockstep.committer.internal.state.Timeline;
import dev.lockstep.jobs.internal.pipeline.Pipeline;
import dev.lockstep.jobs.internal.pipeline.PipelineFile;
import dev.lockstep.sink.internal.SinkOptions;
import dev.lockstep.source.internal.connector.CatalogTable;
import dev.lockstep.source.internal.connector.Session;
import dev.lockstep.source.internal.load.SourceSettings;
import dev.lockstep.source.internal.runtime.SourceCheck;
import dev.lockstep.source.internal.transform.Shard;
import dev.lockstep.source.internal.transform.TableMapping;
import dev.lockstep.source.internal.transform.TableSelection;
import dev.lockstep.table.LockstepException;
import dev.lockstep.table.TableName;
import dev.lockstep.table.internal.config.Count;
import dev.lockstep.table.internal.config.Spelling;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;

@CommandLine.Command(
    name = "diff",
    description =
        "Compare a pipeline's lake tables with its source, and list the keys that differ.")
final class DiffCommand extends BaseCommand {
  private static final long PROGRESS_NANOS = TimeUnit.SECONDS.toNanos(5);

  @CommandLine.Parameters(index = "0", paramLabel = "PIPELINE.yaml")
  Path file;

  @CommandLine.Parameters(
      index = "1..*",
      paramLabel = "DB.TABLE",
      description = "By their names in the source or in the lake; by default all.")
  List<String> names = new ArrayList<>();

  @CommandLine.Mixin FormatOption format;

  private long rows;
  private long differences;
  private long changed;
  private long shownAt = System.nanoTime();

  @Override
  public Integer call() throws IOException {
    Pipeline pipeline = PipelineFile.open(file).pipeline(options);
    SourceSettings source = pipeline.source();
    if (!source.connector().copies()) {
      throw new LockstepException(
          "The source %s has no tables to compare with. Compare the lake with the database itself, through 'lockstep sql' and an external table."
              .formatted(source.connector().address()));
    }
    List<CatalogTable> tables;
    try (Session session = source.connector().connect()) {
      tables = chosen(SourceCheck.tables(source, session), source.selection());
    }
    try (Timeline timeline = Timeline.open(SinkOptions.openStorage(pipeline.sink()));
        RowPrinter printer = format.printer(out(), List.of("table", "key", "difference"))) {
      whilePinned(
          timeline,
          timeline.latest(),
          () -> {
            for (CatalogTable table : tables) {
              compare(
                  pipeline,
                  timeline,
                  table,
                  "%d of %d".formatted(tables.indexOf(table) + 1, tables.size()),
                  printer);
            }
          });
    }
    err()
        .printf(
            Locale.ROOT,
            "Compared %s with %s%s: %s%n",
            Count.of(tables.size(), "table"),
            Count.of(rows, "row"),
            changed == 0
                ? ""
                : ", but for %s that changed meanwhile".formatted(Count.of(changed, "row")),
            differences == 0
                ? "they are equal."
                : Count.of(differences, "difference")
                    + ". While the pipeline is stopped, changes that have yet to land count too.");
    return differences == 0 ? 0 : 1;
  }

  private List<CatalogTable> chosen(List<CatalogTable> all, TableSelection selection) {
    Map<String, List<CatalogTable>> known = new TreeMap<>();
    all.forEach(
        table ->
            selection
                .mappingFor(table.name())
                .lakeTables()
                .forEach(
                    target ->
                        known
                            .computeIfAbsent(target.toString(), unused -> new ArrayList<>())
                            .add(table)));
    all.forEach(table -> known.put(table.name().toString(), List.of(table)));
    return names.isEmpty()
        ? all
        : names.stream()
            .map(name -> TableName.parse(name).toString())
            .map(
                name ->
                    Optional.ofNullable(known.get(name))
                        .orElseThrow(
                            () ->
                                new LockstepException(
                                    "%s is no table of this pipeline. %s"
                                        .formatted(name, Spelling.suggest(name, known.keySet())))))
            .flatMap(List::stream)
            .distinct()
            .toList();
  }

  private void compare(
      Pipeline pipeline, Timeline timeline, CatalogTable table, String place, RowPrinter printer)
      throws IOException {
    TableSelection selection = pipeline.source().selection();
    TableDiff.storedTable(
            timeline.latest(),
            pipeline.writerName(),
            selection.mappingFor(table.name()).targets().get(0))
        .ifPresent(stored -> selection.learn(table.name(), stored.renames()));
    TableMapping mapping = selection.mappingFor(table.name());
    List<String> problems = mapping.problemsWith(table);
    for (TableName target : mapping.allTargets()) {
      String shown =
          Shard.isAlias(target)
              ? "%s (%s)".formatted(Shard.lakeTableOf(target), table.name())
              : target.toString();
      TableDiff.Report report =
          new TableDiff.Report() {
            @Override
            public void differs(@Nullable String key, String how) {
              differences++;
              printer.printRow(shown, key, how);
            }

            @Override
            public void changed() {
              changed++;
            }

            @Override
            public void read() {
              rows += mapping.histories().contains(target) ? 0 : 1;
              if (System.nanoTime() - shownAt >= PROGRESS_NANOS) {
                shownAt = System.nanoTime();
                err()
                    .printf(
                        "Comparing %s, table %s: %s so far.%n",
                        shown, place, Count.of(rows, "row"));
              }
            }
          };
      if (problems.isEmpty()) {
        new TableDiff(pipeline.source(), timeline, pipeline.writerName(), report)
            .compare(table, target);
      } else {
        report.differs(null, "it cannot be compared. " + String.join(" ", problems));
      }
    }
  }
}
