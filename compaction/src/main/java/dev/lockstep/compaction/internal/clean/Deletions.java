package dev.lockstep.compaction.internal.clean;

import dev.lockstep.table.internal.storage.Overlap;
import dev.lockstep.table.internal.storage.Storage;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Queue;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentLinkedQueue;

/** Deletes data files, or in a dry run only counts them. */
public final class Deletions {
  private final Storage storage;
  private final boolean dryRun;
  private final boolean measures;
  private final List<String> paths = new ArrayList<>();
  private long bytes;

  /** Unless it {@code measures} them, it takes all files to be there, and counts no bytes. */
  Deletions(Storage storage, boolean dryRun, boolean measures) {
    this.measures = measures;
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
    if (!measures) {
      deleteListed(files.stream().map(path -> new Storage.Entry(path, 0, 0)).toList());
      return;
    }
    Queue<Storage.Entry> found = new ConcurrentLinkedQueue<>();
    Overlap looks = new Overlap(storage);
    for (String path : new TreeSet<>(files)) {
      looks.start(
          () -> storage.size(path).ifPresent(size -> found.add(new Storage.Entry(path, size, 0))));
    }
    looks.await();
    deleteListed(found);
  }

  void deleteListed(Collection<Storage.Entry> files) throws IOException {
    List<String> listed = files.stream().map(Storage.Entry::path).sorted().toList();
    if (!dryRun) {
      storage.deleteAll(listed);
    }
    paths.addAll(listed);
    bytes += files.stream().mapToLong(Storage.Entry::bytes).sum();
  }
}
