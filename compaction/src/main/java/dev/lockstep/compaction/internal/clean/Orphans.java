package dev.lockstep.compaction.internal.clean;

import static java.util.stream.Collectors.toSet;

import dev.lockstep.committer.internal.state.TableEntry;
import dev.lockstep.committer.internal.state.Timeline;
import dev.lockstep.committer.internal.state.WarehouseState;
import dev.lockstep.committer.internal.state.WriterState;
import dev.lockstep.committer.internal.timeline.Execution;
import dev.lockstep.committer.internal.timeline.InstantLog;
import dev.lockstep.committer.internal.timeline.OpenInstant;
import java.io.IOException;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Finds files that were written but never committed, and never can be. The proof comes from a
 * file's name and the timeline. Age proves nothing, and a name of another form is not ours.
 */
final class Orphans {
  /** The job graph, the latest commit when the task began, the task's attempt, a counter. */
  private static final Pattern OF_INGEST =
      Pattern.compile("([0-9a-f]{16})-(\\d{1,18})-([0-9a-f]{16})-\\d+\\.parquet");

  /** The instant, an attempt, a counter. */
  private static final Pattern OF_LEASE =
      Pattern.compile("(\\d{17}-[0-9a-f]{16})-[0-9a-f]{16}-\\d+\\.parquet");

  private Orphans() {}

  /** Lists files, then instants, then commits, so that a file which moves on is still seen. */
  static Set<String> find(Timeline timeline, WarehouseState proof) throws IOException {
    Map<String, String> namesByPath = new HashMap<>();
    for (TableEntry table : proof.tables()) {
      String folder = table.folder() + "/data";
      timeline.storage().list(folder).forEach(name -> namesByPath.put(folder + "/" + name, name));
    }
    Set<String> openInstants = new HashSet<>();
    for (OpenInstant open : new InstantLog(timeline.storage()).list()) {
      openInstants.add(open.id());
      open.files().forEach(namesByPath::remove);
    }
    namesByPath.values().removeIf(name -> !canNeverBePublished(name, proof, openInstants));

    WarehouseState oldest = timeline.replayed(timeline.floor());
    Set<String> orphans = new HashSet<>(namesByPath.keySet());
    orphans.removeAll(
        DeadFiles.filesOf(oldest, proof.tables().stream().map(TableEntry::id).collect(toSet())));
    orphans.removeAll(
        DeadFiles.paths(
            DeadFiles.operations(timeline.latest().commitsAfter(oldest.head().number()))));
    return orphans;
  }

  private static boolean canNeverBePublished(
      String name, WarehouseState proof, Set<String> openInstants) {
    Matcher leased = OF_LEASE.matcher(name);
    if (leased.matches()) {
      // Its instant was recorded before it was written, and is forgotten only once decided.
      return !openInstants.contains(leased.group(1));
    }
    Matcher ingested = OF_INGEST.matcher(name);
    if (!ingested.matches()) {
      return false;
    }
    List<WriterState> owners = proof.writersOfGraph(ingested.group(1));
    return !owners.isEmpty()
        && owners.stream()
            .allMatch(
                writer -> hasMovedOn(writer, Long.parseLong(ingested.group(2)), ingested.group(3)));
  }

  /** Whether, after an attempt began, its writer was fenced or went on without it. */
  private static boolean hasMovedOn(WriterState writer, long begunAt, String attempt) {
    Execution last = writer.execution();
    return (writer.fencedAt() != null && writer.fencedAt() > begunAt)
        || (last != null && last.base() > begunAt && !last.attempts().containsKey(attempt));
  }
}
