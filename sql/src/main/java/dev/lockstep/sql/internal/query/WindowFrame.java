package dev.lockstep.sql.internal.query;

import static java.util.Objects.requireNonNull;

import com.google.common.primitives.Ints;
import dev.lockstep.sql.internal.value.Numbers;
import dev.lockstep.sql.internal.value.SqlError;
import dev.lockstep.sql.internal.value.Times;
import java.math.BigDecimal;
import java.time.LocalDate;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.function.IntPredicate;
import java.util.stream.Stream;
import org.apache.calcite.rel.RelFieldCollation;
import org.apache.calcite.rex.RexFieldCollation;
import org.apache.calcite.rex.RexLiteral;
import org.apache.calcite.rex.RexWindow;
import org.apache.calcite.rex.RexWindowBound;
import org.jspecify.annotations.Nullable;

/**
 * Finds the rows of a sorted partition that a window function sees from one of them. Rows are given
 * by their sort keys.
 */
record WindowFrame(RexWindow window) {
  WindowFrame {
    if (Stream.of(window.getLowerBound(), window.getUpperBound())
        .map(RexWindowBound::getOffset)
        .anyMatch(offset -> offset != null && !(offset instanceof RexLiteral))) {
      throw SqlError.notSupported("A window whose offset is no constant");
    }
  }

  /** The position of the frame's first row. */
  int start(List<@Nullable Object[]> keys, int at, int firstPeer, Execution run) {
    return edge(
        window.getLowerBound(),
        keys,
        at,
        window.isRows() ? at : firstPeer,
        order -> order >= 0,
        run);
  }

  /** The position after its last row. */
  int end(List<@Nullable Object[]> keys, int at, int pastPeers, Execution run) {
    return edge(
        window.getUpperBound(),
        keys,
        at,
        window.isRows() ? at + 1 : pastPeers,
        order -> order > 0,
        run);
  }

  /** {@code isPast} takes how a row sorts against the bound's value. */
  private int edge(
      RexWindowBound bound,
      List<@Nullable Object[]> keys,
      int at,
      int current,
      IntPredicate isPast,
      Execution run) {
    if (bound.isUnbounded()) {
      return bound.isPreceding() ? 0 : keys.size();
    }
    Object offset =
        bound.getOffset() instanceof RexLiteral literal ? Literals.valueOf(literal) : null;
    if (window.isRows() && offset instanceof Number rows) {
      return Ints.constrainToRange(
          Ints.saturatedCast(current + (bound.isPreceding() ? -1 : 1) * rows.longValue()),
          0,
          keys.size());
    }
    if (offset == null || keys.get(at)[0] == null) {
      return current;
    }
    RexFieldCollation key = window.orderKeys.get(0);
    Comparator<@Nullable Object[]> order =
        Sorting.order(
            List.of(new RelFieldCollation(0, key.getDirection(), key.getNullDirection())));
    Object value = requireNonNull(keys.get(at)[0]);
    Object[] limit = {
      moved(value, offset, bound.isPreceding() == key.getDirection().isDescending() ? 1 : -1, run)
    };
    return -1
        - Collections.binarySearch(
            keys,
            limit,
            (row, unused) ->
                isPast.test(order.compare(new Object[] {comparable(row[0])}, limit)) ? 1 : -1);
  }

  private static Object moved(Object value, Object offset, long sign, Execution run) {
    return value instanceof Number number
        ? Numbers.Operation.ADD.apply(
            number instanceof Long ? Numbers.decimal(number) : number,
            Numbers.Operation.MULTIPLY.apply((Number) offset, sign))
        : Times.plus(
            requireNonNull(comparable(value)),
            Times.times(offset, BigDecimal.valueOf(sign)),
            run.zone());
  }

  /** A date that has been moved by hours is a timestamp. */
  private static @Nullable Object comparable(@Nullable Object key) {
    return key instanceof LocalDate date ? date.atStartOfDay() : key;
  }
}
