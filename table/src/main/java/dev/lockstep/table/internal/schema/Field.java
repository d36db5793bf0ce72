package dev.lockstep.table.internal.schema;

import java.util.List;
import org.apache.flink.table.types.logical.LogicalType;
import org.jspecify.annotations.Nullable;

/**
 * A column. Files know it by its id and physical name, which never change.
 *
 * @param nestedIds the ids of the fields inside its type, depth first
 * @param initial its value, as {@link InitialValues} has it, in files that lack it; else null
 */
public record Field(
    int id,
    String name,
    String physicalName,
    LogicalType type,
    List<Integer> nestedIds,
    @Nullable String initial) {

  public Field(
      int id, String name, String physicalName, LogicalType type, List<Integer> nestedIds) {
    this(id, name, physicalName, type, nestedIds, null);
  }

  public Field withName(String other) {
    return new Field(id, other, physicalName, type, nestedIds, initial);
  }

  public Field withType(LogicalType other) {
    return new Field(id, name, physicalName, other, nestedIds, initial);
  }

  public Field withInitial(@Nullable String other) {
    return new Field(id, name, physicalName, type, nestedIds, other);
  }
}
