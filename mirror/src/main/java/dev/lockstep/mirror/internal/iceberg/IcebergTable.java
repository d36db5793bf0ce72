package dev.lockstep.mirror.internal.iceberg;

import static java.util.Objects.requireNonNullElse;
import static java.util.Objects.requireNonNullElseGet;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toSet;

import dev.lockstep.mirror.internal.image.Image;
import dev.lockstep.mirror.internal.image.LiveFile;
import dev.lockstep.mirror.internal.image.MirrorTable;
import dev.lockstep.mirror.internal.image.OwnFiles;
import dev.lockstep.mirror.internal.image.Version;
import dev.lockstep.table.internal.storage.Storage;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.RowDelta;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotRef;
import org.apache.iceberg.SortOrder;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableProperties;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A table's Iceberg mirror. A snapshot changes the files of the one before it. After a change of
 * schema, format or place it lists them all anew instead, and has no parent.
 */
public final class IcebergTable implements MirrorTable {
  private static final Logger LOG = LoggerFactory.getLogger(IcebergTable.class);

  /** Tells the tables of one warehouse from others in a catalog. */
  static final String WAREHOUSE_PROPERTY = "lockstep.warehouse";

  private final Storage storage;
  private final StorageIo io;
  private final String folder;
  private final int wantedFormat;
  private final MetadataFiles files;

  /** Read at first use, so that a damaged mirror can be removed. */
  private @Nullable TableMetadata loaded;

  /** A table that has a later format than the wanted one keeps it. */
  public IcebergTable(Storage storage, String folder, int wantedFormat) throws IOException {
    this.storage = storage;
    this.io = new StorageIo(storage);
    this.folder = folder;
    this.wantedFormat = wantedFormat;
    this.files = new MetadataFiles(storage, folder);
  }

  /** Where a catalog writes the metadata files of its copy of a table. */
  static String catalogFolder(String tableFolder) {
    return tableFolder + "/metadata/catalog";
  }

  Optional<TableMetadata> metadata() throws IOException {
    if (loaded == null) {
      loaded = files.read().orElse(null);
    }
    return Optional.ofNullable(loaded);
  }

  @Override
  public Optional<Version> newest() throws IOException {
    return asOf(Long.MAX_VALUE);
  }

  @Override
  public Optional<Version> asOf(long commit) throws IOException {
    return versions().stream()
        .filter(version -> version.commit() <= commit)
        .reduce((older, newer) -> newer);
  }

  @Override
  public boolean shows(Image image) throws IOException {
    boolean shown =
        intact()
            .filter(summary -> summary.version().signature().equals(image.signature()))
            .isPresent();
    if (shown) {
      files.repairHint();
    }
    return shown;
  }

  @Override
  public Optional<Version> publish(Image image) throws IOException {
    int format = Math.max(wantedFormat, metadata().map(TableMetadata::formatVersion).orElse(0));
    IcebergSchema schema = new IcebergSchema(image, format);
    boolean goesOn = intact().map(Summary::schemaDigest).equals(Optional.of(image.schemaDigest()));
    Draft draft =
        new Draft(
            io,
            files.folder,
            image.commit(),
            goesOn ? metadata().orElseThrow() : startOver(image, schema, format));
    TableMetadata next = StorageIo.checked(() -> snapshot(image, schema, draft));
    return files.createNext(next)
        ? Summary.of(next.currentSnapshot()).map(Summary::version)
        : Optional.empty();
  }

  @Override
  public Set<String> dataFiles(long fromId, long beforeCommit) throws IOException {
    List<Version> versions = versions();
    List<Version> chosen =
        versions.stream()
            .skip(Math.max(0, versions.stream().map(Version::id).toList().indexOf(fromId)))
            .filter(version -> version.commit() < beforeCommit)
            .toList();
    if (chosen.isEmpty() || hasMoved()) {
      return Set.of();
    }
    TableMetadata table = metadata().orElseThrow();
    return StorageIo.checked(
        () ->
            new Manifests(io, table)
                    .dataFiles(
                        chosen.stream().map(version -> table.snapshot(version.id())).toList())
                    .stream()
                    .map(file -> io.pathOf(file.location()))
                    .collect(toSet()));
  }

  @Override
  public boolean trim(Version oldest) throws IOException {
    if (hasMoved()) {
      return true;
    }
    TableMetadata table = metadata().orElseThrow();
    Snapshot first = table.snapshot(oldest.id());
    List<Snapshot> expired =
        table.snapshots().stream()
            .filter(snapshot -> snapshot.sequenceNumber() < first.sequenceNumber())
            .toList();
    if (!expired.isEmpty()
        && !files.createNext(TableMetadata.buildFrom(table).removeSnapshots(expired).build())) {
      return false;
    }
    OwnFiles.deleteBefore(
        storage,
        files.folder,
        oldest.commit(),
        StorageIo.checked(() -> new Manifests(io, table).ownFiles(first)));
    files.deleteOld();
    return true;
  }

