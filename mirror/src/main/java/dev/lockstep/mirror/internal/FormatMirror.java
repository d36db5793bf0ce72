package dev.lockstep.mirror.internal;

import dev.lockstep.mirror.internal.iceberg.IcebergCatalog;
import dev.lockstep.mirror.internal.image.Image;
import dev.lockstep.mirror.internal.image.MirrorTable;
import dev.lockstep.mirror.internal.image.MisreadFiles;
import dev.lockstep.mirror.internal.image.Version;
import dev.lockstep.table.LockstepException;
import dev.lockstep.table.internal.config.Options;
import dev.lockstep.table.internal.schema.TableLayout;
import dev.lockstep.table.internal.storage.Storage;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.NoSuchFileException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The mirrors of one format, and what this process has seen of them. */
final class FormatMirror implements Closeable {
  private static final int MOST_TRIES_BESIDE_A_CLEANER = 5;

  private final Format format;
  private final Storage storage;
  private final Options options;
  private final @Nullable IcebergCatalog catalog;

  /** By folder. */
  private final Map<String, Version> published = new HashMap<>();

  private final Map<String, Version> catalogued = new HashMap<>();
  private boolean announced;

  FormatMirror(Format format, Storage storage, Options options) {
    this.format = format;
    this.storage = storage;
    this.options = options;
    Map<String, String> properties = options.all(MirrorOptions.ICEBERG_CATALOG);
    catalog =
        format == Format.ICEBERG && !properties.isEmpty()
            ? new IcebergCatalog(storage, properties)
            : null;
  }

  /** Makes the next round look at every mirror, which somebody else may have changed. */
  void forget() {
    published.clear();
    catalogued.clear();
    announced = false;
  }

  Round begin(long commit) throws IOException {
    if (!announced) {
      format.announce(storage);
      announced = true;
    }
    return new Round(commit);
  }

  @Override
  public void close() throws IOException {
    if (catalog != null) {
      catalog.close();
    }
  }

  /** Brings all tables to one commit. */
  final class Round {
    private record Shown(TableLayout table, Version version, boolean visible) {}

    final List<String> refusals = new ArrayList<>();
    int versions;

    /** Whether every table that can be mirrored was found or put at this commit. */
    boolean whole = true;

    private final long commit;
    private final List<Shown> shown = new ArrayList<>();

    private Round(long commit) {
      this.commit = commit;
    }

    /** Returns the paths of the files that must be rewritten before the table can be shown. */
    Set<String> show(Image image, boolean visible) throws IOException {
      try {
        // A table that was never visible has no mirror to empty.
        if (visible
            || published.containsKey(image.table().folder())
            || format.open(storage, image.table().folder(), options).newest().isPresent()) {
          Optional<Version> version = reach(image);
          version.ifPresent(reached -> shown.add(new Shown(image.table(), reached, visible)));
          whole &= version.isPresent();
        }
      } catch (MisreadFiles e) {
        whole = false;
        return e.paths();
      } catch (LockstepException e) {
        refuse(image.table(), e);
      }
      return Set.of();
    }

    /** Tells readers of the versions that belong together. */
    void publishVersions() throws IOException {
      if (whole) {
        Image image =
            VersionsTable.image(
                storage,
                format,
                commit,
                shown.stream()
                    .filter(Shown::visible)
                    .map(
                        each ->
                            new VersionsTable.Line(
                                each.table.name().toString(),
                                Image.uriOf(storage, each.table.folder()),
                                each.version.id()))
                    .toList());
        reach(image).ifPresent(version -> shown.add(new Shown(image.table(), version, true)));
      }
    }

    /** In the order of publishing, so the table of versions comes last there too. */
    void updateCatalog() throws IOException {
      for (Shown each : shown) {
        if (catalog != null && !each.version.equals(catalogued.get(each.table.folder()))) {
          try {
            catalog.follow(each.table.folder());
            catalogued.put(each.table.folder(), each.version);
          } catch (LockstepException e) {
            refuse(each.table, e);
          }
        }
      }
    }

    private void refuse(TableLayout table, LockstepException cause) {
      refusals.add(
          "The %s mirror of table %s is refused: %s"
              .formatted(format, table.name(), cause.getMessage()));
    }

    /** The version that shows an image. Empty if the mirror has gone on to a later commit. */
    private Optional<Version> reach(Image image) throws IOException {
      String folder = image.table().folder();
      Version known = published.get(folder);
      if (known != null && known.signature().equals(image.signature())) {
        return Optional.of(known);
      }
      published.remove(folder);
      for (int tries = 1; ; tries++) {
        try {
          Optional<Version> reached = publishUnlessShown(image);
          reached.ifPresent(version -> published.put(folder, version));
          return reached;
        } catch (NoSuchFileException e) {
          if (tries == MOST_TRIES_BESIDE_A_CLEANER) {
            throw new LockstepException(
                "%s is missing. Run 'lockstep mirror --remove' to start the mirrors over."
                    .formatted(e.getMessage()),
                e);
          }
        }
      }
    }

    private Optional<Version> publishUnlessShown(Image image) throws IOException {
      while (true) {
        MirrorTable mirror = format.open(storage, image.table().folder(), options);
        if (mirror.shows(image)) {
          return mirror.newest();
        }
        if (mirror.newest().filter(newest -> newest.commit() > commit).isPresent()) {
          return Optional.empty();
        }
        Optional<Version> added = mirror.publish(image);
        if (added.isPresent()) {
          versions++;
          return added;
        }
      }
    }
  }
}
