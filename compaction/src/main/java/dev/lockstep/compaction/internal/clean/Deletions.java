package dev.lockstep.compaction.internal.clean;

import dev.lockstep.table.internal.storage.Storage;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalLong;
import java.util.Set;
import java.util.TreeSet;

/** Deletes data files, or in a dry run only counts them. */
public final class Deletions {
  private final Storage storage;
  private final boolean dryRun;
  private final List<String> paths = new ArrayList<>();
  private long bytes;

  Deletions(Storage storage, boolean dryRun) {
    this.storage = storage;
    this.dryRun = dryRun;
  }

  /** Those that were still there. */
  public List<String> paths() {
    return paths;
  }

  public long bytes() {
    return bytes;
  }

  boolean isDryRun() {
    return dryRun;
  }

  void deleteAll(Set<String> files) throws IOException {
    for (String path : new TreeSet<>(files)) {
      OptionalLong size = storage.size(path);
      if (size.isPresent()) {
        if (!dryRun) {
          storage.delete(path);
        }
        paths.add(path);
        bytes += size.getAsLong();
      }
    }
  }
}
