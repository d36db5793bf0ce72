package dev.lockstep.table.internal.scan;

import dev.lockstep.table.Filter;
import dev.lockstep.table.LockstepException;
import dev.lockstep.table.internal.schema.TableLayout;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;

/** Picks partitions by their values, from the timeline's metadata alone. */
public final class Partitions {
  private Partitions() {}

  /** Tells the partitions that may hold a matching row. That is exact for partition columns. */
  public static Predicate<String> matching(TableLayout table, List<StoredFilter> filters) {
    return new Pruner(table.schema(), Condition.bind(table, StoredFilter.bindAll(table, filters)))
        ::mayMatchPartition;
  }

  /** The filters of SQL's {@code PARTITION (column = value, ...)}. */
  public static List<StoredFilter> filtersOf(TableLayout table, Map<String, String> values) {
    List<String> columns = table.schema().names(table.schema().partition());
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
}
