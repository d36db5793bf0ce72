package dev.lockstep.mirror.internal.iceberg;

import dev.lockstep.mirror.internal.image.Image;
import dev.lockstep.mirror.internal.image.MirrorTable;
import dev.lockstep.mirror.internal.image.OwnFiles;
import dev.lockstep.mirror.internal.image.Version;
import dev.lockstep.table.LockstepException;
import dev.lockstep.table.internal.storage.Storage;
import java.io.IOException;
import java.nio.file.NoSuchFileException;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import org.apache.iceberg.ManifestFile;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotRef;
import org.apache.iceberg.SortOrder;
import org.apache.iceberg.TableMetadata;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The Iceberg mirror in a folder. A snapshot changes the files of the one before it. After a change
 * of schema, format or path it lists them all anew instead, and has no parent. Where the history
 * cannot go on, the next metadata file is that of a new table.
 */
public final class IcebergTable implements MirrorTable {
  private static final Logger LOG = LoggerFactory.getLogger(IcebergTable.class);

  private final Storage storage;
  private final String folder;
  private final int wantedFormat;
  private final MetadataFiles files;

  /** Read at first use, so that a damaged mirror can be removed. */
  private @Nullable TableMetadata loaded;

  /** Whether another engine was found to have deleted files of the current snapshot. */
  private boolean swept;

  private List<String> vitalFiles = List.of();

  /** A table that has a later format than the wanted one keeps it. */
  public IcebergTable(Storage storage, String folder, int wantedFormat) throws IOException {
    this.storage = storage;
    this.folder = folder;
    this.wantedFormat = wantedFormat;
    this.files = new MetadataFiles(storage, folder);
  }

  /** Where a catalog writes the metadata files of its copy of a table. */
  static String catalogFolder(String tableFolder) {
    return tableFolder + "/metadata/catalog";
  }

