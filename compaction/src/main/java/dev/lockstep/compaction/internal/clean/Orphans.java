package dev.lockstep.compaction.internal.clean;

import static java.util.stream.Collectors.toSet;

import dev.lockstep.committer.internal.state.TableEntry;
import dev.lockstep.committer.internal.state.Timeline;
import dev.lockstep.committer.internal.state.WarehouseState;
import dev.lockstep.committer.internal.state.WriterState;
import dev.lockstep.committer.internal.timeline.IngestFileName;
import dev.lockstep.committer.internal.timeline.InstantLog;
import dev.lockstep.committer.internal.timeline.OpenInstant;
import dev.lockstep.committer.internal.timeline.TaskAttempts;
import dev.lockstep.table.internal.storage.Storage;
import dev.lockstep.table.internal.storage.StoredPaths;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Finds files that were written but never committed. The proof that one never can be comes from its
 * name and the timeline. Age proves nothing, and a name of another form is not ours.
 */
final class Orphans {
  /** The instant, an attempt, a counter. */
  private static final Pattern OF_LEASE =
      Pattern.compile(".*/(\\d{17}-[0-9a-f]{16})-[0-9a-f]{16}-\\d+\\.parquet");

  /**
   * Files that no commit and no open instant has.
   *
   * @param orphans those that never can be committed
   * @param unproven those of a task that may still be running
   */
  record Found(List<Storage.Entry> orphans, List<Storage.Entry> unproven) {
    static final Found NONE = new Found(List.of(), List.of());

    Found without(Set<String> paths) {
      Predicate<Storage.Entry> stray = file -> !paths.contains(file.path());
      return new Found(
          orphans.stream().filter(stray).toList(), unproven.stream().filter(stray).toList());
    }
  }

  private Orphans() {}

  /** Lists files, then instants, then commits, so that a file which moves on is still seen. */
  static Found find(Timeline timeline, WarehouseState proof) throws IOException {
    List<Storage.Entry> files = new ArrayList<>();
    for (TableEntry table : proof.tables()) {
      files.addAll(timeline.storage().walk(table.folder() + "/data"));
    }
    Set<String> openInstants = new HashSet<>();
    Set<String> claimed = new HashSet<>();
    for (OpenInstant open : new InstantLog(timeline.storage()).list()) {
      openInstants.add(open.id());
      claimed.addAll(open.files());
    }
    Set<String> abandoned = Set.copyOf(timeline.metadata(proof).abandonedAttempts());
    Found found = new Found(new ArrayList<>(), new ArrayList<>());
    for (Storage.Entry file : files) {
      Matcher leased = OF_LEASE.matcher(file.path());
      // An instant is recorded before its files are written, and is forgotten only once decided.
      if (leased.matches() && !openInstants.contains(leased.group(1))) {
        found.orphans.add(file);
      }
      IngestFileName.of(file.path())
          .map(
              name ->
                  abandoned.contains(name.attempt()) || isLeftBehind(name, proof)
                      ? found.orphans
                      : found.unproven)
          .ifPresent(kind -> kind.add(file));
    }
    WarehouseState oldest = timeline.replayed(timeline.floor());
    claimed.addAll(
        DeadFiles.filesOf(
            oldest, proof.tables().stream().map(TableEntry::id).collect(toSet()), any -> true));
    DeadFiles.forEachOperation(
        timeline.latest(),
        oldest.head().number(),
        operation -> claimed.addAll(DeadFiles.paths(operation)));
    return found.without(claimed);
  }

  /**
   * Files that storage wrote in order to move them into place. Losing one only fails that write.
   */
  static List<Storage.Entry> temporary(Timeline timeline) throws IOException {
    List<String> folders = new ArrayList<>(List.of("_lockstep", "_iceberg"));
    timeline.latest().tables().forEach(table -> folders.add(table.folder()));
    List<Storage.Entry> temporary = new ArrayList<>();
    for (String folder : folders) {
      timeline.storage().walk(folder).stream()
          .filter(file -> StoredPaths.isTemporary(file.path()))
          .forEach(temporary::add);
    }
    return temporary;
  }

  private static boolean isLeftBehind(IngestFileName file, WarehouseState proof) {
    List<WriterState> owners = proof.writersOfGraph(file.graph());
    return !owners.isEmpty()
        && owners.stream().allMatch(writer -> hasMovedOn(writer, file.begunAt(), file.attempt()));
  }

  /** Whether, after an attempt began, its writer was fenced or went on without it. */
  private static boolean hasMovedOn(WriterState writer, long begunAt, String attempt) {
    TaskAttempts last = writer.execution();
    return (writer.fencedAt() != null && writer.fencedAt() > begunAt)
        || (last != null && last.base() > begunAt && !last.attempts().containsKey(attempt));
  }
}
