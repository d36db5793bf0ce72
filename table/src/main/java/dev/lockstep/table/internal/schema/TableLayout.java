package dev.lockstep.table.internal.schema;

import dev.lockstep.table.LockstepException;
import dev.lockstep.table.TableName;
import dev.lockstep.table.internal.config.Spelling;

/**
 * All that it takes to write a table's files, with no further look at the timeline.
 *
 * @param folder the table's folder, relative to the warehouse
 */
public record TableLayout(int id, TableName name, String folder, Schema schema) {
  /** The same layout at another bucket count. A keyless table always has one bucket. */
  public TableLayout withBuckets(int count) {
    return schema.isKeyed() ? withSchema(schema.withBuckets(count)) : this;
  }

  public TableLayout withSchema(Schema other) {
    return new TableLayout(id, name, folder, other);
  }

  /** The field of a column that a user has named. */
  public Field field(String column) {
    return schema
        .field(column)
        .orElseThrow(
            () ->
                new LockstepException(
                    "Table %s has no column '%s'. %s"
                        .formatted(
                            name,
                            column,
                            Spelling.suggest(
                                column, schema.fields().stream().map(Field::name).toList()))));
  }
}
