package dev.lockstep.mirror.internal.iceberg;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import dev.lockstep.mirror.internal.image.Image;
import dev.lockstep.mirror.internal.image.TableImages;
import dev.lockstep.table.LockstepException;
import dev.lockstep.table.TableName;
import dev.lockstep.table.internal.storage.RandomIds;
import dev.lockstep.table.internal.storage.Storage;
import java.io.Closeable;
import java.io.IOException;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.flink.util.function.ThrowingConsumer;
import org.apache.iceberg.CatalogUtil;
import org.apache.iceberg.HasTableOperations;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotRef;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableMetadataParser;
import org.apache.iceberg.TableOperations;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.catalog.Namespace;
import org.apache.iceberg.catalog.SupportsNamespaces;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.exceptions.AlreadyExistsException;
import org.apache.iceberg.exceptions.CommitFailedException;
import org.apache.iceberg.exceptions.NoSuchNamespaceException;
import org.apache.iceberg.exceptions.NoSuchTableException;
import org.apache.iceberg.exceptions.NotFoundException;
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

  /** Any other property's value may be a secret, which drivers like to put in their errors. */
  private static final Set<String> PUBLIC_PROPERTIES =
      Set.of("type", "catalog-impl", "name", "warehouse");

  private final Storage storage;
  private final Map<String, String> given;
  private final Map<String, String> loan;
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

  /**
   * Makes the catalog show a table's mirror as it is now, under its name of today alone.
   *
   * @throws LockstepException if a table that is not ours has that name
   */
  public void follow(String folder) throws IOException {
    withMirror(
        folder,
        mirror -> {
          List<Summary> summaries = Summary.allOf(mirror);
          Summary newest = summaries.get(summaries.size() - 1);
          boolean dropped = newest.version().signature().equals(TableImages.DROPPED_SIGNATURE);
          if (!dropped) {
            copy(mirror, identifier(newest.name()), folder);
          }
          dropCopies(mirror, name -> dropped || !name.equals(newest.name()));
        });
  }

  /** Takes a table's copy out of the catalog. */
  public void drop(String folder) throws IOException {
    withMirror(folder, mirror -> dropCopies(mirror, name -> true));
  }

  @Override
  public void close() throws IOException {
    StorageIo.takeBack(loan);
    if (connected instanceof Closeable closeable) {
      closeable.close();
    }
  }

  private void withMirror(String folder, ThrowingConsumer<TableMetadata, IOException> work)
      throws IOException {
    for (int tries = 1; ; tries++) {
      Optional<TableMetadata> mirror = new IcebergTable(storage, folder, 0).metadata();
      try {
        if (mirror.isPresent()) {
          work.accept(mirror.get());
        }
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
    TableOperations table = find(name).orElse(null);
    if (table != null) {
      TableMetadata copy = table.current();
      if (!Objects.equals(
          copy.properties().get(IcebergTable.WAREHOUSE_PROPERTY),
          mirror.properties().get(IcebergTable.WAREHOUSE_PROPERTY))) {
        throw new LockstepException(
            "the Iceberg catalog has another table of that name. Drop or rename that one.");
      }
      if (commitOf(copy) > commitOf(mirror)) {
        return;
      }
      if (canGoOn(copy, mirror)) {
        if (copy.currentSnapshot().snapshotId() != mirror.currentSnapshot().snapshotId()) {
          table.commit(copy, replay(mirror, copy));
        }
        return;
      }
      LOG.warn(
          "The Iceberg catalog's table {} is not the mirror's copy, which is read-only. It is"
              + " registered anew.",
          name);
      catalog().dropTable(name, false);
    }
    if (catalog() instanceof SupportsNamespaces namespaces
        && !namespaces.namespaceExists(name.namespace())) {
      namespaces.createNamespace(name.namespace());
    }
    // The catalog deletes its old metadata files, so it gets one of its own.
    String path =
        IcebergTable.catalogFolder(folder) + "/00000-" + RandomIds.next() + ".metadata.json";
    storage.replace(path, TableMetadataParser.toJson(mirror).getBytes(UTF_8));
    catalog().registerTable(name, Image.uriOf(storage, path));
  }

  /** Whether the copy is a past state of the mirror. */
  private static boolean canGoOn(TableMetadata copy, TableMetadata mirror) {
    List<Summary> ours = Summary.allOf(copy);
    return copy.uuid().equals(mirror.uuid())
        && ours.size() == copy.snapshots().size()
        && Summary.of(copy.currentSnapshot()).equals(ours.stream().reduce((older, newer) -> newer))
        && Objects.equals(copy.currentSnapshot().schemaId(), copy.currentSchemaId())
        && copy.lastSequenceNumber() <= mirror.lastSequenceNumber()
        && copy.schemas().stream()
            .allMatch(
                schema ->
                    Optional.ofNullable(mirror.schemasById().get(schema.schemaId()))
                        .filter(schema::sameSchema)
                        .isPresent());
  }

  /** Schemas and specs are added in the mirror's order, and so get the mirror's ids. */
  private static TableMetadata replay(TableMetadata mirror, TableMetadata copy) {
    TableMetadata.Builder next =
        TableMetadata.buildFrom(copy).upgradeFormatVersion(mirror.formatVersion());
    mirror.schemas().stream().skip(copy.schemas().size()).forEach(next::addSchema);
    next.setCurrentSchema(mirror.currentSchemaId());
    mirror.specs().stream().skip(copy.specs().size()).forEach(next::addPartitionSpec);
    next.setDefaultPartitionSpec(mirror.defaultSpecId());
    if (!copy.properties().equals(mirror.properties())) {
      next.setProperties(mirror.properties());
    }
    mirror.snapshots().stream()
        .filter(snapshot -> snapshot.sequenceNumber() > copy.lastSequenceNumber())
        .sorted(Comparator.comparingLong(Snapshot::sequenceNumber))
        .forEach(next::addSnapshot);
    return next.setBranchSnapshot(mirror.currentSnapshot().snapshotId(), SnapshotRef.MAIN_BRANCH)
        .removeSnapshots(
            copy.snapshots().stream()
                .filter(snapshot -> mirror.snapshot(snapshot.snapshotId()) == null)
                .toList())
        .build();
  }

  private void dropCopies(TableMetadata mirror, Predicate<TableName> names) {
    for (TableName name :
        Summary.allOf(mirror).stream().map(Summary::name).distinct().filter(names).toList()) {
      if (find(identifier(name))
          .map(TableOperations::current)
          .filter(copy -> copy.uuid().equals(mirror.uuid()) && commitOf(copy) <= commitOf(mirror))
          .isPresent()) {
        catalog().dropTable(identifier(name), false);
      }
    }
  }

  private Optional<TableOperations> find(TableIdentifier name) {
    try {
      return Optional.of(((HasTableOperations) catalog().loadTable(name)).operations());
    } catch (NoSuchTableException | NoSuchNamespaceException e) {
      return Optional.empty();
    } catch (NotFoundException e) {
      throw new LockstepException(
          "the Iceberg catalog has a table of that name whose metadata is not in this warehouse."
              + " Drop or rename that one.",
          e);
    }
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

  private Catalog catalog() {
    if (connected == null) {
      Map<String, String> properties = new HashMap<>(loan);
      // A REST catalog takes this for the name of one of its own warehouses.
      if (!"rest".equalsIgnoreCase(given.get("type"))) {
        properties.put("warehouse", Image.uriOf(storage, ""));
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
