package dev.lockstep.cli.internal.command;

import dev.lockstep.committer.internal.state.Timeline;
import dev.lockstep.server.internal.status.StatusRow;
import java.io.IOException;
import java.util.List;
import picocli.CommandLine;

@CommandLine.Command(
    name = "status",
    description = "List each pipeline's tables with their state, their lag and the reason for it.")
final class StatusCommand extends WarehouseCommand {
  @CommandLine.Mixin FormatOption format;

  @Override
  void run(Timeline timeline) throws IOException {
    List<StatusRow> tables = StatusRow.readAll(timeline);
    try (RowPrinter rows =
        format.printer(
            out(),
            List.of(
                "pipeline",
                "table",
                "state",
                "lag_ms",
                "reason",
                "cure",
                "loaded_percent",
                "retained_log_bytes"))) {
      for (StatusRow row : tables) {
        rows.printRow(
            row.pipeline(),
            row.table(),
            row.state(),
            row.lagMillis(),
            row.reason(),
            row.cure(),
            row.percent(),
            row.retainedLogBytes());
      }
    }
  }
}
