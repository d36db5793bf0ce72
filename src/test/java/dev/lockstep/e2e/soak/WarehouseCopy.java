package dev.lockstep.e2e.soak;

import com.google.common.collect.Iterables;
import dev.lockstep.table.internal.storage.Storage;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/** A local copy of a warehouse that is being written, for the stock readers and after a failure. */
final class WarehouseCopy {
  /** All that the warehouse has. */
  static final List<String> FOLDERS = List.of("_lockstep", "_iceberg", "public", "shop", "ledger");

  private static final List<String> VERSIONS =
      List.of("_iceberg/_lockstep/iceberg_versions", "_lockstep/delta_versions");

  private final Storage storage;
  private final Path folder;
  private final Set<String> current = new HashSet<>();

  WarehouseCopy(Storage storage, Path folder) {
    this.storage = storage;
    this.folder = folder;
  }

  /** The mirrors' tables of versions come first, so that the copy has all that they name. */
  void refresh() throws IOException {
    current.clear();
    for (String top : Iterables.concat(VERSIONS, FOLDERS)) {
      copyAll(top);
    }
    try (Stream<Path> files = Files.walk(folder)) {
      for (Path file : files.filter(Files::isRegularFile).toList()) {
        if (!current.contains(folder.relativize(file).toString())) {
          Files.delete(file);
        }
      }
    }
  }

  private void copyAll(String top) throws IOException {
    for (Storage.Entry entry : storage.walk(top)) {
      String path = entry.path();
      boolean isLaterVersion =
          FOLDERS.contains(top)
              && VERSIONS.stream().anyMatch(path::startsWith)
              && path.matches(".*(\\.json|/_delta_log/.*)");
      // A hint may be newer than the listing, and readers can do without.
      boolean isHint = path.matches(".*/(version-hint.text|_last_checkpoint)");
      if (!isLaterVersion && !isHint && !copy(path) && path.contains("/_delta_log/")) {
        // A checkpoint has taken its place since the listing.
        copyAll(path.substring(0, path.lastIndexOf('/')));
      }
    }
  }

  /** Returns false if the file has been cleaned away. */
  private boolean copy(String path) throws IOException {
    Path file = folder.resolve(path);
    boolean neverChanges =
        path.matches(".*(\\.parquet|\\.avro|\\.metadata\\.json|/commits/.*|/_delta_log/.*)");
    if (!current.contains(path) && !(neverChanges && Files.exists(file))) {
      Files.createDirectories(file.getParent());
      try {
        Files.write(file, storage.read(path));
      } catch (NoSuchFileException e) {
        return false;
      }
    }
    current.add(path);
    return true;
  }
}
