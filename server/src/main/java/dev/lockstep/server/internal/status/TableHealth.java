package dev.lockstep.server.internal.status;

import static java.util.stream.Collectors.groupingBy;

import dev.lockstep.committer.internal.state.PlacedRun;
import dev.lockstep.committer.internal.state.TableEntry;
import dev.lockstep.committer.internal.state.TableState;
import dev.lockstep.committer.internal.state.Timeline;
import dev.lockstep.compaction.internal.CatchUp;
import dev.lockstep.compaction.internal.plan.Decision;
import dev.lockstep.compaction.internal.plan.MaintenanceOptions;
import dev.lockstep.table.TableName;
import dev.lockstep.table.internal.config.Options;
import dev.lockstep.table.internal.parquet.DataFile;
import dev.lockstep.table.internal.run.Run;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** How much work a scan of a table has, and whether compaction keeps up with it. */
record TableHealth(
    TableName table, Verdict verdict, long mostRuns, List<DataFile> files, long backlogBytes) {
  static final List<String> HEADINGS =
      List.of(
          "Table",
          "Health",
          "Runs in the fullest bucket",
          "Files",
          "Rows stored",
          "Tombstones",
          "Size, KB",
          "To merge, KB");

  /** The worst comes first. */
  enum Verdict {
    BEHIND("compaction is behind"),
    LOADING("loading"),
    DUE("a merge is due"),
    GOOD("good");

    private final String text;

    Verdict(String text) {
      this.text = text;
    }

    @Override
    public String toString() {
      return text;
    }
  }

  static List<TableHealth> read(Timeline timeline, Options options) throws IOException {
    Map<Integer, Long> backlog = new HashMap<>();
    for (Decision decision : new CatchUp(timeline, options, List.of(), false).decide()) {
      backlog.merge(decision.job().table().id(), decision.job().bytes(), Long::sum);
    }
    List<TableHealth> tables = new ArrayList<>();
    for (TableEntry table : timeline.latest().tables()) {
      TableState.Contents visible = table.state().visible();
      boolean loading = !table.state().holds().isEmpty();
      if (visible == null && !loading) {
        continue;
      }
      List<Run> runs =
          visible == null
              ? List.of()
              : visible.runs().load(timeline.storage()).stream().map(PlacedRun::run).toList();
      long mostRuns =
          runs.stream().collect(groupingBy(Run::bucket, Collectors.counting())).values().stream()
              .max(Long::compare)
              .orElse(0L);
      Verdict verdict;
      if (backlog.containsKey(table.id())
          && mostRuns >= options.get(MaintenanceOptions.URGENT_RUNS)) {
        verdict = Verdict.BEHIND;
      } else if (loading) {
        verdict = Verdict.LOADING;
      } else {
        verdict = backlog.containsKey(table.id()) ? Verdict.DUE : Verdict.GOOD;
      }
      tables.add(
          new TableHealth(
              table.name(),
              verdict,
              mostRuns,
              runs.stream().flatMap(run -> run.files().stream()).toList(),
              backlog.getOrDefault(table.id(), 0L)));
    }
    tables.sort(Comparator.comparing(TableHealth::verdict).thenComparing(TableHealth::table));
    return tables;
  }

  List<Object> cells() {
    return List.of(
        table,
        verdict,
        mostRuns,
        (long) files.size(),
        files.stream().mapToLong(DataFile::rows).sum(),
        files.stream().mapToLong(DataFile::tombstones).sum(),
        kilobytes(files.stream().mapToLong(DataFile::bytes).sum()),
        kilobytes(backlogBytes));
  }

  private static long kilobytes(long bytes) {
    return (bytes + 1023) / 1024;
  }
}