  /** Empty if the folder has no table, or somebody else's. */
  Optional<TableMetadata> metadata() throws IOException {
    if (loaded == null) {
      loaded = files.read().orElse(null);
    }
    return Optional.ofNullable(loaded).filter(MirrorProperties::isMirror);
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
  public boolean serves(int tableId) throws IOException {
    return metadata().filter(table -> MirrorProperties.isMirrorOf(table, tableId)).isPresent();
  }

  @Override
  public void inspect() throws IOException {
    Snapshot current = metadata().map(TableMetadata::currentSnapshot).orElse(null);
    if (current != null && Summary.of(current).isPresent()) {
      try {
        Set<String> missing = new HashSet<>(manifests(current).ownFiles());
        storage.list(files.folder).forEach(name -> missing.remove(files.folder + "/" + name));
        swept = !missing.isEmpty();
      } catch (NoSuchFileException e) {
        swept = true;
      }
    }
  }

  @Override
  public boolean shows(Image image) throws IOException {
    if (intact(image)
        .filter(summary -> summary.version().signature().equals(image.signature()))
        .isEmpty()) {
      return false;
    }
    files.repairHint();
    noteVitalFiles(metadata().orElseThrow().currentSnapshot());
    return true;
  }

  @Override
  public Optional<Version> publish(Image image) throws IOException {
    if (isForeign()) {
      throw new LockstepException(
          "%s/%s holds an Iceberg table that Lockstep did not write. Move that one away."
              .formatted(storage.location(), folder));
    }
    TableMetadata next;
    try {
      next = next(image);
    } catch (NoSuchFileException e) {
      inspect();
      if (!swept) {
        throw e;
      }
      next = next(image);
    }
    if (!files.createNext(next)) {
      return Optional.empty();
    }
    noteVitalFiles(next.currentSnapshot());
    return Summary.of(next.currentSnapshot()).map(Summary::version);
  }

  /**
   * Names a version after the commit of a round that it belongs to. Returns false if the version is
   * gone, or a race was lost.
   */
  public boolean tag(Version version, long commit) throws IOException {
    TableMetadata table =
        metadata().filter(found -> found.snapshot(version.id()) != null).orElse(null);
    if (table == null) {
      return false;
    }
    SnapshotRef known = table.ref(ShortHistory.tagOf(commit));
    return (known != null && known.snapshotId() == version.id())
        || files.createNext(ShortHistory.tagged(table, version.id(), commit));
  }

  @Override
  public List<String> vitalFiles() {
    return vitalFiles;
  }

  /** A catalog's own files stay until its copy is dropped, which it must be able to load. */
  @Override
  public boolean withdraw(long commit) throws IOException {
    long newest = newest().map(Version::commit).orElse(commit - 1);
    if (newest <= commit && !isForeign()) {
      files.deleteOwn();
      OwnFiles.deleteBefore(storage, files.folder, newest + 1, Set.of());
    }
    return true;
  }

  @Override
  public Set<String> dataFiles(long fromId, long beforeCommit) throws IOException {
    List<Version> versions = versions();
    Set<String> paths = new HashSet<>();
    Set<ManifestFile> read = new HashSet<>();
    int first = Math.max(0, versions.stream().map(Version::id).toList().indexOf(fromId));
    for (Version version : versions.subList(first, versions.size())) {
      try {
        if (version.commit() < beforeCommit) {
          paths.addAll(manifests(metadata().orElseThrow().snapshot(version.id())).dataPaths(read));
        }
      } catch (NoSuchFileException e) {
        LOG.debug("A snapshot that was trimmed or swept needs no data file.", e);
      }
    }
    return paths;
  }

  @Override
  public boolean trim(Version oldest) throws IOException {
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
    try {
      OwnFiles.deleteBefore(storage, files.folder, oldest.commit(), manifests(first).ownFiles());
    } catch (NoSuchFileException e) {
      LOG.debug("The oldest snapshot was trimmed or swept, so a later one must say what goes.", e);
    }
    files.deleteOld();
    return true;
  }

  @Override
  public void remove() throws IOException {
    if (!files.deleteOwn()) {
      return;
    }
    OwnFiles.deleteBefore(storage, files.folder, Long.MAX_VALUE, Set.of());
    for (String name : storage.list(catalogFolder(folder))) {
      if (name.endsWith(".metadata.json")) {
        storage.delete(catalogFolder(folder) + "/" + name);
      }
    }
  }

  private boolean isForeign() throws IOException {
    return metadata().isEmpty() && loaded != null;
  }

  private List<Version> versions() throws IOException {
    return metadata().map(Summary::allOf).orElse(List.of()).stream().map(Summary::version).toList();
  }

  /** A snapshot's files are read from this storage, wherever their URIs lead. */
  private Manifests manifests(Snapshot snapshot) throws IOException {
    return new Manifests(
        new StorageIo(storage, Root.of(snapshot, folder)), metadata().orElseThrow(), snapshot);
  }

  /** The spelling for the next snapshot: this process's, unless that is a link to the last one. */
  private Root root() throws IOException {
    Root own = Root.of(storage);
    return metadata().map(MirrorProperties::rootOf).filter(own::isLinkedTo).orElse(own);
  }

  private void noteVitalFiles(Snapshot current) {
    String list = current.manifestListLocation();
    vitalFiles = files.vitalWith(list.substring(list.lastIndexOf('/') + 1));
  }

  /** The current snapshot, if it is our newest and the table around it is as we would write it. */
  private Optional<Summary> intact(Image image) throws IOException {
    TableMetadata table = metadata().orElse(null);
    Map<String, String> properties = MirrorProperties.of(root(), folder, image.table().id());
    if (table == null
        || swept
        || table.formatVersion() < wantedFormat
        || !table.properties().entrySet().containsAll(properties.entrySet())) {
      return Optional.empty();
    }
    Optional<Version> newest = newest();
    return Summary.of(table.currentSnapshot())
        .filter(
            summary ->
                newest.equals(Optional.of(summary.version()))
                    && Objects.equals(table.currentSnapshot().schemaId(), table.currentSchemaId()));
  }

  private TableMetadata next(Image image) throws IOException {
    int format = Math.max(wantedFormat, metadata().map(TableMetadata::formatVersion).orElse(0));
    IcebergSchema schema = new IcebergSchema(image, format);
    boolean goesOn =
        intact(image).map(Summary::schemaDigest).equals(Optional.of(image.schemaDigest()));
    Draft draft =
        new Draft(
            new StorageIo(storage, root()),
            files.folder,
            image.commit(),
            goesOn ? metadata().orElseThrow() : startOver(image, schema, format));
    return ShortHistory.thinned(StorageIo.checked(() -> NextSnapshot.add(draft, image, schema)));
  }

  /** The table with a schema, and with no current snapshot. */
  private TableMetadata startOver(Image image, IcebergSchema schema, int format)
      throws IOException {
    Root root = root();
    TableMetadata old =
        metadata()
            .filter(table -> !swept && MirrorProperties.isMirrorOf(table, image.table().id()))
            // A copy's old snapshots lead to the original's files, which a purge would follow.
            .filter(table -> !MirrorProperties.rootOf(table).isApartFrom(root))
            .filter(table -> table.specs().stream().allMatch(schema::admits))
            .orElse(null);
    TableMetadata.Builder table =
        old == null
            ? TableMetadata.buildFromEmpty(format)
            : TableMetadata.buildFrom(old)
                .upgradeFormatVersion(format)
                .removeRef(SnapshotRef.MAIN_BRANCH);
    if (old != null && Summary.of(old.currentSnapshot()).isEmpty()) {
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
        .setLocation(root.uriOf(folder))
        .setCurrentSchema(
            schema.schema,
            Math.max(schema.schema.highestFieldId(), old == null ? 0 : old.lastColumnId()))
        .setDefaultPartitionSpec(schema.spec)
        .setDefaultSortOrder(SortOrder.unsorted())
        .setProperties(MirrorProperties.of(root, folder, image.table().id()))
        .build();
  }
}
