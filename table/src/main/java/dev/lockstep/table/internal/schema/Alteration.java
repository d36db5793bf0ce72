package dev.lockstep.table.internal.schema;

import dev.lockstep.table.LockstepException;
import dev.lockstep.table.TableName;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;

/**
 * A change of columns that somebody has asked for. Unlike a writer's schema, it may drop and
 * rename.
 *
 * @param schema the columns afterwards, as far as its author knows them
 * @param dropped the ids of the fields that go
 * @param renamed the ids of the fields that take their names from {@code schema}
 */
public record Alteration(Schema schema, List<Integer> dropped, List<Integer> renamed) {
  /**
   * What becomes of a table's schema. Columns that its author did not know of stay.
   *
   * @throws LockstepException if the table's files would not read right under it
   */
  public Schema applyTo(TableName name, Schema table) {
    List<Field> kept = new ArrayList<>();
    for (Field field : table.fields()) {
      if (!dropped.contains(field.id())) {
        kept.add(
            renamed.contains(field.id()) ? field.withName(schema.field(field.id()).name()) : field);
      } else if (table.restsOn(field)) {
        throw new LockstepException(
            "Column '%s' of %s cannot be dropped, since it is part of the key, the partition or ordering.field. Copy the rows into a new table instead."
                .formatted(field.name(), name));
      }
    }
    if (kept.stream().map(Field::name).distinct().count() < kept.size()) {
      throw new LockstepException(
          "A column of %s cannot be renamed, since another has that name. Drop or rename that one first."
              .formatted(name));
    }
    Schema merged = SchemaEvolution.merge(name, table.withFields(kept), schema);
    return merged.withFields(
        merged.fields().stream()
            .sorted(
                Comparator.comparingInt(
                    field -> Math.floorMod(schema.positionOf(field.id()), Integer.MAX_VALUE)))
            .toList());
  }

  /** The catalog once it has taken effect. */
  public FieldCatalog applyTo(FieldCatalog catalog) {
    return catalog.without(dropped).plus(renamed.stream().map(schema::field).toList());
  }
}
