package dev.lockstep.committer.internal.timeline;

import dev.lockstep.table.internal.storage.DamagedFileException;
import dev.lockstep.table.internal.storage.RecentlyUsed;
import dev.lockstep.table.internal.storage.Storage;
import dev.lockstep.table.internal.storage.StoredJson;
import java.io.IOException;
import java.nio.file.NoSuchFileException;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import org.apache.commons.lang3.StringUtils;

/** The files of commits. They never change, so recent ones are remembered. */
public final class CommitLog {
  private static final String FOLDER = "_lockstep/commits";
  private static final Pattern NAME = Pattern.compile("0\\d{19}\\.json");

  /** Of the commits' files, which take more on the heap. */
  private static final int MOST_REMEMBERED_BYTES = 8 << 20;

  private static final int MOST_REMEMBERED_COMMITS = 500;

  private record Remembered(Commit commit, int bytes) {}

  private final Storage storage;
  private final RecentlyUsed<Long, Remembered> recent =
      new RecentlyUsed<>(
          MOST_REMEMBERED_BYTES,
          entry -> Math.max(entry.bytes, MOST_REMEMBERED_BYTES / MOST_REMEMBERED_COMMITS));

  public CommitLog(Storage storage) {
    this.storage = storage;
  }

  public Storage storage() {
    return storage;
  }

  /** The commit point. Returns false if the number is taken. */
  public boolean create(Commit commit) throws IOException {
    byte[] stored = StoredJson.encode(commit);
    boolean created = storage.createIfAbsent(path(commit.number()), stored);
    if (created) {
      recent.put(commit.number(), new Remembered(commit, stored.length));
    }
    return created;
  }

  public Optional<Commit> find(long number) throws IOException {
    Remembered remembered = recent.get(number);
    if (remembered != null) {
      return Optional.of(remembered.commit);
    }
    byte[] stored;
    try {
      stored = storage.read(path(number));
    } catch (NoSuchFileException e) {
      return Optional.empty();
    }
    Commit commit =
        StoredJson.decode(stored, Commit.class, storage.location() + "/" + path(number));
    recent.put(number, new Remembered(commit, stored.length));
    return Optional.of(commit);
  }

  /** Reads a commit that is known to have been made. */
  public Commit read(long number) throws IOException {
    return find(number).orElseThrow(() -> StoredJson.missing(storage, path(number)));
  }

  /** The time of a commit or, if that is damaged, of the next sound one up to another. */
  public long timeNear(long number, long last) throws IOException {
    for (long next = number; ; next++) {
      try {
        return read(next).time();
      } catch (DamagedFileException e) {
        if (next >= last) {
          throw e;
        }
      }
    }
  }

  /** Reads an instant that is known to have completed in a commit. */
  public Completion readInstant(long number, String instant) throws IOException {
    return read(number).instants().stream()
        .filter(completed -> completed.instant().equals(instant))
        .findFirst()
        .orElseThrow(() -> foreign(number));
  }

  /**
   * Visits the commits after one and through another, newest first. Each is checked against its
   * child's parent.
   */
  public void walkBack(long after, long through, String lastId, Consumer<Commit> visitor)
      throws IOException {
    String expected = lastId;
    for (long number = through; number > after; number--) {
      Commit commit = read(number);
      if (!commit.id().equals(expected)) {
        throw foreign(number);
      }
      visitor.accept(commit);
      expected = commit.parent();
    }
  }

  /** The highest number that has a file, or {@code known} if none above it has. */
  public long highestListed(long known) throws IOException {
    return numbersIn(storage.listAfter(FOLDER, padded(known) + ".json")).stream()
        .max(Long::compare)
        .orElse(known);
  }

  /** For a repair: puts a commit in the place of another, whose file is copied to a folder. */
  public void replace(Commit commit, String backup) throws IOException {
    String path = path(commit.number());
    if (storage.size(path).isPresent()) {
      storage.createIfAbsent(backup + "/" + padded(commit.number()) + ".json", storage.read(path));
    }
    byte[] stored = StoredJson.encode(commit);
    storage.replace(path, stored);
    recent.put(commit.number(), new Remembered(commit, stored.length));
  }

  /** Only once the {@link Floor} has been raised that far. */
  public void deleteBefore(long floor) throws IOException {
    storage.deleteAll(
        numbersIn(storage.list(FOLDER)).stream()
            .filter(number -> number < floor)
            .map(CommitLog::path)
            .toList());
  }

  /** The numbers that files are named after. */
  static List<Long> numbersIn(List<String> names) {
    return names.stream()
        .filter(NAME.asMatchPredicate())
        .map(name -> Long.parseLong(name.substring(0, name.indexOf('.'))))
        .toList();
  }

  /** Refuses a commit that is not the child of the one with the given id and number. */
  public Commit requireChild(Commit commit, long parentNumber, String parentId) {
    if (commit.number() != parentNumber + 1 || !commit.parent().equals(parentId)) {
      throw foreign(parentNumber + 1);
    }
    return commit;
  }

  private ForeignCommitException foreign(long number) {
    return new ForeignCommitException(
        "%s/%s does not follow the commit before it: the timeline was mixed with another. Restore the warehouse from a backup."
            .formatted(storage.location(), path(number)));
  }

  /** A number as file names have it, so that they sort. */
  public static String padded(long number) {
    return StringUtils.leftPad(Long.toString(number), 20, '0');
  }

  private static String path(long number) {
    return FOLDER + "/" + padded(number) + ".json";
  }
}
