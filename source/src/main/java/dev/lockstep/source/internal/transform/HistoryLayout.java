package dev.lockstep.source.internal.transform;

import static java.util.stream.Collectors.toMap;

import dev.lockstep.table.TableDefinition;
import dev.lockstep.table.TableName;
import dev.lockstep.table.internal.config.TableOptions;
import dev.lockstep.table.internal.schema.ColumnTypes;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import org.apache.flink.table.api.DataTypes;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.RowType;
import org.jspecify.annotations.Nullable;

/**
 * The columns of a history table: each that its table has had, and then those of {@link #OWN}. A
 * column keeps its position, and later ones go after it.
 */
public record HistoryLayout(TableName name, List<Column> columns, int buckets) {
  public static final String SUFFIX = "_history";
  public static final String OP = "_op";
  public static final String VALID_FROM = "_valid_from";
  public static final String VALID_TO = "_valid_to";
  public static final String TRANSACTION = "_transaction";
  public static final String VERSION = "_version";

  /**
   * It partitions the table, so that the versions which may yet change are read and merged alone.
   */
  public static final String CURRENT = "_current";

  public static final List<String> OWN =
      List.of(OP, VALID_FROM, VALID_TO, TRANSACTION, VERSION, CURRENT);

  /**
   * {@code initial} is what the versions from before the column have in it, in Flink's internal
   * form.
   */
  public record Column(String name, LogicalType type, @Nullable Object initial) {}

  /** The next layout, and the new name of each column that stays. */
  public record Step(HistoryLayout next, Map<String, String> kept) {}

  /** Empty for a table that is no history. */
  public static Optional<HistoryLayout> of(TableName name, TableDefinition stored) {
    return Optional.of(stored)
        .filter(
            table ->
                table.rowType().getFieldNames().containsAll(OWN)
                    && table.primaryKey().contains(VERSION))
        .map(
            table ->
                new HistoryLayout(
                    name,
                    table.rowType().getFields().stream()
                        .filter(field -> !OWN.contains(field.getName()))
                        .map(field -> new Column(field.getName(), field.getType(), null))
                        .toList(),
                    TableOptions.parse(table.options()).get(TableOptions.BUCKETS)));
  }

  public static HistoryLayout begin(TableName name, Replica replica) {
    return new HistoryLayout(
            name, List.of(), TableOptions.parse(replica.lake().options()).get(TableOptions.BUCKETS))
        .loading(replica, column -> false)
        .next;
  }

  public TableDefinition definition() {
    TableDefinition.Builder table = TableDefinition.builder(name);
    columns.forEach(column -> table.column(column.name, column.type));
    return table
        .column(OP, DataTypes.STRING())
        .column(VALID_FROM, Replica.TIME)
        .column(VALID_TO, Replica.TIME)
        .column(TRANSACTION, DataTypes.STRING())
        .column(VERSION, DataTypes.BIGINT())
        .column(CURRENT, DataTypes.BOOLEAN())
        .primaryKey(VERSION, CURRENT)
        .partitionedBy(CURRENT)
        .option(TableOptions.BUCKETS.key(), Integer.toString(buckets))
        .build();
  }

  /**
   * For a load, after which columns match by name. Those that are {@code withheld} now are dropped.
   */
  public Step loading(Replica replica, Predicate<String> withheld) {
    List<Column> left = columns.stream().filter(column -> !withheld.test(column.name)).toList();
    RowType table = replica.rowType();
    Map<String, String> continued =
        left.stream()
            .filter(
                column ->
                    table.getFieldIndex(column.name) >= 0
                        && ColumnTypes.sameFamily(
                            column.type, table.getTypeAt(table.getFieldIndex(column.name))))
            .collect(toMap(Column::name, Column::name));
    return new HistoryLayout(name, left, buckets).following(table, continued, Map.of());
  }

  /**
   * For a table that has other columns now. One that it has lost stays, and gets a number after its
   * name if the table needs that.
   *
   * @param continued the table's new name for each column that it still has
   */
  public Step following(
      RowType table, Map<String, String> continued, Map<String, Object> initials) {
    Set<String> taken = new HashSet<>(table.getFieldNames());
    columns.forEach(column -> taken.add(column.name));
    Map<String, String> kept = new HashMap<>();
    OWN.forEach(own -> kept.put(own, own));
    List<Column> next = new ArrayList<>();
    for (Column column : columns) {
      String now =
          column.name.equals(Replica.RESCUED) && table.getFieldIndex(column.name) >= 0
              ? column.name
              : continued.get(column.name);
      LogicalType type =
          now == null
              ? column.type
              : ColumnTypes.wider(column.type, table.getTypeAt(table.getFieldIndex(now)));
      if (now == null) {
        now =
            table.getFieldIndex(column.name) < 0
                ? column.name
                : ShardColumns.freeName(column.name, taken::contains);
      }
      taken.add(now);
      kept.put(column.name, now);
      next.add(new Column(now, type, Shard.cast(column.initial, column.type, type)));
    }
    table.getFields().stream()
        .filter(field -> !kept.containsValue(field.getName()))
        .forEach(
            field ->
                next.add(
                    new Column(
                        field.getName(),
                        field.getType().copy(true),
                        initials.get(field.getName()))));
    return new Step(new HistoryLayout(name, next, buckets), kept);
  }
}
