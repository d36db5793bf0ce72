package dev.lockstep.table.internal.scan;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.lockstep.table.Filter;
import dev.lockstep.table.LockstepException;
import dev.lockstep.table.internal.row.ByteSink;
import dev.lockstep.table.internal.row.ValueEncoder;
import dev.lockstep.table.internal.schema.Schema;
import dev.lockstep.table.internal.schema.TableLayout;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import org.apache.flink.table.types.logical.LogicalTypeFamily;

/** Picks partitions by their values, from the timeline's metadata alone. */
public final class Partitions {
  private Partitions() {}

  /**
   * Tells the partitions that may hold a matching row. That is exact for partition columns, but for
   * a divided time.
   */
  public static Predicate<String> matching(TableLayout table, List<StoredFilter> filters) {
    return new Pruner(table.schema(), Condition.bind(table, StoredFilter.bindAll(table, filters)))
        ::mayMatchPartition;
  }

  /** The filters of SQL's {@code PARTITION (column = value, ...)}. */
  public static List<StoredFilter> filtersOf(TableLayout table, Map<String, String> values) {
    List<String> columns = table.schema().partitioning();
    if (!columns.containsAll(values.keySet())) {
      throw new LockstepException(
          "Table %s is partitioned by %s, and not by %s."
              .formatted(table.name(), columns, values.keySet()));
    }
    List<StoredFilter> filters = new ArrayList<>();
    values.forEach(
        (column, value) ->
            filters.add(new StoredFilter(column, Filter.Comparison.EQUAL_TO, value)));
    // A bad value is refused now, and not by the commit that would use it.
    StoredFilter.bindAll(table, filters);
    return filters;
  }

  /** How the encoding of a partition begins if its first column has some text. */
  public static String prefixOf(TableLayout table, String value) {
    Schema schema = table.schema();
    if (schema.partition().isEmpty()
        || !schema.field(schema.partition().get(0)).type().is(LogicalTypeFamily.CHARACTER_STRING)) {
      throw new LockstepException(
          "Table %s has no shards. Make its first partition column a string."
              .formatted(table.name()));
    }
    ByteSink encoded = new ByteSink();
    encoded.putByte(1);
    ValueEncoder.putTerminated(value.getBytes(UTF_8), encoded);
    return HexFormat.of().formatHex(encoded.toArray());
  }
}
