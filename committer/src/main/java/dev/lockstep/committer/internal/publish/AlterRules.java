package dev.lockstep.committer.internal.publish;

import dev.lockstep.table.LockstepException;
import dev.lockstep.table.TableDefinition;
import dev.lockstep.table.internal.config.PartitionUnit;
import dev.lockstep.table.internal.config.TableOptions;
import dev.lockstep.table.internal.schema.ColumnTypes;
import dev.lockstep.table.internal.schema.TableLayout;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.RowType;
import org.jspecify.annotations.Nullable;

/** What ALTER TABLE may ask for: only what leaves every file and every row's place as it is. */
final class AlterRules {
  private final TableDefinition before;

  private AlterRules(TableDefinition before) {
    this.before = before;
  }

  /** Older rows get a value in the {@code filled} columns. */
  static void check(
      TableLayout table, TableDefinition after, Map<String, String> renames, Set<String> filled) {
    AlterRules rules = new AlterRules(table.schema().toDefinition(table.name()));
    UnaryOperator<String> newName = name -> renames.getOrDefault(name, name);
    rules.checkRoles(after, newName);
    Map<String, LogicalType> oldTypes = new HashMap<>();
    table.schema().fields().forEach(old -> oldTypes.put(newName.apply(old.name()), old.type()));
    for (RowType.RowField column : after.rowType().getFields()) {
      if (!filled.contains(column.getName())) {
        rules.checkType(column, oldTypes.get(column.getName()));
      }
    }
    int buckets = TableOptions.parse(after.options()).get(TableOptions.BUCKETS);
    if (table.schema().isKeyed() && buckets < table.schema().buckets()) {
      throw rules.refusal(
          "its %d buckets cannot shrink to %d".formatted(table.schema().buckets(), buckets));
    }
  }

  private void checkRoles(TableDefinition after, UnaryOperator<String> newName) {
    Map<String, Function<TableDefinition, List<String>>> roles =
        Map.of(
            "primary key", TableDefinition::primaryKey,
            "partition key", TableDefinition::partitionKeys,
            "ordering.field",
                table ->
                    Stream.ofNullable(table.options().get(TableOptions.ORDERING_FIELD.key()))
                        .toList());
    if (!unitOf(before).equals(unitOf(after))) {
      throw refusal("its partition key cannot change from %s".formatted(before.partitionKeys()));
    }
    roles.forEach(
        (role, columns) -> {
          if (!columns.apply(before).stream().map(newName).toList().equals(columns.apply(after))) {
            throw refusal("its %s cannot change from %s".formatted(role, columns.apply(before)));
          }
        });
  }

  private static Optional<PartitionUnit> unitOf(TableDefinition table) {
    return TableOptions.parse(table.options()).find(TableOptions.PARTITION_UNIT);
  }

  private void checkType(RowType.RowField column, @Nullable LogicalType old) {
    if (old == null && !column.getType().isNullable()) {
      throw new LockstepException(
          "Table %s cannot get the NOT NULL column '%s', since older rows have no value for it. Leave out NOT NULL."
              .formatted(before.name(), column.getName()));
    }
    if (old != null && !ColumnTypes.holds(column.getType(), old)) {
      throw refusal(
          "its column '%s' can only widen, and so not change from %s to %s"
              .formatted(
                  column.getName(), old.asSummaryString(), column.getType().asSummaryString()));
    }
  }

  private LockstepException refusal(String reason) {
    return new LockstepException(
        "Table %s cannot be altered: %s. Copy its rows into a new table instead."
            .formatted(before.name(), reason));
  }
}
