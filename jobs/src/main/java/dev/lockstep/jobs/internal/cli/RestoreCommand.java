package dev.lockstep.jobs.internal.cli;

import static java.util.stream.Collectors.joining;

import dev.lockstep.committer.internal.concurrency.TableLocks;
import dev.lockstep.committer.internal.publish.Restores;
import dev.lockstep.committer.internal.read.StateSnapshot;
import dev.lockstep.committer.internal.state.Timeline;
import dev.lockstep.table.LockstepException;
import dev.lockstep.table.TableName;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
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
    StateSnapshot then = AtOption.snapshot(timeline, to);
    List<TableName> names =
        tables.isEmpty() ? then.tables() : tables.stream().map(TableName::parse).toList();
    if (names.isEmpty()) {
      throw new LockstepException(
          "Commit %d has no tables to restore. Choose a later one.".formatted(then.commit()));
    }
    try (TableLocks locks = concurrency().locks(timeline)) {
      long commit = new Restores(publisher(timeline), locks).restore(then, names);
      out()
          .printf(
              Locale.ROOT,
              "Commit %d restores %s to commit %d.%n",
              commit,
              names.stream().map(TableName::toString).collect(joining(", ")),
              then.commit());
    }
  }
}
