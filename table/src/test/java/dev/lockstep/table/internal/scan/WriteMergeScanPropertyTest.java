package dev.lockstep.table.internal.scan;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.table.Filter;
import dev.lockstep.table.TableDefinition;
import dev.lockstep.table.testing.PlainRows;
import dev.lockstep.table.testing.RandomValues;
import dev.lockstep.table.testing.Seeds;
import dev.lockstep.table.testing.TableFixture;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeFamily;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.types.RowKind;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** Holds the whole write, merge and scan path against a plain map. */
class WriteMergeScanPropertyTest {
  @TempDir Path folder;

  private Random random;
  private RandomValues values;

  /** Every scalar type leads a key, under two fresh seeds each time. */
  static Stream<Arguments> cases() {
    return Seeds.stream(2)
        .boxed()
        .flatMap(seed -> RandomValues.SCALARS.stream().map(type -> Arguments.of(seed, type)));
  }

  @ParameterizedTest(name = "seed {0}, key {1}")
  @MethodSource("cases")
  void scansEqualTheModel(long seed, LogicalType keyType) throws IOException {
    random = new Random(seed * 31 + RandomValues.SCALARS.indexOf(keyType));
    values = new RandomValues(random);
    Supplier<TableDefinition.Builder> shape = randomShape(keyType);
    TableFixture table =
        new TableFixture(folder)
            .withLimits(
                values.pick(List.of(100_000L, 1L << 26)), values.pick(List.of(1L, 1L << 26)));
    Model model = new Model(shape.get().build());
    RowType type = model.table.rowType();
    List<List<Object>> keys =
        Stream.generate(
                () ->
                    Arrays.asList(values.value(type.getTypeAt(0)), values.value(type.getTypeAt(1))))
            .limit(random.nextInt(1, 200))
            .toList();
    if (!model.table.partitionKeys().isEmpty()) {
      keys.forEach(key -> key.set(1, keys.get(random.nextInt(Math.min(3, keys.size()))).get(1)));
    }

    for (int checkpoint = random.nextInt(1, 5); checkpoint > 0; checkpoint--) {
      List<RowData> rows =
          Stream.generate(() -> randomChange(model.table, values.pick(keys)))
              .limit(random.nextInt(1, 500))
              .toList();
      table.write(shape.get().option("buckets", values.pick(List.of("1", "2", "4"))).build(), rows);
      rows.forEach(model::apply);
      assertThat(counted(table.scan())).as("seed %d", seed).isEqualTo(counted(model.rows()));
    }
    assertThat(table.faults()).isEmpty();
    for (int query = 0; query < 8; query++) {
      checkRandomQuery(table, model, values.pick(keys));
    }
  }

  private Supplier<TableDefinition.Builder> randomShape(LogicalType keyType) {
    LogicalType second = values.pick(RandomValues.SCALARS);
    LogicalType version = values.pick(RandomValues.SCALARS);
    boolean keyed = random.nextInt(5) > 0;
    boolean partitioned = random.nextInt(3) == 0;
    boolean composite = partitioned || random.nextBoolean();
    boolean ordered = keyed && random.nextBoolean();
    return () -> {
      TableDefinition.Builder table =
          TableDefinition.builder("db.t")
              .column("k", keyType)
              .column("p", second)
              .column("version", version.copy(false));
      Stream.concat(RandomValues.SCALARS.stream(), RandomValues.NESTED.stream())
          .forEach(type -> table.column(type.asSummaryString(), type));
      if (keyed) {
        table.primaryKey(composite ? new String[] {"k", "p"} : new String[] {"k"});
      }
      if (ordered) {
        table.option("ordering.field", "version");
      }
      return partitioned ? table.partitionedBy("p") : table;
    };
  }

  private RowData randomChange(TableDefinition table, List<Object> key) {
    GenericRowData row = (GenericRowData) values.value(table.rowType());
    row.setField(0, key.get(0));
    row.setField(1, key.get(1));
    if (!table.primaryKey().isEmpty()) {
      row.setRowKind(
          values.pick(
              List.of(
                  RowKind.INSERT,
                  RowKind.INSERT,
                  RowKind.UPDATE_AFTER,
                  RowKind.UPDATE_AFTER,
                  RowKind.UPDATE_BEFORE,
                  RowKind.DELETE)));
    }
    return row;
  }

