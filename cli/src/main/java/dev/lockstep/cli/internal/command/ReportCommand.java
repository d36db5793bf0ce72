package dev.lockstep.cli.internal.command;

import dev.lockstep.committer.internal.state.Timeline;
import dev.lockstep.server.internal.status.ReportPage;
import java.io.IOException;
import picocli.CommandLine;

@CommandLine.Command(
    name = "report",
    description = "Print one HTML page on the timeline, the conflicts and the tables' health.")
final class ReportCommand extends WarehouseCommand {
  private static final int MOST_COMMITS = 20_000;

  @CommandLine.Option(
      names = "--last",
      paramLabel = "N",
      description = "Show the last N commits; 1000 by default.")
  int last = 1000;

  @Override
  void run(Timeline timeline) throws IOException {
    if (last < 1 || last > MOST_COMMITS) {
      throw new CommandLine.ParameterException(
          spec.commandLine(), "--last must be from 1 to %d.".formatted(MOST_COMMITS));
    }
    ReportPage.write(timeline, last, parsedOptions(), out());
  }
}
