package dev.lockstep.table.internal.schema;

import dev.lockstep.table.TableName;

/**
 * All that it takes to write a table's files, with no further look at the timeline.
 *
 * @param folder the table's folder, relative to the warehouse
 */
public record TableLayout(int id, TableName name, String folder, Schema schema) {
  /** The same layout at another bucket count. A keyless table always has one bucket. */
  public TableLayout withBuckets(int count) {
    return schema.isKeyed() ? new TableLayout(id, name, folder, schema.withBuckets(count)) : this;
  }
}
