package dev.lockstep.mirror.internal.iceberg;

import com.google.common.collect.Maps;
import com.google.common.collect.Sets;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotRef;
import org.apache.iceberg.TableMetadata;

/** How the table in a catalog stands to its mirror, and how it catches up. */
final class CatalogCopy {
  private CatalogCopy() {}

  /** Whether the copy is a past state of the mirror. */
  static boolean isPastOf(TableMetadata copy, TableMetadata mirror) {
    List<Summary> ours = Summary.allOf(copy);
    return copy.uuid().equals(mirror.uuid())
        && copy.location().equals(mirror.location())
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

  /** For a copy that is a past state. A catalog may have added properties of its own. */
  static boolean isCurrent(TableMetadata copy, TableMetadata mirror) {
    return copy.currentSnapshot().snapshotId() == mirror.currentSnapshot().snapshotId()
        && copy.refs().equals(mirror.refs())
        && copy.properties().entrySet().containsAll(mirror.properties().entrySet());
  }

  /** Schemas and specs are added in the mirror's order, and so get the mirror's ids. */
  static TableMetadata replay(TableMetadata mirror, TableMetadata copy) {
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
    Sets.difference(copy.refs().keySet(), mirror.refs().keySet()).forEach(next::removeRef);
    Maps.filterValues(mirror.refs(), SnapshotRef::isTag).forEach(next::setRef);
    return next.setBranchSnapshot(mirror.currentSnapshot().snapshotId(), SnapshotRef.MAIN_BRANCH)
        .removeSnapshots(
            copy.snapshots().stream()
                .filter(snapshot -> mirror.snapshot(snapshot.snapshotId()) == null)
                .toList())
        .build();
  }
}
