package dev.lockstep.e2e.mirror;

import static dev.lockstep.table.testing.RandomValues.type;

import dev.lockstep.committer.testing.TestWriter;
import dev.lockstep.table.TableDefinition;
import dev.lockstep.table.internal.schema.ColumnTypes;
import dev.lockstep.table.internal.schema.InitialValues;
import dev.lockstep.table.testing.RandomValues;
import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Stream;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.types.RowKind;

/** Makes random changes to one table's rows and columns. */
final class RandomTable {
  private static final Map<String, String> WIDER =
      Map.of(
          "TINYINT",
          "SMALLINT",
          "SMALLINT",
          "INT",
          "INT",
          "BIGINT",
          "FLOAT",
          "DOUBLE",
          "DECIMAL(9, 2)",
          "DECIMAL(12, 2)",
          "DECIMAL(18, 4)",
          "DECIMAL(30, 4)");

  private final Random random;
  private final RandomValues values;
  private final List<LogicalType> addable;
  private final List<List<Object>> keys = new ArrayList<>();
  private int names;

  /** Its key and partition columns come first. */
  RandomTable(Random random, TableDefinition first, List<LogicalType> addable) {
    this.random = random;
    this.values = new RandomValues(random);
    this.addable = addable;
    int fixed = Math.max(first.primaryKey().size(), first.partitionKeys().size());
    while (keys.size() < (first.partitionKeys().isEmpty() ? 40 : 4)) {
      keys.add(first.rowType().getChildren().stream().limit(fixed).map(values::value).toList());
    }
  }

  void write(TestWriter writer, TableDefinition table) throws IOException {
    writer.write(
        table,
        Stream.generate(() -> row(table)).limit(random.nextInt(1, 15)).toArray(RowData[]::new));
  }

  void alter(TestWriter writer, TableDefinition table) throws IOException {
    Map<String, LogicalType> columns = new LinkedHashMap<>();
    table.rowType().getFields().forEach(column -> columns.put(column.getName(), column.getType()));
    List<String> free =
        columns.keySet().stream()
            .skip(keys.get(0).size())
            .filter(name -> !table.options().containsValue(name))
            .toList();
    String old = values.pick(free);
    String fresh = "Nëw column " + names++;
    switch (random.nextInt(free.size() > 1 ? 5 : 4)) {
      case 0, 1 -> {
        LogicalType type = values.pick(addable);
        Object initial =
            ColumnTypes.isNested(type) && !type.equals(type("ARRAY<STRING>"))
                ? null
                : values.value(type);
        columns.put(fresh, type);
        writer.addColumn(
            table,
            redefine(table, columns),
            initial == null ? null : InitialValues.textOf(initial, type));
      }
      case 2 -> {
        columns.put(fresh, columns.remove(old));
        writer.alter(table, redefine(table, columns), Map.of(old, fresh));
      }
      case 3 -> {
        free.stream()
            .filter(name -> WIDER.containsKey(columns.get(name).toString()) && random.nextBoolean())
            .forEach(name -> columns.put(name, type(WIDER.get(columns.get(name).toString()))));
        writer.alter(table, redefine(table, columns), Map.of());
      }
      default -> {
        columns.remove(old);
        writer.alter(table, redefine(table, columns), Map.of());
      }
    }
  }

  private RowData row(TableDefinition table) {
    List<Object> row = new ArrayList<>(values.pick(keys));
    table.rowType().getChildren().stream().skip(row.size()).map(values::value).forEach(row::add);
    return GenericRowData.ofKind(
        !table.primaryKey().isEmpty() && random.nextInt(4) == 0 ? RowKind.DELETE : RowKind.INSERT,
        row.toArray());
  }

  private static TableDefinition redefine(TableDefinition table, Map<String, LogicalType> columns) {
    TableDefinition.Builder next =
        TableDefinition.builder(table.name())
            .primaryKey(table.primaryKey().toArray(String[]::new))
            .partitionedBy(table.partitionKeys().toArray(String[]::new));
    columns.forEach(next::column);
    table.options().forEach(next::option);
    return next.build();
  }
}