  @Override
  public void remove() throws IOException {
    files.deleteAll();
    OwnFiles.deleteBefore(storage, files.folder, Long.MAX_VALUE, Set.of());
    for (String name : storage.list(catalogFolder(folder))) {
      if (name.endsWith(".metadata.json")) {
        storage.delete(catalogFolder(folder) + "/" + name);
      }
    }
  }

  private List<Version> versions() throws IOException {
    return metadata().map(Summary::allOf).orElse(List.of()).stream().map(Summary::version).toList();
  }

  /** Iceberg's paths are absolute, so none of them holds once the warehouse has moved. */
  private boolean hasMoved() throws IOException {
    return metadata().filter(table -> !table.location().equals(io.uriOf(folder))).isPresent();
  }

  /** The current snapshot, if it is our newest and the table around it is as we would write it. */
  private Optional<Summary> intact() throws IOException {
    TableMetadata table = metadata().orElse(null);
    if (table == null
        || hasMoved()
        || table.formatVersion() < wantedFormat
        || !table.properties().entrySet().containsAll(properties().entrySet())) {
      return Optional.empty();
    }
    Optional<Version> newest = newest();
    return Summary.of(table.currentSnapshot())
        .filter(
            summary ->
                newest.equals(Optional.of(summary.version()))
                    && Objects.equals(table.currentSnapshot().schemaId(), table.currentSchemaId()));
  }

  /** The table with a schema, and with no current snapshot. */
  private TableMetadata startOver(Image image, IcebergSchema schema, int format)
      throws IOException {
    TableMetadata old = metadata().orElse(null);
    TableMetadata.Builder table =
        old == null
            ? TableMetadata.buildFromEmpty(format)
            : TableMetadata.buildFrom(old)
                .upgradeFormatVersion(format)
                .removeRef(SnapshotRef.MAIN_BRANCH);
    if (old != null && hasMoved()) {
      table.removeSnapshots(old.snapshots());
    } else if (old != null && Summary.of(old.currentSnapshot()).isEmpty()) {
      LOG.warn(
          "Another engine has written to the Iceberg mirror of {}, which is read-only. That is"
              + " undone.",
          image.table().name());
    }
    image
        .comment()
        .ifPresentOrElse(
            comment -> table.setProperties(Map.of("comment", comment)),
            () -> table.removeProperties(Set.of("comment")));
    return table
        .setLocation(io.uriOf(folder))
        .setCurrentSchema(
            schema.schema,
            Math.max(schema.schema.highestFieldId(), old == null ? 0 : old.lastColumnId()))
        .setDefaultPartitionSpec(schema.spec)
        .setDefaultSortOrder(SortOrder.unsorted())
        .setProperties(properties())
        .build();
  }

  /**
   * Iceberg has no switch for read-only. With these, snapshot expiry and orphan removal refuse, no
   * engine finds a place for data files, and the Hadoop catalog refuses every commit.
   */
  private Map<String, String> properties() {
    return Map.of(
        WAREHOUSE_PROPERTY,
        io.uriOf(""),
        TableProperties.GC_ENABLED,
        "false",
        TableProperties.WRITE_DATA_LOCATION,
        "read-only-lockstep-mirror://refused",
        TableProperties.WRITE_METADATA_LOCATION,
        io.uriOf(catalogFolder(folder)),
        TableProperties.METADATA_DELETE_AFTER_COMMIT_ENABLED,
        "true",
        TableProperties.MANIFEST_MIN_MERGE_COUNT,
        "8");
  }

  private TableMetadata snapshot(Image image, IcebergSchema schema, Draft draft)
      throws IOException {
    Map<String, DataFile> listed = new HashMap<>();
    Map<String, List<DeleteFile>> deleted = new HashMap<>();
    Snapshot parent = draft.current().currentSnapshot();
    if (parent != null) {
      Manifests manifests = new Manifests(io, draft.current());
      manifests
          .dataFiles(List.of(parent))
          .forEach(file -> listed.put(io.pathOf(file.location()), file));
      deleted.putAll(
          manifests.deleteFiles(parent).stream()
              .collect(groupingBy(file -> io.pathOf(file.referencedDataFile()))));
    }
    List<LiveFile> live = image.files().get();
    Map<String, DataFile> added =
        image.describe(
            live.stream().filter(file -> !listed.containsKey(file.path())).toList(),
            schema::misreads,
            new DataEntries(image, schema)::of);
    RowDelta change = draft.change();
    added.values().forEach(change::addRows);
    Deletes deletes = new Deletes(storage, draft, change);
    for (LiveFile file : live) {
      deletes.update(
          file,
          requireNonNullElseGet(listed.remove(file.path()), () -> added.get(file.path())),
          requireNonNullElse(deleted.remove(file.path()), List.of()));
    }
    listed.values().forEach(change::removeRows);
    deleted.values().stream().flatMap(List::stream).forEach(change::removeDeletes);
    Summary.write(change, image);
    change.commit();
    return draft.current();
  }
}
