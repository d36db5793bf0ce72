package dev.lockstep.jobs.internal.cli;

import dev.lockstep.committer.internal.read.StateSnapshot;
import dev.lockstep.committer.internal.state.Timeline;
import dev.lockstep.committer.internal.transaction.Transactor;
import dev.lockstep.compaction.internal.MaintenanceOptions;
import dev.lockstep.compaction.internal.Share;
import dev.lockstep.compaction.internal.merge.Compactor;
import dev.lockstep.compaction.internal.merge.IoBudget;
import dev.lockstep.compaction.internal.merge.Masker;
import dev.lockstep.compaction.internal.plan.Decision;
import dev.lockstep.compaction.internal.plan.IngestWatch;
import dev.lockstep.compaction.internal.plan.Job;
import dev.lockstep.compaction.internal.plan.Scheduler;
import dev.lockstep.table.LockstepException;
import dev.lockstep.table.TableDefinition;
import dev.lockstep.table.TableName;
import dev.lockstep.table.internal.config.TableOptions;
import dev.lockstep.table.internal.schema.TableLayout;
import dev.lockstep.table.internal.storage.Storage;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;

@CommandLine.Command(
    name = "compact",
    description = "Merge the runs that are due, and bring the masks up to date.")
final class CompactCommand extends WarehouseCommand {
  @CommandLine.Parameters(paramLabel = "DB.TABLE", description = "The tables; by default all.")
  List<String> tables = new ArrayList<>();

  @CommandLine.Option(names = "--full", description = "Merge each bucket into one run.")
  boolean full;

  @CommandLine.Option(
      names = "--dry-run",
      description = "Say what would be merged first and why, and change nothing.")
  boolean dryRun;

  @CommandLine.Option(
      names = "--buckets",
      paramLabel = "N",
      description = "First grow the named tables to N buckets.")
  @Nullable String buckets;

  @CommandLine.Mixin FormatOption format;

  @Override
  void run(Timeline timeline) throws IOException {
    StateSnapshot snapshot = new StateSnapshot(timeline.latest());
    Set<Integer> ids = new HashSet<>();
    for (String name : tables) {
      ids.add(snapshot.table(TableName.parse(name)).layout().id());
    }
    if (buckets != null) {
      grow(snapshot, buckets);
    }
    Share share = new Share(id -> ids.isEmpty() || ids.contains(id), 0, 1);
    Scheduler scheduler = new Scheduler(parsedOptions(), share, new IngestWatch(null));
    if (dryRun) {
      print(decide(scheduler, timeline));
    } else {
      IoBudget budget = new IoBudget(parsedOptions().get(MaintenanceOptions.IO_BUDGET));
      int merges =
          compact(scheduler, new Compactor(publisher(timeline), parsedOptions(), budget), timeline);
      out()
          .printf(
              Locale.ROOT,
              "Made %d merges, and masked %d buckets.%n",
              merges,
              new Masker(share, budget).round(timeline.latest()));
    }
  }

  /**
   * A bucket is finished once its runs from before the start are, so ingest cannot keep this going.
   */
  private int compact(Scheduler scheduler, Compactor compactor, Timeline timeline)
      throws IOException {
    long start = timeline.latest().head().number();
    int merges = 0;
    while (true) {
      List<Decision> left =
          decide(scheduler, timeline).stream()
              .filter(
                  decision ->
                      decision.job().inputs().stream().anyMatch(placed -> placed.commit() <= start)
                          || decision.job().targets().size() > 1)
              .toList();
      if (left.isEmpty() || !left.get(0).isDue()) {
        left.forEach(
            decision ->
                err().printf("Left for later: %s: %s.%n", decision.job(), decision.reason()));
        return merges;
      }
      Job job = left.get(0).job();
      err()
          .printf(
              Locale.ROOT,
              "Merging %s (%,d bytes); %d buckets to go.%n",
              job,
              job.bytes(),
              left.stream().filter(Decision::isDue).count());
      if (compactor.run(left.get(0)).isPresent()) {
        merges++;
      } else {
        err().println("Discarded: another commit got to its runs first.");
        scheduler.backOff(job);
      }
    }
  }

  private List<Decision> decide(Scheduler scheduler, Timeline timeline) throws IOException {
    return full ? scheduler.decideFully(timeline.latest()) : scheduler.decide(timeline.latest());
  }

  private void grow(StateSnapshot snapshot, String count) throws IOException {
    if (tables.isEmpty() || dryRun) {
      throw new CommandLine.ParameterException(
          spec.commandLine(), "--buckets needs the tables' names, and does not go with --dry-run.");
    }
    int wanted =
        TableOptions.parse(Map.of(TableOptions.BUCKETS.key(), count)).get(TableOptions.BUCKETS);
    List<TableDefinition> grown = new ArrayList<>();
    for (String name : tables) {
      TableLayout table = snapshot.table(TableName.parse(name)).layout();
      if (!table.schema().isKeyed() || wanted < table.schema().buckets()) {
        throw new LockstepException(
            "Table %s has %s, so it cannot grow to %d buckets."
                .formatted(
                    name,
                    table.schema().isKeyed()
                        ? table.schema().buckets() + " buckets"
                        : "no primary key",
                    wanted));
      }
      grown.add(table.schema().withBuckets(wanted).toDefinition(table.name()));
    }
    try (Transactor transactor =
        new Transactor(Storage.open(snapshot.state().storage().location()), concurrency())) {
      for (TableDefinition table : grown) {
        transactor.define(table);
      }
    }
  }

  private void print(List<Decision> decisions) {
    try (RowPrinter rows =
        format.printer(out(), List.of("table", "bucket", "runs", "bytes", "action", "reason"))) {
      for (Decision decision : decisions) {
        Job job = decision.job();
        rows.printRow(
            job.table().name().toString(),
            job.bucket().index(),
            job.inputs().size(),
            job.bytes(),
            decision.verdict().name().toLowerCase(Locale.ROOT),
            decision.reason());
      }
    }
  }
}
