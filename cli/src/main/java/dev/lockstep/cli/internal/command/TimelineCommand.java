package dev.lockstep.cli.internal.command;

import dev.lockstep.committer.internal.read.History;
import dev.lockstep.committer.internal.state.Timeline;
import dev.lockstep.committer.internal.timeline.SourcePosition;
import dev.lockstep.table.TableName;
import java.io.IOException;
import java.time.Instant;
import java.util.List;
import org.apache.commons.lang3.StringUtils;
import picocli.CommandLine;

@CommandLine.Command(name = "timeline", description = "List commits, then undecided instants.")
final class TimelineCommand extends WarehouseCommand {
  /** In a table. A position in Kafka has an offset for each partition. */
  private static final int WIDEST_POSITION = 100;

  @CommandLine.Mixin FormatOption format;

  @CommandLine.Option(
      names = "--last",
      paramLabel = "N",
      description = "List only the last N commits.")
  int last = Integer.MAX_VALUE;

  @Override
  void run(Timeline timeline) throws IOException {
    try (RowPrinter rows =
        format.printer(
            out(),
            List.of(
                "commit",
                "instant",
                "action",
                "state",
                "writer",
                "time",
                "rows",
                "position",
                "source_time",
                "tables"))) {
      History.read(timeline, last, line -> print(line, rows));
    }
  }

  private void print(History.Line line, RowPrinter rows) {
    SourcePosition source = line.source();
    rows.printRow(
        line.commit(),
        line.instant(),
        line.action().toString(),
        line.state(),
        line.writer(),
        line.time().toString(),
        line.rows(),
        source == null
            ? null
            : StringUtils.abbreviate(
                source.position(),
                format.format == FormatOption.Format.TABLE ? WIDEST_POSITION : Integer.MAX_VALUE),
        source == null || source.time() == 0
            ? null
            : Instant.ofEpochMilli(source.time()).toString(),
        line.tables().stream().map(TableName::toString).toList());
  }
}
