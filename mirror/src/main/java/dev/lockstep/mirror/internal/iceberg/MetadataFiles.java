package dev.lockstep.mirror.internal.iceberg;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.lockstep.mirror.internal.image.DamagedMirror;
import dev.lockstep.table.internal.storage.Storage;
import java.io.IOException;
import java.nio.file.NoSuchFileException;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableMetadataParser;

/**
 * A table's {@code vN.metadata.json} files and their hint, as Iceberg's Hadoop catalog has them.
 */
final class MetadataFiles {
  private static final Pattern NAME = Pattern.compile("v(\\d{1,9})\\.metadata\\.json");

  /** A reader that has the table open goes on from the file that it saw last. */
  private static final int KEPT = 100;

  private final Storage storage;
  final String folder;

  /** Of the newest file when this was opened; 0 if there was none. */
  private final int number;

  private final int hint;
  private boolean createdNext;

  MetadataFiles(Storage storage, String tableFolder) throws IOException {
    this.storage = storage;
    this.folder = tableFolder + "/metadata";
    hint = readHint();
    number =
        newestFrom(
            hint > 0 && exists(hint)
                ? hint
                : listed().stream().max(Comparator.naturalOrder()).orElse(0));
  }

  boolean isEmpty() {
    return number == 0;
  }

  Optional<TableMetadata> read() throws IOException {
    return isEmpty() ? Optional.empty() : Optional.of(read(number));
  }

  /** The files without which readers find no table, and one more of this folder. */
  List<String> vitalWith(String name) {
    return List.of(hintPath(), path(createdNext ? number + 1 : number), folder + "/" + name);
  }

  /** Returns false if another process has written the next file, or may have. */
  boolean createNext(TableMetadata metadata) throws IOException {
    // Without the one before it, the number may be one that was trimmed.
    if (!storage.createIfAbsent(
            path(number + 1), TableMetadataParser.toJson(metadata).getBytes(UTF_8))
        || (number > 0 ? !exists(number) : listed().size() > 1)) {
      return false;
    }
    createdNext = true;
    hint(number + 1);
    return true;
  }

  /** Some readers go no further than the hint, which a crash may have left behind. */
  void repairHint() throws IOException {
    if (hint != number) {
      hint(number);
    }
  }

  void deleteOld() throws IOException {
    for (int old : listed()) {
      if (old <= number - KEPT) {
        storage.delete(path(old));
      }
    }
  }

  /**
   * Deletes a mirror's files, as far as they were there when this was opened. Returns false if the
   * table is somebody else's. One that a mirror of format 1 took over is given back.
   */
  boolean deleteOwn() throws IOException {
    if (isEmpty()) {
      if (hint != 0) {
        storage.delete(hintPath());
      }
      return true;
    }
    if (isForeign(number)) {
      return false;
    }
    int theirs = 0;
    boolean reachedOurs = false;
    for (int old : listed()) {
      if (!reachedOurs && isForeign(old)) {
        theirs = old;
      } else if (old <= number) {
        reachedOurs = true;
        storage.delete(path(old));
      }
    }
    if (theirs == 0) {
      storage.delete(hintPath());
    } else {
      hint(theirs);
    }
    return true;
  }

  private boolean isForeign(int version) throws IOException {
    try {
      return !MirrorProperties.isMirror(read(version));
    } catch (DamagedMirror | NoSuchFileException e) {
      return false;
    }
  }

  private TableMetadata read(int version) throws IOException {
    String json = new String(storage.read(path(version)), UTF_8);
    try {
      return TableMetadataParser.fromJson(json);
    } catch (RuntimeException e) {
      throw new DamagedMirror(storage, path(version), e);
    }
  }

  /** Looks again after writing, since a slower process may overwrite a newer hint. */
  private void hint(int known) throws IOException {
    for (int newest = known, written = 0; written != newest; newest = newestFrom(newest)) {
      storage.replace(hintPath(), Integer.toString(newest).getBytes(UTF_8));
      written = newest;
    }
  }

  private int readHint() throws IOException {
    try {
      return Integer.parseInt(new String(storage.read(hintPath()), UTF_8).strip());
    } catch (NoSuchFileException | NumberFormatException e) {
      return 0;
    }
  }

  private int newestFrom(int known) throws IOException {
    int newest = known;
    while (exists(newest + 1)) {
      newest++;
    }
    return newest;
  }

  /** Oldest first. */
  private List<Integer> listed() throws IOException {
    return storage.list(folder).stream()
        .map(NAME::matcher)
        .filter(Matcher::matches)
        .map(name -> Integer.valueOf(name.group(1)))
        .sorted()
        .toList();
  }

  private boolean exists(int version) throws IOException {
    return storage.size(path(version)).isPresent();
  }

  String path(int version) {
    return folder + "/v" + version + ".metadata.json";
  }

  private String hintPath() {
    return folder + "/version-hint.text";
  }
}