  private void checkRandomQuery(TableFixture table, Model model, List<Object> key)
      throws IOException {
    RowType type = model.table.rowType();
    List<String> columns = new ArrayList<>(type.getFieldNames());
    Collections.shuffle(columns, random);
    List<String> chosen = columns.subList(0, random.nextInt(6));

    List<Filter> filters = new ArrayList<>();
    Predicate<List<Object>> matches = row -> true;
    for (int position : List.of(0, 1, random.nextInt(2, 3 + RandomValues.SCALARS.size()))) {
      LogicalType column = type.getTypeAt(position);
      Object constant =
          PlainRows.plain(position < 2 ? key.get(position) : values.value(column), column);
      if (constant != null && random.nextBoolean()) {
        Filter.Comparison comparison =
            random.nextBoolean()
                ? Filter.Comparison.EQUAL_TO
                : values.pick(List.of(Filter.Comparison.values()));
        Object given =
            column.is(LogicalTypeFamily.BINARY_STRING)
                ? HexFormat.of().parseHex((String) constant)
                : constant;
        filters.add(new Filter(type.getFieldNames().get(position), comparison, given));
        matches =
            matches.and(
                row ->
                    row.get(position) != null
                        && holds(comparison, compare(row.get(position), constant)));
      }
    }
    List<List<Object>> expected =
        model.rows().stream()
            .filter(matches)
            .map(row -> chosen.stream().map(name -> row.get(type.getFieldIndex(name))).toList())
            .toList();
    assertThat(counted(table.scan(chosen, filters)))
        .as("%s where %s", chosen, filters)
        .isEqualTo(counted(expected));
  }

  private static Map<List<Object>, Long> counted(List<List<Object>> rows) {
    return rows.stream().collect(Collectors.groupingBy(row -> row, Collectors.counting()));
  }

  private static boolean holds(Filter.Comparison comparison, int order) {
    return switch (comparison) {
      case LESS_THAN -> order < 0;
      case AT_MOST -> order <= 0;
      case EQUAL_TO -> order == 0;
      case AT_LEAST -> order >= 0;
      case GREATER_THAN -> order > 0;
    };
  }

  /** The documented order of values, written without the product's encoding. */
  @SuppressWarnings("unchecked")
  private static int compare(Object a, Object b) {
    if (a instanceof String text) {
      return Arrays.compare(text.codePoints().toArray(), ((String) b).codePoints().toArray());
    }
    return ((Comparable<Object>) withoutNegativeZero(a)).compareTo(withoutNegativeZero(b));
  }

  private static Object withoutNegativeZero(Object value) {
    return value instanceof Float || value instanceof Double
        ? (Object) (((Number) value).doubleValue() + 0.0)
        : value;
  }

  private static final class Model {
    private record Version(List<Object> row, boolean deleted) {}

    final TableDefinition table;
    private final Map<Object, Version> versions = new HashMap<>();

    Model(TableDefinition table) {
      this.table = table;
    }

    void apply(RowData change) {
      List<Object> row = PlainRows.of(change, table.rowType());
      Object key =
          table.primaryKey().isEmpty()
              ? versions.size()
              : row.stream()
                  .limit(table.primaryKey().size())
                  .map(WriteMergeScanPropertyTest::withoutNegativeZero)
                  .toList();
      boolean ordered = table.options().containsKey("ordering.field");
      versions.merge(
          key,
          new Version(
              row,
              change.getRowKind() == RowKind.DELETE
                  || change.getRowKind() == RowKind.UPDATE_BEFORE),
          (old, fresh) -> ordered && compare(old.row.get(2), fresh.row.get(2)) > 0 ? old : fresh);
    }

    List<List<Object>> rows() {
      return versions.values().stream()
          .filter(version -> !version.deleted)
          .map(Version::row)
          .toList();
    }
  }
}
