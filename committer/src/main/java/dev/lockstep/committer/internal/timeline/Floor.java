package dev.lockstep.committer.internal.timeline;

import dev.lockstep.table.internal.storage.Storage;
import dev.lockstep.table.internal.storage.StoredJson;
import java.io.IOException;
import java.util.List;

/**
 * The number below which commits and folds may have been deleted, and so may have been created a
 * second time by somebody who slept. It is raised before anything is deleted. Whoever has created
 * or looked for a commit reads it afterwards, and trusts nothing below it.
 */
public final class Floor {
  /** Other notices that every writer should see lie here too, and are listed along. */
  public static final String FOLDER = "_lockstep/notices";

  /** A listing is not atomic, so a few older files stay for one that runs during a raise. */
  private static final int FILES_KEPT = 4;

  private final Storage storage;
  private volatile List<String> listed = List.of();

  public Floor(Storage storage) {
    this.storage = storage;
  }

  public long read() throws IOException {
    return numbers().stream().max(Long::compare).orElse(0L);
  }

  /** The names in its folder when it was last read, in order. */
  public List<String> lastListed() {
    return listed;
  }

  public void raiseTo(long commit) throws IOException {
    storage.createIfAbsent(path(commit), StoredJson.encode(commit));
    List<Long> numbers = numbers();
    for (long old : numbers.subList(0, Math.max(0, numbers.size() - FILES_KEPT))) {
      storage.delete(path(old));
    }
  }

  private List<Long> numbers() throws IOException {
    List<String> names = storage.list(FOLDER);
    listed = names;
    return CommitLog.numbersIn(names);
  }

  private static String path(long commit) {
    return FOLDER + "/" + CommitLog.padded(commit) + ".json";
  }
}
