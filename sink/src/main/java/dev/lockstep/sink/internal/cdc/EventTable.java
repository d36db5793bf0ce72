package dev.lockstep.sink.internal.cdc;

import static java.util.Objects.requireNonNullElse;

import dev.lockstep.committer.internal.publish.Binding;
import dev.lockstep.table.LockstepException;
import dev.lockstep.table.TableDefinition;
import dev.lockstep.table.TableName;
import dev.lockstep.table.internal.config.Count;
import dev.lockstep.table.internal.row.ByteSink;
import java.util.function.Function;
import org.apache.flink.cdc.common.data.RecordData;
import org.apache.flink.cdc.common.event.TableId;
import org.apache.flink.cdc.common.schema.Column;
import org.apache.flink.cdc.common.schema.Schema;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.types.RowKind;

/** One table's events, between two of its schema changes. */
final class EventTable {
  final Schema schema;
  final TableDefinition definition;
  final Binding binding;
  private final Function<RecordData, GenericRowData> rows;
  private final KeyHash.Key keys;

  EventTable(Schema schema, TableDefinition definition, Binding binding) {
    this.schema = schema;
    this.definition = definition;
    this.binding = binding;
    this.rows = EventValues.rowConverter(schema.getColumnDataTypes());
    this.keys = new KeyHash.Key(schema);
  }

  /** The lake has two parts to a name, so a namespace is left out. */
  static TableName nameOf(TableId id) {
    return new TableName(requireNonNullElse(id.getSchemaName(), "default"), id.getTableName());
  }

  static TableDefinition define(TableId id, Schema schema, PipelineOptions options) {
    TableDefinition.Builder table =
        TableDefinition.builder(nameOf(id))
            .primaryKey(schema.primaryKeys().toArray(String[]::new))
            .partitionedBy(schema.partitionKeys().toArray(String[]::new));
    for (Column column : schema.getColumns()) {
      try {
        table.column(column.getName(), EventValues.typeOf(column.getType()));
      } catch (LockstepException e) {
        throw new LockstepException(
            "Column '%s' of %s: %s".formatted(column.getName(), id, e.getMessage()), e);
      }
    }
    options.ofTables().forEach(table::option);
    schema.options().forEach(table::option);
    return table.build();
  }

  RowData row(RowKind kind, RecordData record) {
    if (record.getArity() != schema.getColumnCount()) {
      throw new LockstepException(
          "Table %s got a row of %s, where Flink CDC has announced %s. Start the pipeline again without state."
              .formatted(
                  definition.name(),
                  Count.of(record.getArity(), "field"),
                  Count.of(schema.getColumnCount(), "column")));
    }
    GenericRowData row = rows.apply(record);
    row.setRowKind(kind);
    return row;
  }

  ByteSink keyOf(RecordData record) {
    return keys.of(record);
  }
}
