package dev.lockstep.table.internal.schema;

import java.util.List;
import org.apache.flink.table.types.logical.LogicalType;

/**
 * A column. Files know it by its id and physical name, which never change.
 *
 * @param nestedIds the ids of the fields inside its type, depth first
 */
public record Field(
    int id, String name, String physicalName, LogicalType type, List<Integer> nestedIds) {

  public Field withName(String other) {
    return new Field(id, other, physicalName, type, nestedIds);
  }

  public Field withType(LogicalType other) {
    return new Field(id, name, physicalName, other, nestedIds);
  }
}
