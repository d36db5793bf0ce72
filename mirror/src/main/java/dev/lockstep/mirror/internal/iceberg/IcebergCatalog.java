package dev.lockstep.mirror.internal.iceberg;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import dev.lockstep.committer.internal.publish.TableFolders;
import dev.lockstep.committer.internal.state.TableEntry;
import dev.lockstep.committer.internal.state.WarehouseState;
import dev.lockstep.mirror.internal.image.Version;
import dev.lockstep.table.LockstepException;
import dev.lockstep.table.TableName;
import dev.lockstep.table.internal.storage.RandomIds;
import dev.lockstep.table.internal.storage.Storage;
import java.io.Closeable;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.flink.util.function.ThrowingRunnable;
import org.apache.iceberg.CatalogUtil;
import org.apache.iceberg.HasTableOperations;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableMetadataParser;
import org.apache.iceberg.TableOperations;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.catalog.Namespace;
import org.apache.iceberg.catalog.SupportsNamespaces;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.exceptions.AlreadyExistsException;
import org.apache.iceberg.exceptions.CommitFailedException;
import org.apache.iceberg.exceptions.ForbiddenException;
import org.apache.iceberg.exceptions.NoSuchNamespaceException;
import org.apache.iceberg.exceptions.NoSuchTableException;
import org.apache.iceberg.exceptions.NotFoundException;
import org.apache.iceberg.exceptions.ValidationException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps copies of the mirrors current in a user's Iceberg catalog. A copy is registered once, and
 * then gets the mirror's snapshots by ordinary commits, so that it is never missing in between.
 */
public final class IcebergCatalog implements Closeable {
  private static final Logger LOG = LoggerFactory.getLogger(IcebergCatalog.class);
  private static final int MOST_TRIES = 10;

  private static final Pattern COPY_FILE =
      Pattern.compile("([^/]+/){2,3}metadata/(catalog/|\\d{5,}-)[^/]+\\.metadata\\.json");
  private static final Pattern MIRROR_FILE =
      Pattern.compile("([^/]+/){2,3}metadata/((catalog/|\\d{5,}-)[^/]+|v\\d+)\\.metadata\\.json");
  private static final Pattern NAMED_FILE = Pattern.compile("([a-z0-9]+:)?/.*?\\.metadata\\.json");

  /** Any other property's value may be a secret, which drivers like to put in their errors. */
  private static final Set<String> PUBLIC_PROPERTIES =
      Set.of("type", "catalog-impl", "name", "warehouse");

  private final Storage storage;
  private final Map<String, String> given;
  private final Map<String, String> loan;

  private record Followed(Version version, long tagged) {}

  private final Map<TableName, Followed> followed = new HashMap<>();
  private @Nullable Set<TableName> kept;
  private @Nullable Catalog connected;

  public IcebergCatalog(Storage storage, Map<String, String> properties) {
    this.storage = storage;
    this.given = properties;
    this.loan = StorageIo.lend(storage);
  }

  /** Refuses properties that name no kind of catalog. */
  public static void requireKnown(Map<String, String> properties) {
    if (properties.containsKey("type") == properties.containsKey("catalog-impl")) {
      throw new LockstepException(
          "Set one of 'mirror.iceberg.catalog.type', such as rest or jdbc, and"
              + " 'mirror.iceberg.catalog.catalog-impl'.");
    }
  }

  /** Makes the next calls look at the catalog, which somebody else may have changed. */
  public void forget() {
    followed.clear();
    kept = null;
  }

  /**
   * Makes the catalog show the mirror in a folder, at a version or a later one, and with the tags
   * up to a commit.
   *
   * @throws LockstepException if a table that is not ours has the name
   */
  public void follow(TableName name, String folder, Version version, long tagged)
      throws IOException {
    Followed wanted = new Followed(version, tagged);
    if (!wanted.equals(followed.get(name))) {
      retrying(
          () -> {
            Optional<TableMetadata> mirror = new IcebergTable(storage, folder, 0).metadata();
            if (mirror.isPresent()) {
              copy(MirrorProperties.forCatalog(mirror.get(), isRest()), identifier(name), folder);
            }
          });
      followed.put(name, wanted);
    }
  }

