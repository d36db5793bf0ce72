package dev.lockstep.table.internal.schema;

import dev.lockstep.table.TableDefinition;
import dev.lockstep.table.TableName;
import dev.lockstep.table.internal.storage.StoredJson;
import java.util.List;
import java.util.Map;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.RowType;

/** A {@link TableDefinition} in the form that {@link StoredJson} takes. */
public record StoredDefinition(
    TableName name,
    LogicalType rowType,
    List<String> primaryKey,
    List<String> partitionKeys,
    Map<String, String> options) {

  public static StoredDefinition of(TableDefinition table) {
    return new StoredDefinition(
        table.name(), table.rowType(), table.primaryKey(), table.partitionKeys(), table.options());
  }

  public TableDefinition toDefinition() {
    TableDefinition.Builder table =
        TableDefinition.builder(name)
            .primaryKey(primaryKey.toArray(String[]::new))
            .partitionedBy(partitionKeys.toArray(String[]::new));
    ((RowType) rowType)
        .getFields()
        .forEach(field -> table.column(field.getName(), field.getType()));
    options.forEach(table::option);
    return table.build();
  }
}
