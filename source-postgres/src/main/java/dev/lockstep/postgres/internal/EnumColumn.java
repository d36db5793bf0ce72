package dev.lockstep.postgres.internal;

import dev.lockstep.source.internal.connector.SourceTable;
import dev.lockstep.source.internal.connector.TextValues;
import java.util.Arrays;
import java.util.Set;
import org.apache.flink.table.data.GenericArrayData;
import org.jspecify.annotations.Nullable;

/**
 * A column of an enum, or of arrays of one. The log spells a value as its transaction did. A label
 * that was added and renamed between two looks at the catalog therefore shows only in the rows.
 */
final class EnumColumn {
  private final String declared;
  private final TextValues.Parser parser;
  private final Set<String> labels;

  EnumColumn(SourceTable.Column column, Set<String> labels) {
    declared = column.declared();
    parser = PostgresValues.parser(column.type());
    this.labels = labels;
  }

  /** Whether a cell from the log has a label that the enum lacks now. */
  boolean hasRenamed(SourceTable.Column logged, byte[] cell) {
    try {
      return logged.declared().equals(declared) && !knows(parser.parse(cell));
    } catch (IllegalArgumentException e) {
      // An array of another shape is rescued as text, and has no elements to compare.
      return false;
    }
  }

  private boolean knows(@Nullable Object value) {
    return value instanceof GenericArrayData array
        ? Arrays.stream(array.toObjectArray()).allMatch(this::knows)
        : value == null || labels.contains(value.toString());
  }
}
