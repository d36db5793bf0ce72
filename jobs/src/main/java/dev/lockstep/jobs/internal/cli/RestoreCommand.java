package dev.lockstep.jobs.internal.cli;

import dev.lockstep.committer.internal.concurrency.TableLocks;
import dev.lockstep.committer.internal.publish.Restores;
import dev.lockstep.committer.internal.read.StateSnapshot;
import dev.lockstep.committer.internal.state.Timeline;
import dev.lockstep.table.TableName;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine;

@CommandLine.Command(
    name = "restore",
    description = "Set tables back to an earlier commit, as one new commit.")
final class RestoreCommand extends WarehouseCommand {
  @CommandLine.Parameters(
      paramLabel = "DB.TABLE",
      description = "The tables; by default all that the commit has.")
  List<String> tables = new ArrayList<>();

  @CommandLine.Option(
      names = {"--to", "--at"},
      required = true,
      paramLabel = "COMMIT",
      description = "A commit's number, a tag, or a time such as 2026-01-31T12:00:00Z.")
  String to;

  @Override
  void run(Timeline timeline) throws IOException {
    StateSnapshot then = StateSnapshot.at(timeline, to);
    List<TableName> names = tables.stream().map(TableName::parse).toList();
    try (TableLocks locks = concurrency().locks(timeline)) {
      out().println(new Restores(publisher(timeline), locks).restore(then, names));
    }
  }
}
