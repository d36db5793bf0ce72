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
   * made nullable, and the bucket count may grow. Fields match by id, and keep the table's names.
   *
   * @throws LockstepException if there is none
   */
  public static Schema merge(TableName name, Schema table, Schema writer) {
    List<Field> fields = new ArrayList<>();
    for (Field field : table.fields()) {
      fields.add(merge(name, field, table, writer));
    }
    for (Field written : writer.fields()) {
      if (table.positionOf(written.id()) < 0) {
        fields.add(written);
      }
    }
    Schema merged =
        table
            .withFields(List.copyOf(fields))
            .withBuckets(Math.max(table.buckets(), writer.buckets()));
    requireSame(name, "primary key", merged.names(table.key()), merged.names(writer.key()));
    requireSame(
        name,
        "partition key",
        merged.partitioning(),
        writer.withFields(merged.fields()).partitioning());
    requireSame(
        name,
        "ordering.field",
        merged.names(table.orderingIds()),
        merged.names(writer.orderingIds()));
    for (Field added : fields.subList(table.fields().size(), fields.size())) {
      if (!added.type().isNullable() && added.initial() == null) {
        throw incompatible(
            name,
            "the writer adds the NOT NULL column '%s', for which older rows have no value"
                .formatted(added.name()));
      }
    }
    return merged;
  }

  /** Refuses to give older rows a value in a column that somebody else has added without it. */
  public static void requireInitials(TableName name, Schema table, Schema writer) {
    for (Field field : writer.fields()) {
      if (field.initial() != null
          && table.positionOf(field.id()) >= 0
          && !field.initial().equals(table.field(field.id()).initial())) {
        throw incompatible(
            name,
            "it has the column '%s' already, in which its rows lack the default that the writer adds it with"
                .formatted(field.name()));
      }
    }
  }

  private static Field merge(TableName name, Field field, Schema table, Schema writer) {
    Field namesake = writer.field(field.name()).orElse(null);
    if (namesake != null && table.positionOf(namesake.id()) < 0) {
      throw incompatible(
          name,
          ColumnTypes.sameFamily(field.type(), namesake.type())
              ? "its column '%s' is not the one that the writer knows by that name"
                  .formatted(field.name())
              : "its column '%s' is %s, and the writer's is %s"
                  .formatted(
                      field.name(),
                      field.type().asSummaryString(),
                      namesake.type().asSummaryString()));
    }
    int written = writer.positionOf(field.id());
    if (written >= 0) {
      return field.withType(ColumnTypes.wider(field.type(), writer.fields().get(written).type()));
    }
    if (!field.type().isNullable()) {
      throw incompatible(
          name, "its column '%s' is NOT NULL, and the writer lacks it".formatted(field.name()));
    }
    return field;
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
