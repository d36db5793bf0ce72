package dev.lockstep.sql.internal.query;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Iterators;
import com.google.common.collect.Ordering;
import dev.lockstep.sql.internal.value.SqlError;
import dev.lockstep.sql.internal.value.Values;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.calcite.rel.RelFieldCollation;
import org.apache.calcite.rel.core.Sort;
import org.apache.calcite.rex.RexLiteral;
import org.apache.calcite.rex.RexNode;
import org.jspecify.annotations.Nullable;

/** ORDER BY, OFFSET and LIMIT. With a limit, it holds little more than the rows that it returns. */
record Sorting(Sort sort, Operator input) implements Operator {
  private static final int LEAST_BUFFER = 4096;

  static Comparator<@Nullable Object[]> order(List<RelFieldCollation> columns) {
    List<Comparator<@Nullable Object[]>> orders = new ArrayList<>();
    for (RelFieldCollation column : columns) {
      Comparator<Object> values =
          column.getDirection().isDescending() ? (a, b) -> Values.compare(b, a) : Values::compare;
      orders.add(
          Comparator.comparing(
              row -> row[column.getFieldIndex()],
              column.nullDirection == RelFieldCollation.NullDirection.FIRST
                  ? Comparator.nullsFirst(values)
                  : Comparator.nullsLast(values)));
    }
    return Ordering.compound(orders);
  }

  @Override
  public Iterator<@Nullable Object[]> open(Execution run) {
    long skipped = count(sort.offset, 0);
    long end = skipped + count(sort.fetch, Long.MAX_VALUE / 4);
    Iterator<@Nullable Object[]> rows =
        sort.getCollation().getFieldCollations().isEmpty() ? input.open(run) : sorted(end, run);
    AtomicLong seen = new AtomicLong();
    return Iterators.filter(
        Operator.pulling(
            run, () -> seen.getAndIncrement() < end && rows.hasNext() ? rows.next() : null),
        row -> seen.get() > skipped);
  }

  private Iterator<@Nullable Object[]> sorted(long wanted, Execution run) {
    Comparator<@Nullable Object[]> order = order(sort.getCollation().getFieldCollations());
    List<@Nullable Object[]> rows = new ArrayList<>();
    input
        .open(run)
        .forEachRemaining(
            row -> {
              run.hold(row);
              rows.add(row);
              if (rows.size() > 2 * wanted + LEAST_BUFFER) {
                rows.sort(order);
                List<@Nullable Object[]> losers = rows.subList((int) wanted, rows.size());
                losers.forEach(loser -> run.release(Values.bytes(loser)));
                losers.clear();
              }
            });
    rows.sort(order);
    return rows.iterator();
  }

  private static long count(@Nullable RexNode number, long fallback) {
    if (number != null && !(number instanceof RexLiteral)) {
      throw SqlError.notSupported("A LIMIT or OFFSET that is no constant");
    }
    return number == null
        ? fallback
        : requireNonNull(((RexLiteral) number).getValueAs(BigDecimal.class))
            .min(BigDecimal.valueOf(Long.MAX_VALUE / 4))
            .longValue();
  }
}
