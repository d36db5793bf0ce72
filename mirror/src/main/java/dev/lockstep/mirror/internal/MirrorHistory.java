package dev.lockstep.mirror.internal;

import dev.lockstep.committer.internal.state.TableEntry;
import dev.lockstep.committer.internal.state.WarehouseState;
import dev.lockstep.compaction.internal.clean.Dependents;
import dev.lockstep.mirror.internal.iceberg.IcebergCatalog;
import dev.lockstep.mirror.internal.image.DamagedMirror;
import dev.lockstep.mirror.internal.image.MirrorTable;
import dev.lockstep.mirror.internal.image.TableImages;
import dev.lockstep.mirror.internal.image.Version;
import dev.lockstep.table.internal.config.Options;
import dev.lockstep.table.internal.storage.Storage;
import java.io.IOException;
import java.nio.file.NoSuchFileException;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Trims the history of a warehouse's mirrors for its cleaner, whoever keeps them current. Since
 * nobody may, it also upgrades them, and withdraws those whose names have gone to other tables.
 */
public final class MirrorHistory implements Dependents {
  private static final Logger LOG = LoggerFactory.getLogger(MirrorHistory.class);

  private final Options options;

  /** By format and folder, the signature of each mirror that had nothing left to trim. */
  private final Map<String, String> trimmed = new HashMap<>();

  public MirrorHistory(Options options) {
    this.options = options;
  }

  @Override
  public Set<String> release(WarehouseState state, long kept, boolean dryRun) throws IOException {
    if (!dryRun) {
      upgrade(state);
    }
    Set<String> needed = new HashSet<>();
    for (String folder : IcebergUpgrade.pending(state)) {
      needed.addAll(new Pass(Format.ICEBERG, state, kept, true).dataFiles(folder));
    }
    for (Format format : Format.in(state.storage())) {
      Pass pass = new Pass(format, state, kept, dryRun);
      long from = pass.trimVersions();
      if (format == Format.ICEBERG && !dryRun) {
        ServedTables.deleteBefore(state, kept);
      }
      Locations locations = Locations.of(format, state);
      for (String folder : locations.candidates()) {
        needed.addAll(pass.trim(folder, locations.ownerOf(folder), from));
      }
    }
    return needed;
  }

  /** Deletes the mirrors of the formats that the options name, and their copies in a catalog. */
  public void remove(WarehouseState state) throws IOException {
    Storage storage = state.storage();
    Map<String, String> properties = options.all(MirrorOptions.ICEBERG_CATALOG);
    for (Format format : options.get(MirrorOptions.FORMATS)) {
      if (format == Format.ICEBERG) {
        if (!properties.isEmpty()) {
          try (IcebergCatalog catalog = new IcebergCatalog(storage, properties)) {
            catalog.keepOnly(Set.of(), state);
          }
        }
        IcebergUpgrade.remove(state);
        ServedTables.deleteAll(storage);
      }
      format.open(storage, VersionsTable.layout(format).folder(), options).remove();
      VersionsTable.deleteFilesBefore(storage, format, Long.MAX_VALUE);
      for (String folder : Locations.of(format, state).candidates()) {
        format.open(storage, folder, options).remove();
      }
      format.retract(storage);
    }
  }

  /** A mirror that stays in its old place keeps all its files, and the cleaner goes on. */
  private static void upgrade(WarehouseState state) throws IOException {
    IcebergUpgrade.run(state)
        .forEach(
            (id, failure) ->
                LOG.warn(
                    "The Iceberg mirror of {} could not be moved out of its table's folder.",
                    state.table(id).name(),
                    failure));
  }

  private interface Work<T> {
    /** Empty if it lost a race. */
    Optional<T> on(MirrorTable mirror) throws IOException;
  }

  private final class Pass {
    private static final int MOST_TRIES = 20;

    private final Format format;
    private final Storage storage;
    private final long commit;
    private final long kept;
    private final boolean dryRun;

    Pass(Format format, WarehouseState state, long kept, boolean dryRun) {
      this.format = format;
      this.storage = state.storage();
      this.commit = state.head().number();
      this.kept = kept;
      this.dryRun = dryRun;
    }

    Set<String> dataFiles(String folder) throws IOException {
      return retrying(folder, mirror -> Optional.of(mirror.dataFiles(-1, kept))).orElse(Set.of());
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
              })
          .orElse(kept);
    }

    /** Returns the data files of the versions that are left from before the kept commit. */
    Set<String> trim(String folder, Optional<TableEntry> owner, long from) throws IOException {
      String key = format + ":" + folder;
      String signature =
          owner.isEmpty() ? Version.WITHDRAWN : TableImages.signatureOf(storage, owner.get());
      if (signature.equals(trimmed.get(key))) {
        return Set.of();
      }
      trimmed.remove(key);
      boolean vacant = signature.equals(Version.WITHDRAWN);
      if (!dryRun) {
        retrying(
            folder,
            mirror -> {
              boolean inPlace =
                  !vacant && (mirror.newest().isEmpty() || mirror.serves(owner.orElseThrow().id()));
              return inPlace || mirror.withdraw(commit) ? Optional.of(true) : Optional.empty();
            });
      }
      return retrying(
              folder,
              mirror -> {
                Optional<Version> oldest = mirror.asOf(from);
                Set<String> files = mirror.dataFiles(oldest.map(Version::id).orElse(-1L), kept);
                if (dryRun) {
                  return Optional.of(files);
                }
                if (oldest.isPresent() && !mirror.trim(oldest.get())) {
                  return Optional.empty();
                }
                // A table without rows can come back to a signature that it had.
                if ((vacant || !files.isEmpty())
                    && oldest.equals(mirror.newest())
                    && oldest.map(Version::signature).orElse(Version.WITHDRAWN).equals(signature)) {
                  trimmed.put(key, signature);
                }
                return Optional.of(files);
              })
          .orElse(Set.of());
    }

    /**
     * A file goes missing when another cleaner is at work. Empty for a damaged mirror, which nobody
     * can read and which therefore needs no file.
     */
    private <T> Optional<T> retrying(String folder, Work<T> work) throws IOException {
      NoSuchFileException missing = null;
      for (int tries = 0; tries < MOST_TRIES; tries++) {
        try {
          Optional<T> result = work.on(format.open(storage, folder, options));
          if (result.isPresent()) {
            return result;
          }
        } catch (NoSuchFileException e) {
          missing = e;
        } catch (DamagedMirror e) {
          LOG.warn("The {} mirror in {} is not trimmed: {}", format, folder, e.getMessage());
          return Optional.empty();
        }
      }
      throw new IOException(
          "The %s mirror in %s could not be trimmed. If it is damaged, 'lockstep mirror --remove' deletes it."
              .formatted(format, folder),
          missing);
    }
  }
}
