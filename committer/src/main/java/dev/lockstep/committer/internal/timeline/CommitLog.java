package dev.lockstep.committer.internal.timeline;

import dev.lockstep.table.LockstepException;
import dev.lockstep.table.internal.storage.Storage;
import dev.lockstep.table.internal.storage.StoredJson;
import java.io.IOException;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Pattern;

/** The files of commits. */
public final class CommitLog {
  private static final String FOLDER = "_lockstep/commits";
  private static final Pattern NAME = Pattern.compile("0\\d{19}\\.json");

  private final Storage storage;

  public CommitLog(Storage storage) {
    this.storage = storage;
  }

  /** The commit point. Returns false if the number is taken. */
  public boolean create(Commit commit) throws IOException {
    return storage.createIfAbsent(path(commit.number()), StoredJson.encode(commit));
  }

  public Optional<Commit> find(long number) throws IOException {
    return StoredJson.find(storage, path(number), Commit.class);
  }

  /** Reads a commit that is known to have been made. */
  public Commit read(long number) throws IOException {
    return StoredJson.read(storage, path(number), Commit.class);
  }

  /** The highest number that has a file, or 0. It lists them all, so it is for verifying only. */
  public long highestListed() throws IOException {
    return storage.list(FOLDER).stream()
        .filter(NAME.asMatchPredicate())
        .mapToLong(name -> Long.parseLong(name.substring(0, name.indexOf('.'))))
        .max()
        .orElse(0);
  }

  /** Refuses a commit that is not the child of the one with the given id and number. */
  public Commit requireChild(Commit commit, long parentNumber, String parentId) {
    if (commit.number() != parentNumber + 1 || !commit.parent().equals(parentId)) {
      throw new LockstepException(
          "%s/%s does not follow the commit before it: the timeline was mixed with another. Restore the warehouse from a backup."
              .formatted(storage.location(), path(parentNumber + 1)));
    }
    return commit;
  }

  /** A number as file names have it, so that they sort. */
  public static String padded(long number) {
    return String.format(Locale.ROOT, "%020d", number);
  }

  private static String path(long number) {
    return FOLDER + "/" + padded(number) + ".json";
  }
}
