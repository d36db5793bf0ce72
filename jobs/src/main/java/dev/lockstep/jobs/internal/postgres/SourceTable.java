package dev.lockstep.jobs.internal.postgres;

import dev.lockstep.table.TableDefinition;
import dev.lockstep.table.TableName;
import dev.lockstep.table.internal.config.Options;
import java.util.List;
import org.apache.flink.table.types.logical.LogicalType;

/**
 * A source table as it was when its load began. Checkpoints hold it.
 *
 * @param name its schema and name
 * @param key the names of its primary key's columns
 * @param targets the lake tables that it lands in
 */
public record SourceTable(
    long oid,
    TableName name,
    List<Column> columns,
    List<String> key,
    List<TableName> targets,
    Marks marks) {

  /**
   * Traces in the catalog of changes that the log does not show.
   *
   * @param file the table's file, which a rewrite replaces
   * @param alteredWithFile whether the transaction that last changed the table changed a column too
   * @param enumLabels the oid and text of each value of its enums
   * @param publication the identity of the catalog rows that publish it
   */
  public record Marks(
      long file, boolean alteredWithFile, List<String> enumLabels, String publication) {}

  /**
   * A source column.
   *
   * @param number tells it from an earlier column of the same name
   * @param type its type in the lake
   */
  public record Column(int number, String name, long typeOid, int typeModifier, LogicalType type) {}

  public List<TableDefinition> definitions(Options tableOptions) {
    return targets.stream().map(target -> define(target, tableOptions)).toList();
  }

  private TableDefinition define(TableName target, Options tableOptions) {
    TableDefinition.Builder table =
        TableDefinition.builder(target).primaryKey(key.toArray(String[]::new));
    columns.forEach(column -> table.column(column.name, column.type));
    tableOptions.asMap().forEach(table::option);
    return table.build();
  }
}
