package dev.lockstep.compaction.internal.clean;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toSet;

import dev.lockstep.table.internal.storage.RandomIds;
import dev.lockstep.table.internal.storage.Storage;
import dev.lockstep.table.internal.storage.StoredJson;
import java.io.IOException;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Notes of the dead files that {@link Dependents} still need. The timeline is about to forget them,
 * and a later round must delete them.
 */
final class SparedFiles {
  private static final String FOLDER = "_lockstep/spared";

  record Note(List<String> paths) {}

  private SparedFiles() {}

  /**
   * Deletes what is dead or was spared, unless it is needed. A new note is stored before old ones
   * go.
   */
  static void sweep(Storage storage, Set<String> dead, Set<String> needed, Deletions deletions)
      throws IOException {
    List<String> notes =
        storage.list(FOLDER).stream()
            .filter(name -> name.endsWith(".json"))
            .map(name -> FOLDER + "/" + name)
            .toList();
    Set<String> noted = new HashSet<>();
    for (String note : notes) {
      StoredJson.find(storage, note, Note.class).ifPresent(found -> noted.addAll(found.paths));
    }
    Map<Boolean, Set<String>> byNeed =
        Stream.concat(dead.stream(), noted.stream())
            .collect(Collectors.partitioningBy(needed::contains, toSet()));
    Set<String> spared = requireNonNull(byNeed.get(true));
    deletions.deleteAll(requireNonNull(byNeed.get(false)));
    if (deletions.isDryRun() || spared.equals(noted)) {
      return;
    }
    if (!spared.isEmpty()) {
      storage.replace(
          FOLDER + "/" + RandomIds.next() + ".json",
          StoredJson.encode(new Note(spared.stream().sorted().toList())));
    }
    for (String note : notes) {
      storage.delete(note);
    }
  }
}
