package dev.lockstep.mirror.internal.iceberg;

import static java.util.Objects.requireNonNull;

import dev.lockstep.mirror.internal.image.Image;
import dev.lockstep.mirror.internal.image.Version;
import dev.lockstep.table.TableName;
import java.io.IOException;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.UnaryOperator;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotUpdate;
import org.apache.iceberg.TableMetadata;
import org.jspecify.annotations.Nullable;

/** What Lockstep notes in a snapshot's summary. */
record Summary(Version version, TableName name, String schemaDigest) {
  private static final String COMMIT = "lockstep.commit";
  private static final String TABLE = "lockstep.table";
  private static final String SIGNATURE = "lockstep.signature";
  private static final String SCHEMA = "lockstep.schema";

  static void write(SnapshotUpdate<?> snapshot, Image image) throws IOException {
    snapshot.set(COMMIT, Long.toString(image.commit()));
    snapshot.set(TABLE, image.table().name().toString());
    snapshot.set(SIGNATURE, image.signature());
    snapshot.set(SCHEMA, image.schemaDigest());
  }

  /** Empty for a snapshot that another engine wrote. */
  static Optional<Summary> of(@Nullable Snapshot snapshot) {
    if (snapshot == null || !snapshot.summary().containsKey(COMMIT)) {
      return Optional.empty();
    }
    UnaryOperator<String> noted = key -> requireNonNull(snapshot.summary().get(key));
    return Optional.of(
        new Summary(
            new Version(
                snapshot.snapshotId(), Long.parseLong(noted.apply(COMMIT)), noted.apply(SIGNATURE)),
            TableName.parse(noted.apply(TABLE)),
            noted.apply(SCHEMA)));
  }

  /** Those of a table's snapshots that Lockstep wrote, oldest first. */
  static List<Summary> allOf(TableMetadata table) {
    return table.snapshots().stream()
        .sorted(Comparator.comparingLong(Snapshot::sequenceNumber))
        .flatMap(snapshot -> of(snapshot).stream())
        .toList();
  }
}
