package dev.lockstep.committer.internal.timeline;

import static java.util.Objects.requireNonNullElse;

import dev.lockstep.table.LockstepException;
import dev.lockstep.table.internal.storage.RandomIds;
import dev.lockstep.table.internal.storage.Storage;
import dev.lockstep.table.internal.storage.StoredJson;
import java.io.IOException;
import java.nio.file.FileSystemException;
import java.util.Optional;

/**
 * The file that makes a folder a warehouse. Its envelope's format is the warehouse's.
 *
 * @param id random; the parent of the first commit
 * @param foldInterval how many commits lie between two folds
 */
public record WarehouseMarker(String id, int foldInterval) {
  private static final String PATH = "_lockstep/warehouse.json";

  /** The marker for a new warehouse. */
  public static WarehouseMarker fresh() {
    return new WarehouseMarker(RandomIds.next(), 50);
  }

  public static Optional<WarehouseMarker> find(Storage storage) throws IOException {
    return StoredJson.find(storage, PATH, WarehouseMarker.class);
  }

  public static WarehouseMarker read(Storage storage) throws IOException {
    return find(storage)
        .orElseThrow(
            () ->
                new LockstepException(
                    "%s is not a warehouse: it has no %s. Check the path; a job creates its warehouse when it starts."
                        .formatted(storage.location(), PATH)));
  }

  /** Makes the warehouse unless it is there, and proves that its storage can create-if-absent. */
  public static WarehouseMarker create(Storage storage, WarehouseMarker ifAbsent)
      throws IOException {
    try {
      if (find(storage).isEmpty()) {
        storage.createIfAbsent(PATH, StoredJson.encode(ifAbsent));
      }
    } catch (FileSystemException e) {
      throw new LockstepException(
          "The warehouse %s cannot be written (%s: %s). Choose a folder that this user may write."
              .formatted(
                  storage.location(),
                  e.getFile(),
                  requireNonNullElse(e.getReason(), "permission denied")),
          e);
    }
    WarehouseMarker marker = read(storage);
    if (storage.createIfAbsent(PATH, StoredJson.encode(marker))) {
      throw new LockstepException(
          "The storage of %s overwrites a file when told to create it only if absent, so commits could be lost. Move the warehouse to a store with conditional writes."
              .formatted(storage.location()));
    }
    return marker;
  }
}