  /** Takes the copies of all other tables out of the catalog, unless they are of a later commit. */
  public void keepOnly(Set<TableName> names, WarehouseState state) throws IOException {
    if (names.equals(kept)) {
      return;
    }
    Set<String> databases = new TreeSet<>(storage.folders(TableFolders.ICEBERG));
    databases.add(TableFolders.TIMELINE);
    for (TableEntry table : state.tables()) {
      databases.add(table.name().database());
      databases.add(table.folder().substring(0, table.folder().indexOf('/')));
    }
    Stream.ofNullable(kept).flatMap(Set::stream).forEach(name -> databases.add(name.database()));
    retrying(
        () -> {
          for (String database : databases) {
            for (TableIdentifier name : tablesIn(database)) {
              if (!names.contains(new TableName(database, name.name()))) {
                dropIfOurs(name, state.head().number());
              }
            }
          }
        });
    followed.keySet().retainAll(names);
    kept = Set.copyOf(names);
  }

  /** Tells a failure of the whole catalog, which it throws, from that of one table. */
  public void requireReachable() throws IOException {
    retrying(() -> catalog().tableExists(TableIdentifier.of(TableFolders.TIMELINE, "probe")));
  }

  @Override
  public void close() throws IOException {
    StorageIo.takeBack(loan);
    if (connected instanceof Closeable closeable) {
      closeable.close();
    }
  }

  private void retrying(ThrowingRunnable<IOException> work) throws IOException {
    for (int tries = 1; ; tries++) {
      try {
        work.run();
        return;
      } catch (CommitFailedException | AlreadyExistsException | NoSuchTableException e) {
        // Another mirroring process got there first.
        if (tries == MOST_TRIES) {
          throw withoutSecrets(e);
        }
      } catch (LockstepException e) {
        throw e;
      } catch (RuntimeException | LinkageError e) {
        throw withoutSecrets(e);
      }
    }
  }

  private void copy(TableMetadata mirror, TableIdentifier name, String folder) throws IOException {
    TableOperations table = findOurs(name).orElse(null);
    if (table != null) {
      TableMetadata copy = table.current();
      if (commitOf(copy) > commitOf(mirror)) {
        return;
      }
      if (CatalogCopy.isPastOf(copy, mirror)) {
        if (!CatalogCopy.isCurrent(copy, mirror)) {
          table.commit(copy, CatalogCopy.replay(mirror, copy));
        }
        return;
      }
      LOG.warn("The Iceberg catalog's table {} has parted from its mirror. It is replaced.", name);
      drop(name, copy);
    }
    if (catalog() instanceof SupportsNamespaces namespaces
        && !namespaces.namespaceExists(name.namespace())) {
      namespaces.createNamespace(name.namespace());
    }
    // The catalog deletes its old metadata files, so it gets one of its own.
    String path =
        IcebergTable.catalogFolder(folder) + "/00000-" + RandomIds.next() + ".metadata.json";
    storage.replace(path, TableMetadataParser.toJson(mirror).getBytes(UTF_8));
    catalog().registerTable(name, MirrorProperties.rootOf(mirror).uriOf(path));
  }

  private List<TableIdentifier> tablesIn(String database) {
    try {
      // Glue has an error of its own for a database that is missing, and refuses many names.
      return catalog() instanceof SupportsNamespaces namespaces
              && !namespaces.namespaceExists(Namespace.of(database))
          ? List.of()
          : catalog().listTables(Namespace.of(database));
    } catch (NoSuchNamespaceException | ValidationException e) {
      return List.of();
    }
  }

  private void dropIfOurs(TableIdentifier name, long commit) throws IOException {
    TableMetadata copy;
    try {
      copy = findOurs(name).map(TableOperations::current).orElse(null);
    } catch (LockstepException | ForbiddenException e) {
      return;
    }
    if (copy != null && commitOf(copy) <= commit && isCopyFile(copy.metadataFileLocation())) {
      drop(name, copy);
    }
  }

