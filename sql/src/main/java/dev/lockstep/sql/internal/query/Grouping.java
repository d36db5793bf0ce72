package dev.lockstep.sql.internal.query;

import com.google.common.collect.Iterators;
import dev.lockstep.sql.internal.value.Values;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.calcite.rel.core.Aggregate;
import org.apache.calcite.rel.core.AggregateCall;
import org.apache.calcite.sql.SqlKind;
import org.apache.calcite.sql.fun.SqlStdOperatorTable;
import org.apache.calcite.util.ImmutableBitSet;
import org.jspecify.annotations.Nullable;

/** GROUP BY and its aggregates, in a hash table. */
final class Grouping implements Operator {
  private static final int ACCUMULATOR_BYTES = 64;
  private static final Set<SqlKind> ORDERED =
      EnumSet.of(SqlKind.LISTAGG, SqlKind.STRING_AGG, SqlKind.ARRAY_AGG, SqlKind.ANY_VALUE);

  private record Group(
      ImmutableBitSet set, @Nullable Object[] first, List<Accumulator> accumulators) {}

  private final Aggregate aggregate;
  private final Operator input;
  private final List<AggregateCall> calls;
  private final List<Function<Execution, Accumulator>> starters;

  Grouping(Aggregate aggregate, Operator input) {
    this.aggregate = aggregate;
    this.input = input;
    calls = aggregate.getAggCallList();
    starters = calls.stream().map(Grouping::starter).toList();
  }

  /** Whether the order of its input can show, given whether that of its groups can. */
  static boolean showsOrder(Aggregate aggregate, boolean groupsShow) {
    return (groupsShow && aggregate.getAggCallList().isEmpty())
        || aggregate.getAggCallList().stream()
            .anyMatch(
                call ->
                    ORDERED.contains(call.getAggregation().kind)
                        && call.getCollation().getFieldCollations().isEmpty());
  }

  @Override
  public Iterator<@Nullable Object[]> open(Execution run) {
    List<ImmutableBitSet> sets = aggregate.getGroupSets();
    List<Map<List<@Nullable Object>, Group>> groups = new ArrayList<>();
    for (ImmutableBitSet set : sets) {
      groups.add(
          new LinkedHashMap<>(
              set.isEmpty() ? Map.of(List.of(), start(set, new Object[0], run)) : Map.of()));
    }
    List<int[]> columns = sets.stream().map(ImmutableBitSet::toArray).toList();
    input
        .open(run)
        .forEachRemaining(
            row -> {
              for (int i = 0; i < sets.size(); i++) {
                ImmutableBitSet set = sets.get(i);
                List<@Nullable Object> key = new ArrayList<>(columns.get(i).length);
                for (int column : columns.get(i)) {
                  key.add(Values.key(row[column]));
                }
                groups
                    .get(i)
                    .computeIfAbsent(key, unused -> start(set, row, run))
                    .accumulators
                    .forEach(accumulator -> accumulator.add(row));
              }
            });
    return Iterators.transform(
        Operator.flatMap(groups.iterator(), each -> each.values().iterator()), this::result);
  }

  private Group start(ImmutableBitSet set, @Nullable Object[] row, Execution run) {
    run.hold(row);
    run.hold(new Object[(2 + calls.size()) * ACCUMULATOR_BYTES / Integer.BYTES]);
    return new Group(set, row, starters.stream().map(starter -> starter.apply(run)).toList());
  }

  private @Nullable Object[] result(Group group) {
    List<@Nullable Object> row = new ArrayList<>();
    aggregate
        .getGroupSet()
        .forEach(column -> row.add(group.set.get(column) ? group.first[column] : null));
    for (int i = 0; i < calls.size(); i++) {
      AggregateCall call = calls.get(i);
      row.add(
          call.getAggregation().kind == SqlKind.GROUPING
              ? (Object)
                  call.getArgList().stream()
                      .mapToLong(column -> group.set.get(column) ? 0 : 1)
                      .reduce(0, (high, low) -> 2 * high + low)
              : group.accumulators.get(i).result());
    }
    return row.toArray();
  }

  /** Its accumulators take whole rows. */
  private static Function<Execution, Accumulator> starter(AggregateCall call) {
    Function<Execution, Accumulator> plain =
        Accumulator.of(
            call.getAggregation().kind == SqlKind.GROUPING
                ? SqlStdOperatorTable.COUNT
                : call.getAggregation(),
            call.getType(),
            call.isDistinct());
    // A percentile is of its sort key.
    Stream<Integer> sortKey =
        call.getAggregation().isPercentile()
            ? call.getCollation().getKeys().stream()
            : Stream.empty();
    int[] arguments =
        Stream.concat(sortKey, call.getArgList().stream()).mapToInt(column -> column).toArray();
    boolean ordered = !call.getCollation().getFieldCollations().isEmpty();
    return run ->
        new Accumulator() {
          private final Accumulator inner = plain.apply(run);
          private final List<@Nullable Object[]> waiting = new ArrayList<>(0);

          @Override
          public void add(@Nullable Object[] row) {
            if (call.filterArg >= 0 && !Boolean.TRUE.equals(row[call.filterArg])) {
              return;
            }
            if (ordered) {
              run.hold(row);
              waiting.add(row);
            } else {
              pass(row);
            }
          }

          @Override
          public @Nullable Object result() {
            waiting.stream()
                .sorted(Sorting.order(call.getCollation().getFieldCollations()))
                .forEach(this::pass);
            return inner.result();
          }

          private void pass(@Nullable Object[] row) {
            @Nullable Object[] values = new Object[arguments.length];
            Arrays.setAll(values, i -> row[arguments[i]]);
            inner.add(values);
          }
        };
  }
}
