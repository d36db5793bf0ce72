package dev.lockstep.sql.internal.query;

import com.google.common.collect.Iterators;
import com.google.common.collect.Sets;
import dev.lockstep.sql.internal.value.Values;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.calcite.util.ImmutableBitSet;
import org.jspecify.annotations.Nullable;

/**
 * Streams one side past the other, which is in memory. If that one has taken up the probe, it is
 * read anew for each stretch of streamed rows, and holds just their matches.
 *
 * @param matches the rest of the join's condition, on a joined row
 */
record HashJoin(Input streamed, Input held, Probe probe, Expression matches) implements Operator {
  private static final int LONGEST_STRETCH = 100_000;

  /**
   * One side.
   *
   * @param columns where it stands in a joined row
   * @param kept whether its rows stay when they match none
   */
  record Input(Operator rows, ImmutableBitSet columns, boolean kept, List<Expression> keys) {}

  @Override
  public Iterator<@Nullable Object[]> open(Execution run) {
    Iterator<@Nullable Object[]> rows = streamed.rows.open(run);
    if (!probe.taken) {
      return join(rows, held.rows.list(run), run);
    }
    return Iterators.concat(
        Operator.pulling(run, () -> rows.hasNext() ? joinStretch(rows, run) : null));
  }

  private Iterator<@Nullable Object[]> joinStretch(
      Iterator<@Nullable Object[]> rows, Execution run) {
    List<@Nullable Object[]> stretch = new ArrayList<>();
    for (long bytes = 0;
        stretch.isEmpty()
            || (stretch.size() < LONGEST_STRETCH
                && run.hasRoomFor(4 * bytes)
                && rows.hasNext()); ) {
      stretch.add(rows.next());
      bytes += Values.bytes(stretch.get(stretch.size() - 1));
    }
    probe.offer(stretch.stream().map(row -> Expression.all(streamed.keys, row, run)).toList(), run);
    return run.briefly(() -> join(stretch.iterator(), held.rows.list(run), run));
  }

  private Iterator<@Nullable Object[]> join(
      Iterator<@Nullable Object[]> rows, List<@Nullable Object[]> all, Execution run) {
    Map<@Nullable List<@Nullable Object>, List<@Nullable Object[]>> index =
        Conditions.index(all, held.keys, run);
    Set<@Nullable Object[]> matched = Sets.newIdentityHashSet();
    Iterator<@Nullable Object[]> joined =
        Operator.flatMap(
            rows,
            row -> {
              Iterator<@Nullable Object[]> partners =
                  Iterators.filter(
                      index
                          .getOrDefault(Expression.key(streamed.keys, row, run), List.of())
                          .iterator(),
                      partner -> {
                        run.tick();
                        return matches.holds(combine(row, partner), run);
                      });
              if (streamed.kept && !partners.hasNext()) {
                return Iterators.<@Nullable Object[]>singletonIterator(combine(row, null));
              }
              return Iterators.transform(
                  partners,
                  partner -> {
                    if (held.kept) {
                      matched.add(partner);
                    }
                    return combine(row, partner);
                  });
            });
    return held.kept
        ? Iterators.concat(
            joined,
            Iterators.transform(
                Iterators.filter(all.iterator(), row -> !matched.contains(row)),
                row -> combine(null, row)))
        : joined;
  }

  private @Nullable Object[] combine(
      @Nullable Object @Nullable [] streamedRow, @Nullable Object @Nullable [] heldRow) {
    @Nullable Object[] joined =
        new Object[streamed.columns.cardinality() + held.columns.cardinality()];
    if (streamedRow != null) {
      System.arraycopy(streamedRow, 0, joined, streamed.columns.nth(0), streamedRow.length);
    }
    if (heldRow != null) {
      System.arraycopy(heldRow, 0, joined, held.columns.nth(0), heldRow.length);
    }
    return joined;
  }
}
