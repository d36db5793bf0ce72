package dev.lockstep.mirror.internal.iceberg;

import java.util.Map;
import java.util.Set;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableProperties;

/** The table properties that mark an Iceberg table as a mirror, and keep other engines off it. */
final class MirrorProperties {
  private static final String WAREHOUSE = "lockstep.warehouse";
  private static final String TABLE_ID = "lockstep.table-id";

  /** Engines quote it in their errors. */
  private static final String READ_ONLY = "this-lockstep-mirror-is-read-only";

  /**
   * Iceberg refuses any change of properties while one asks for the metrics of an unknown column.
   * So nobody turns garbage collection on, which would let a purge delete data files.
   */
  private static final String LOCK = TableProperties.METRICS_MODE_COLUMN_CONF_PREFIX + READ_ONLY;

  private MirrorProperties() {}

  /**
   * Iceberg has no switch for read-only. With these, a purge spares data files, snapshot expiry
   * refuses, no engine finds a place for data files, and the Hadoop catalog refuses every commit.
   */
  static Map<String, String> of(Root root, String folder, int tableId) {
    return Map.of(
        WAREHOUSE,
        root.uri(),
        TABLE_ID,
        Integer.toString(tableId),
        TableProperties.GC_ENABLED,
        "false",
        LOCK,
        "none",
        TableProperties.WRITE_DATA_LOCATION,
        "read-only-lockstep-mirror://refused",
        TableProperties.WRITE_METADATA_LOCATION,
        root.uriOf(IcebergTable.catalogFolder(folder)),
        TableProperties.METADATA_DELETE_AFTER_COMMIT_ENABLED,
        "true",
        TableProperties.MANIFEST_MIN_MERGE_COUNT,
        "8");
  }

  /**
   * A mirror as a catalog gets it. Every commit of Iceberg's Java library fails on a retry time
   * that is no number, also one that replaces the table or moves its location. A REST catalog
   * chooses paths itself: Polaris refuses one outside the table's location, and Lakekeeper any.
   * There, Python's writers fail on a location provider that does not exist.
   */
  static TableMetadata forCatalog(TableMetadata mirror, boolean rest) {
    TableMetadata.Builder copy =
        TableMetadata.buildFrom(mirror)
            .setProperties(Map.of(TableProperties.COMMIT_MIN_RETRY_WAIT_MS, READ_ONLY));
    if (rest) {
      copy.removeProperties(
              Set.of(TableProperties.WRITE_DATA_LOCATION, TableProperties.WRITE_METADATA_LOCATION))
          .setProperties(Map.of("write.py-location-provider.impl", READ_ONLY + ".Refused"));
    }
    return copy.build();
  }

  static boolean isMirror(TableMetadata table) {
    return table.properties().containsKey(WAREHOUSE);
  }

  static boolean isMirrorOf(TableMetadata table, int tableId) {
    return Integer.toString(tableId).equals(table.properties().get(TABLE_ID));
  }

  static Root rootOf(TableMetadata mirror) {
    return new Root(mirror.property(WAREHOUSE, ""));
  }
}
