package dev.lockstep.table.internal.schema;

import dev.lockstep.table.LockstepException;
import dev.lockstep.table.TableName;
import java.util.ArrayList;
import java.util.List;

/** How a table takes in the rows of a writer whose schema differs from its own. */
public final class SchemaEvolution {
  private SchemaEvolution() {}

  /**
   * The narrowest schema under which the files of both read right. Columns may be added, widened or
   * made nullable, and the bucket count may grow.
   *
   * @throws LockstepException if there is none
   */
  public static Schema merge(TableName name, Schema table, Schema writer) {
    requireSame(name, "primary key", table.names(table.key()), writer.names(writer.key()));
    requireSame(
        name, "partition key", table.names(table.partition()), writer.names(writer.partition()));
    requireSame(
        name,
        "ordering.field",
        table.names(table.orderingIds()),
        writer.names(writer.orderingIds()));

    List<Field> fields = new ArrayList<>();
    for (Field field : table.fields()) {
      Field written = writer.field(field.name()).orElse(null);
      if (written == null) {
        if (!field.type().isNullable()) {
          throw incompatible(
              name, "its column '%s' is NOT NULL, and the writer lacks it".formatted(field.name()));
        }
        fields.add(field);
      } else if (written.id() == field.id()) {
        fields.add(field.withType(ColumnTypes.wider(field.type(), written.type())));
      } else {
        throw incompatible(
            name,
            "its column '%s' is %s, and the writer's is %s"
                .formatted(
                    field.name(),
                    field.type().asSummaryString(),
                    written.type().asSummaryString()));
      }
    }
    for (Field written : writer.fields()) {
      if (table.positionOf(written.id()) < 0) {
        if (!written.type().isNullable()) {
          throw incompatible(
              name,
              "the writer adds the NOT NULL column '%s', for which older rows have no value"
                  .formatted(written.name()));
        }
        fields.add(written);
      }
    }
    return table
        .withFields(List.copyOf(fields))
        .withBuckets(Math.max(table.buckets(), writer.buckets()));
  }

  private static void requireSame(
      TableName name, String role, List<String> ours, List<String> theirs) {
    if (!ours.equals(theirs)) {
      throw incompatible(
          name, "its %s is %s, and the writer's is %s".formatted(role, ours, theirs));
    }
  }

  private static LockstepException incompatible(TableName name, String reason) {
    return new LockstepException(
        "Table %s cannot take these rows: %s. Change the writer's definition to fit, or reload the table to replace it."
            .formatted(name, reason));
  }
}
