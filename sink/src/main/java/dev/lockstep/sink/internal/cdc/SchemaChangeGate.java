package dev.lockstep.sink.internal.cdc;

import dev.lockstep.table.internal.schema.ColumnTypes;
import java.util.Set;
import org.apache.flink.cdc.common.event.AddColumnEvent;
import org.apache.flink.cdc.common.event.AlterColumnTypeEvent;
import org.apache.flink.cdc.common.event.SchemaChangeEvent;
import org.apache.flink.cdc.common.event.SchemaChangeEventType;
import org.apache.flink.cdc.common.exceptions.UnsupportedSchemaChangeEventException;
import org.apache.flink.cdc.common.schema.Column;
import org.apache.flink.cdc.common.sink.MetadataApplier;
import org.apache.flink.cdc.common.types.DataType;

/**
 * Tells Flink CDC which schema changes the lake can follow. It changes nothing itself: it runs
 * outside any checkpoint and again on replay, so changes travel with the rows instead.
 */
final class SchemaChangeGate implements MetadataApplier {
  private static final long serialVersionUID = 1L;

  private final boolean ignoresDefaults;
  private Set<SchemaChangeEventType> accepted = Set.of(SchemaChangeEventType.values());

  SchemaChangeGate(boolean ignoresDefaults) {
    this.ignoresDefaults = ignoresDefaults;
  }

  @Override
  public MetadataApplier setAcceptedSchemaEvolutionTypes(Set<SchemaChangeEventType> types) {
    accepted = Set.copyOf(types);
    return this;
  }

  @Override
  public boolean acceptsSchemaEvolutionType(SchemaChangeEventType type) {
    return accepted.contains(type);
  }

  @Override
  public void applySchemaChange(SchemaChangeEvent event) {
    if (event instanceof AddColumnEvent add && !ignoresDefaults) {
      add.getAddedColumns().forEach(added -> requireNoDefault(event, added.getAddColumn()));
    } else if (event instanceof AlterColumnTypeEvent alter) {
      alter.getOldTypeMapping().keySet().forEach(column -> requireWidening(alter, column));
    }
  }

  private static void requireNoDefault(SchemaChangeEvent event, Column column) {
    String expression = column.getDefaultValueExpression();
    if (expression != null && !expression.equalsIgnoreCase("null")) {
      throw new UnsupportedSchemaChangeEventException(
          event,
          "Column '%s' of %s was added with a default, which the lake's older rows would not get. Load the table again, or set ignore-column-defaults: true to leave them null."
              .formatted(column.getName(), event.tableId()));
    }
  }

  private static void requireWidening(AlterColumnTypeEvent event, String column) {
    DataType before = event.getOldTypeMapping().get(column);
    DataType after = event.getTypeMapping().get(column);
    if (before != null
        && after != null
        && !ColumnTypes.holds(EventValues.typeOf(after), EventValues.typeOf(before))) {
      throw new UnsupportedSchemaChangeEventException(
          event,
          "Column '%s' of %s changed from %s to %s, and the lake can only widen a type. Drop the lake table, and load it again."
              .formatted(column, event.tableId(), before, after));
    }
  }
}
