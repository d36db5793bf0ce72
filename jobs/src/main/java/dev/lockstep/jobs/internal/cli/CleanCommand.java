package dev.lockstep.jobs.internal.cli;

import dev.lockstep.committer.internal.publish.Backoff;
import dev.lockstep.committer.internal.publish.Publisher;
import dev.lockstep.committer.internal.state.Timeline;
import dev.lockstep.compaction.internal.clean.Cleaner;
import dev.lockstep.compaction.internal.clean.Deletions;
import dev.lockstep.mirror.internal.MirrorHistory;
import java.io.IOException;
import java.util.stream.Stream;
import picocli.CommandLine;

@CommandLine.Command(
    name = "clean",
    description = "Expire old commits, and delete the files that nothing needs.")
final class CleanCommand extends WarehouseCommand {
  @CommandLine.Option(names = "--dry-run", description = "List what would go, and change nothing.")
  boolean dryRun;

  @Override
  void run(Timeline timeline) throws IOException {
    Cleaner cleaner =
        new Cleaner(
            dryRun ? new Publisher(timeline, Backoff.DEFAULT) : publisher(timeline),
            parsedOptions(),
            new MirrorHistory(parsedOptions()));
    Cleaner.Report report = cleaner.expire(dryRun);
    Deletions orphans = cleaner.removeOrphans(dryRun);
    report
        .rolledBack()
        .forEach(
            instant ->
                out()
                    .printf(
                        "%s instant %s.%n", dryRun ? "Would roll back" : "Rolled back", instant));
    if (dryRun) {
      Stream.concat(report.deleted().paths().stream(), orphans.paths().stream())
          .forEach(path -> out().println("Would delete " + path));
    }
    out().println(report.summary(orphans, dryRun));
  }
}
