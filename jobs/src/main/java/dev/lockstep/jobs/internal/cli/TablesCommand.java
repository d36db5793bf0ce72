package dev.lockstep.jobs.internal.cli;

import dev.lockstep.committer.internal.read.StateSnapshot;
import dev.lockstep.committer.internal.read.VisibleTable;
import dev.lockstep.committer.internal.state.PlacedRun;
import dev.lockstep.committer.internal.state.Timeline;
import dev.lockstep.table.TableName;
import dev.lockstep.table.internal.parquet.DataFile;
import dev.lockstep.table.internal.schema.Schema;
import java.io.IOException;
import java.util.List;
import picocli.CommandLine;

@CommandLine.Command(name = "tables", description = "List the tables of a warehouse.")
final class TablesCommand extends WarehouseCommand {
  @CommandLine.Mixin AtOption at;
  @CommandLine.Mixin FormatOption format;

  @Override
  void run(Timeline timeline) throws IOException {
    StateSnapshot snapshot = at.snapshot(timeline);
    try (RowPrinter rows =
        format.printer(
            out(), List.of("table", "key", "buckets", "runs", "files", "bytes", "columns"))) {
      for (TableName name : snapshot.tables()) {
        VisibleTable table = snapshot.table(name);
        Schema schema = table.layout().schema();
        List<PlacedRun> runs = table.runs();
        List<DataFile> files =
            runs.stream().flatMap(placed -> placed.run().files().stream()).toList();
        rows.printRow(
            name.toString(),
            schema.names(schema.key()),
            schema.buckets(),
            runs.size(),
            files.size(),
            files.stream().mapToLong(DataFile::bytes).sum(),
            schema.fields().stream()
                .map(field -> field.name() + " " + field.type().asSummaryString())
                .toList());
      }
    }
  }
}
