package dev.lockstep.mirror.internal;

import dev.lockstep.committer.internal.state.TableEntry;
import dev.lockstep.committer.internal.state.WarehouseState;
import dev.lockstep.compaction.internal.clean.Dependents;
import dev.lockstep.mirror.internal.iceberg.IcebergCatalog;
import dev.lockstep.mirror.internal.image.MirrorTable;
import dev.lockstep.mirror.internal.image.TableImages;
import dev.lockstep.mirror.internal.image.Version;
import dev.lockstep.table.internal.config.Options;
import dev.lockstep.table.internal.storage.Storage;
import java.io.IOException;
import java.nio.file.NoSuchFileException;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** Trims the history of a warehouse's mirrors for its cleaner, whoever keeps them current. */
public final class MirrorHistory implements Dependents {
  private final Options options;

  /** By format and folder, the signature of each mirror that had one version, and that current. */
  private final Map<String, String> trimmed = new HashMap<>();

  public MirrorHistory(Options options) {
    this.options = options;
  }

  @Override
  public Set<String> release(WarehouseState state, long kept, boolean dryRun) throws IOException {
    Set<String> needed = new HashSet<>();
    for (Format format : Format.in(state.storage())) {
      Pass pass = new Pass(format, state.storage(), kept, dryRun);
      long from = pass.trimVersions();
      for (TableEntry table : state.tables()) {
        needed.addAll(pass.trim(table, from));
      }
    }
    return needed;
  }

  /** Deletes the mirrors of the formats that the options name, and their copies in a catalog. */
  public void remove(WarehouseState state) throws IOException {
    Storage storage = state.storage();
    Map<String, String> properties = options.all(MirrorOptions.ICEBERG_CATALOG);
    for (Format format : options.get(MirrorOptions.FORMATS)) {
      List<String> folders =
          Stream.concat(
                  Stream.of(VersionsTable.layout(format).folder()),
                  state.tables().stream().map(TableEntry::folder))
              .toList();
      if (format == Format.ICEBERG && !properties.isEmpty()) {
        try (IcebergCatalog catalog = new IcebergCatalog(storage, properties)) {
          for (String folder : folders) {
            catalog.drop(folder);
          }
        }
      }
      for (String folder : folders) {
        format.open(storage, folder, options).remove();
      }
      VersionsTable.deleteFilesBefore(storage, format, Long.MAX_VALUE);
      format.retract(storage);
    }
  }

  private interface Work<T> {
    /** Empty if it lost a race. */
    Optional<T> on(MirrorTable mirror) throws IOException;
  }

  private final class Pass {
    private static final int MOST_TRIES = 20;

    private final Format format;
    private final Storage storage;
    private final long kept;
    private final boolean dryRun;

    Pass(Format format, Storage storage, long kept, boolean dryRun) {
      this.format = format;
      this.storage = storage;
      this.kept = kept;
      this.dryRun = dryRun;
    }

    /** Returns the oldest commit that outside readers may still be told to read. */
    long trimVersions() throws IOException {
      return retrying(
          VersionsTable.layout(format).folder(),
          mirror -> {
            Version oldest = mirror.asOf(kept).orElse(null);
            if (oldest == null || dryRun) {
              return Optional.of(oldest == null ? kept : oldest.commit());
            }
            if (!mirror.trim(oldest)) {
              return Optional.empty();
            }
            VersionsTable.deleteFilesBefore(storage, format, oldest.commit());
            return Optional.of(oldest.commit());
          });
    }

    /** Returns the data files of the versions that are left from before the kept commit. */
    Set<String> trim(TableEntry table, long from) throws IOException {
      String key = format + ":" + table.folder();
      String signature = TableImages.signatureOf(storage, table);
      if (signature.equals(trimmed.get(key))) {
        return Set.of();
      }
      return retrying(
          table.folder(),
          mirror -> {
            Optional<Version> oldest = mirror.asOf(from);
            Set<String> files = mirror.dataFiles(oldest.map(Version::id).orElse(-1L), kept);
            if (oldest.isEmpty() || dryRun) {
              return Optional.of(files);
            }
            if (!mirror.trim(oldest.get())) {
              return Optional.empty();
            }
            // Only a table without rows can come back to a signature that it had.
            if (!files.isEmpty()
                && oldest.equals(mirror.newest())
                && oldest.get().signature().equals(signature)) {
              trimmed.put(key, signature);
            }
            return Optional.of(files);
          });
    }

    /** A file goes missing when another cleaner is at work. */
    private <T> T retrying(String folder, Work<T> work) throws IOException {
      NoSuchFileException missing = null;
      for (int tries = 0; tries < MOST_TRIES; tries++) {
        try {
          Optional<T> result = work.on(format.open(storage, folder, options));
          if (result.isPresent()) {
            return result.get();
          }
        } catch (NoSuchFileException e) {
          missing = e;
        }
      }
      throw new IOException(
          "The %s mirror in %s could not be trimmed. If it is damaged, 'lockstep mirror --remove' deletes it."
              .formatted(format, folder),
          missing);
    }
  }
}