  private void drop(TableIdentifier name, TableMetadata copy) throws IOException {
    catalog().dropTable(name, false);
    List<String> uris = new ArrayList<>(List.of(copy.metadataFileLocation()));
    copy.previousFiles().forEach(previous -> uris.add(previous.file()));
    for (String uri : uris) {
      if (isCopyFile(uri)) {
        storage.delete(Root.of(storage).pathOf(uri).orElseThrow());
      }
    }
  }

  /**
   * The copy that has a name. One whose metadata has been deleted is dropped, even if it was
   * registered by hand: to drop such a table, Trino deletes the folder that the metadata was in.
   *
   * @throws LockstepException if the name is that of a table that is not ours
   */
  private Optional<TableOperations> findOurs(TableIdentifier name) throws IOException {
    try {
      TableOperations table = ((HasTableOperations) catalog().loadTable(name)).operations();
      if (MirrorProperties.isMirror(table.current())
          && Root.of(storage).pathOf(table.current().location()).isPresent()) {
        return Optional.of(table);
      }
    } catch (NoSuchTableException | NoSuchNamespaceException e) {
      return Optional.empty();
    } catch (RuntimeException e) {
      if (missesMirrorFile(e)) {
        catalog().dropTable(name, false);
        return Optional.empty();
      }
      if (!(e instanceof NotFoundException)) {
        throw e;
      }
    }
    throw new LockstepException(
        "the Iceberg catalog has another table of that name. Drop or rename that one.");
  }

  private boolean isCopyFile(String uri) {
    return Root.of(storage).pathOf(uri).filter(COPY_FILE.asMatchPredicate()).isPresent();
  }

  /** A catalog names the metadata file of a table that it cannot load only in its message. */
  private boolean missesMirrorFile(RuntimeException failure) throws IOException {
    Matcher uri = NAMED_FILE.matcher(String.valueOf(failure.getMessage()));
    Optional<String> path =
        uri.find()
            ? Root.of(storage).pathOf(uri.group()).filter(MIRROR_FILE.asMatchPredicate())
            : Optional.empty();
    return path.isPresent() && storage.size(path.get()).isEmpty();
  }

  private static long commitOf(TableMetadata table) {
    return Summary.allOf(table).stream()
        .mapToLong(summary -> summary.version().commit())
        .max()
        .orElse(0);
  }

  private static TableIdentifier identifier(TableName name) {
    return TableIdentifier.of(Namespace.of(name.database()), name.table());
  }

  private boolean isRest() {
    return "rest".equalsIgnoreCase(given.get("type"));
  }

  private Catalog catalog() {
    if (connected == null) {
      Map<String, String> properties = new HashMap<>(loan);
      // A REST catalog takes this for the name of one of its own warehouses.
      if (!isRest()) {
        properties.put("warehouse", Root.of(storage).uriOf(TableFolders.ICEBERG));
      }
      properties.putAll(given);
      connected =
          CatalogUtil.buildIcebergCatalog(given.getOrDefault("name", "lockstep"), properties, null);
    }
    return connected;
  }

  private IOException withoutSecrets(Throwable failure) {
    String text =
        ExceptionUtils.getThrowableList(failure).stream()
            .map(cause -> requireNonNullElse(cause.getMessage(), cause.getClass().getSimpleName()))
            .distinct()
            .collect(joining("; "));
    for (Map.Entry<String, String> property :
        given.entrySet().stream()
            .sorted(Comparator.comparingInt(entry -> -entry.getValue().length()))
            .toList()) {
      if (!PUBLIC_PROPERTIES.contains(property.getKey()) && !property.getValue().isEmpty()) {
        text = text.replace(property.getValue(), "<" + property.getKey() + ">");
      }
    }
    return new IOException(
        "The Iceberg catalog could not be updated. Check the options 'mirror.iceberg.catalog.*'. "
            + text);
  }
}
