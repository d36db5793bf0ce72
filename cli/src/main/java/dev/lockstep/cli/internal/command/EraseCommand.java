package dev.lockstep.cli.internal.command;

import dev.lockstep.committer.internal.read.StateSnapshot;
import dev.lockstep.committer.internal.read.VisibleTable;
import dev.lockstep.committer.internal.state.Timeline;
import dev.lockstep.committer.internal.transaction.Transactor;
import dev.lockstep.compaction.internal.Erasure;
import dev.lockstep.mirror.internal.MirrorHistory;
import dev.lockstep.source.internal.transform.HistoryLayout;
import dev.lockstep.source.internal.transform.Replica;
import dev.lockstep.table.Filter;
import dev.lockstep.table.LockstepException;
import dev.lockstep.table.TableName;
import dev.lockstep.table.internal.config.Count;
import dev.lockstep.table.internal.config.Options;
import dev.lockstep.table.internal.scan.StoredFilter;
import dev.lockstep.table.internal.schema.Schema;
import dev.lockstep.table.internal.storage.Storage;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.apache.commons.lang3.StringUtils;
import org.apache.flink.table.data.RowData;
import picocli.CommandLine;

@CommandLine.Command(
    name = "erase",
    description =
        "Remove some rows from a table, its history and all old files. It expires all earlier"
            + " commits.")
final class EraseCommand extends WarehouseCommand {
  @CommandLine.Parameters(index = "0", paramLabel = "DB.TABLE")
  String table;

  @CommandLine.Parameters(
      index = "1..*",
      arity = "1..*",
      paramLabel = "COLUMN=VALUE",
      description = "The rows that have all these values.")
  List<String> conditions = new ArrayList<>();

  @Override
  void run(Timeline timeline) throws IOException {
    if (!conditions.stream().allMatch(condition -> condition.indexOf('=') > 0)) {
      throw new CommandLine.ParameterException(
          spec.commandLine(), "Write each condition as COLUMN=VALUE.");
    }
    List<StoredFilter> filters =
        conditions.stream()
            .map(
                condition ->
                    new StoredFilter(
                        StringUtils.substringBefore(condition, '='),
                        Filter.Comparison.EQUAL_TO,
                        StringUtils.substringAfter(condition, '=')))
            .toList();
    TableName name = TableName.parse(table);
    TableName history = new TableName(name.database(), name.table() + HistoryLayout.SUFFIX);
    boolean hasHistory =
        new StateSnapshot(timeline.latest())
            .find(history)
            .flatMap(found -> HistoryLayout.of(history, found.definition()))
            .isPresent();
    Options settings = parsedOptions();
    try (Transactor transactor =
        new Transactor(Storage.open(timeline.storage().location(), settings), concurrency())) {
      Erasure erasure =
          new Erasure(
              transactor,
              settings,
              new MirrorHistory(settings),
              hasHistory ? List.of(name, history) : List.of(name),
              filters);
      long rows = erasure.deleteRows(EraseCommand::requireGoneFromSource);
      List<String> left = erasure.deleteFiles(err()::println);
      if (!left.isEmpty()) {
        throw new LockstepException(
            "No commit has the rows any more, but %s may, such as %s. A reader's pin, a mirror that is behind or a job's uncommitted work keeps them. End that reader, or run 'lockstep mirror' or 'lockstep clean --uncommitted', and then this again."
                .formatted(Count.of(left.size(), "old file"), left.get(0)));
      }
      out()
          .printf(
              "Erased %s. No file of %s%s has such a row any more.%n",
              Count.of(rows, "row"), name, hasHistory ? " or its history" : "");
    }
  }

  private static void requireGoneFromSource(VisibleTable table, RowData row) throws IOException {
    Schema schema = table.layout().schema();
    boolean gone =
        Stream.of(Replica.DELETED_AT, HistoryLayout.VALID_TO)
            .flatMap(column -> schema.field(column).stream())
            .anyMatch(field -> !row.isNullAt(schema.positionOf(field.id())));
    if (!gone && !table.snapshot().state().table(table.layout().id()).state().notes().isEmpty()) {
      throw new LockstepException(
          "Table %s has such a row that its pipeline's source has not deleted. Delete it there, and let the pipeline pass that on."
              .formatted(table.layout().name()));
    }
  }
}
