package dev.lockstep.mirror.internal.iceberg;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.collect.Streams;
import dev.lockstep.mirror.internal.image.DamagedMirror;
import dev.lockstep.mirror.internal.image.Image;
import dev.lockstep.table.internal.storage.Storage;
import java.io.IOException;
import java.nio.file.NoSuchFileException;
import java.util.Objects;
import java.util.Optional;
import org.apache.iceberg.SnapshotRef;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableMetadataParser;

/**
 * An Iceberg table that has one snapshot, and never changes. Any number of processes may make the
 * same one.
 */
public final class SingleSnapshot {
  private SingleSnapshot() {}

  /**
   * Stores at a path the snapshot of a mirror that has a signature. Empty if the mirror lacks it,
   * or has lost its files.
   */
  public static Optional<TableMetadata> borrow(
      Storage storage, String mirror, String signature, String path) throws IOException {
    try {
      if (storage.size(path).isEmpty()) {
        Optional<TableMetadata> found =
            new IcebergTable(storage, mirror, 0)
                .metadata()
                .flatMap(table -> only(table, signature));
        if (found.isEmpty()) {
          return found;
        }
        storage.createIfAbsent(path, TableMetadataParser.toJson(found.get()).getBytes(UTF_8));
      }
    } catch (NoSuchFileException | DamagedMirror e) {
      return Optional.empty();
    }
    TableMetadata table = read(storage, path);
    Optional<String> manifests =
        Root.of(storage).pathOf(table.currentSnapshot().manifestListLocation());
    return manifests.isPresent() && storage.size(manifests.get()).isPresent()
        ? Optional.of(table)
        : Optional.empty();
  }

  /** Lists an image's files in a folder, unless that has been done. */
  public static TableMetadata write(Image image, String folder, int format) throws IOException {
    Storage storage = image.storage();
    while (new MetadataFiles(storage, folder).isEmpty()) {
      IcebergTable table = new IcebergTable(storage, folder, format);
      if (table.newest().isEmpty()) {
        table.publish(image);
      }
    }
    return read(storage, new MetadataFiles(storage, folder).path(1));
  }

  private static TableMetadata read(Storage storage, String path) throws IOException {
    return TableMetadataParser.fromJson(
        Root.of(storage).uriOf(path), new String(storage.read(path), UTF_8));
  }

  private static Optional<TableMetadata> only(TableMetadata mirror, String signature) {
    return Streams.findLast(
            mirror.snapshots().stream()
                .filter(
                    snapshot ->
                        Summary.of(snapshot)
                            .filter(summary -> summary.version().signature().equals(signature))
                            .isPresent()))
        // Partitions and columns that came later would show.
        .filter(snapshot -> Objects.equals(snapshot.schemaId(), mirror.currentSchemaId()))
        .map(
            snapshot -> {
              TableMetadata.Builder table = TableMetadata.buildFrom(mirror);
              mirror.refs().keySet().forEach(table::removeRef);
              return table
                  .setBranchSnapshot(snapshot.snapshotId(), SnapshotRef.MAIN_BRANCH)
                  .removeSnapshots(
                      mirror.snapshots().stream()
                          .filter(other -> other.snapshotId() != snapshot.snapshotId())
                          .toList())
                  .build();
            });
  }
}
