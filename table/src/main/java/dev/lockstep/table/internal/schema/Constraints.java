package dev.lockstep.table.internal.schema;

import dev.lockstep.table.LockstepException;
import dev.lockstep.table.TableName;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import org.apache.flink.table.types.logical.LogicalType;

/**
 * How a table's constraints bind the writers that did not declare them. NOT NULL and lengths become
 * part of the writer's schema. CHECK and DEFAULT are SQL text that only Lockstep's SQL evaluates,
 * so any other writer is refused where one would apply.
 */
public final class Constraints {
  /** The option by which a writer asks for nulls in the columns that it does not declare. */
  public static final String ALLOW_MISSING = "writer.allow-missing-columns";

  private Constraints() {}

  /** The writer's schema with the table's NOT NULLs and lengths, so that a merge lifts none. */
  public static Schema impose(Schema table, Schema writer) {
    return writer.withFields(writer.fields().stream().map(field -> impose(table, field)).toList());
  }

  /** A schema that is to replace the table's, with the constraints of the fields that stay. */
  public static Schema carryOver(Schema table, Schema replacement) {
    Remarks old = Remarks.of(table);
    return impose(table, replacement)
        .withRemarks(
            old.checks().isEmpty() && old.defaults().isEmpty()
                ? null
                : new Remarks(null, Map.of(), List.of(), null, null, old.checks(), old.defaults()));
  }

  /** The table's CHECKs that have not lapsed with one of their columns. */
  public static List<Remarks.Check> checksOf(Schema table) {
    return Remarks.of(table).checks().stream()
        .filter(
            check -> check.columns().values().stream().allMatch(id -> table.positionOf(id) >= 0))
        .toList();
  }

  /** Refuses a writer that would add rows to a table with a CHECK. */
  public static void requireNoCheck(TableName name, Schema table) {
    List<Remarks.Check> checks = checksOf(table);
    if (!checks.isEmpty()) {
      Remarks.Check check = checks.get(0);
      throw new LockstepException(
          "Table %s has the CHECK constraint %s (%s), which only Lockstep's own SQL can test. Write the table with that SQL, or run this there: ALTER TABLE %1$s DROP CONSTRAINT %2$s."
              .formatted(name, check.name(), check.condition()));
    }
  }

  /** Refuses a writer whose rows would get a null in place of a DEFAULT. */
  public static void requireDefaults(TableName name, Schema table, Predicate<Field> isWritten) {
    for (Field field : table.fields()) {
      if (Remarks.of(table).defaults().containsKey(field.id()) && !isWritten.test(field)) {
        throw new LockstepException(
            "The writer leaves out column '%s' of %s, whose DEFAULT only Lockstep's own SQL can fill in. Give the column a value, or set %s=true to leave it null."
                .formatted(field.name(), name, ALLOW_MISSING));
      }
    }
  }

  private static Field impose(Schema table, Field field) {
    if (table.positionOf(field.id()) < 0) {
      return field;
    }
    LogicalType stored = table.field(field.id()).type();
    LogicalType type = ColumnTypes.isLonger(field.type(), stored) ? stored : field.type();
    // A key's NOT NULL goes with the key, which a replacement may change.
    boolean takesNulls = stored.isNullable() || table.key().contains(field.id());
    return field.withType(type.copy(takesNulls && field.type().isNullable()));
  }

  /** Refuses a writer that would not know which partition a key has to leave. */
  public static void requireFixedPartitions(TableName name, Schema table) {
    if (table.rowsMove()) {
      throw new LockstepException(
          "Table %s is partitioned by %s, outside its key, so only its pipeline can add or update rows. Do that in the source."
              .formatted(name, table.partitioning()));
    }
  }
}
