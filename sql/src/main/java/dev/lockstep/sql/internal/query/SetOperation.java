package dev.lockstep.sql.internal.query;

import com.google.common.collect.HashMultiset;
import com.google.common.collect.Iterators;
import com.google.common.collect.Multiset;
import dev.lockstep.sql.internal.value.Values;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Set;
import org.apache.calcite.rel.core.SetOp;
import org.apache.calcite.sql.SqlKind;
import org.jspecify.annotations.Nullable;

/** UNION, INTERSECT and EXCEPT. */
record SetOperation(SetOp operation, List<Operator> inputs) implements Operator {
  @Override
  public Iterator<@Nullable Object[]> open(Execution run) {
    if (operation.kind == SqlKind.UNION) {
      return distinct(Operator.flatMap(inputs.iterator(), input -> input.open(run)), run);
    }
    Iterator<@Nullable Object[]> rows = distinct(inputs.get(0).open(run), run);
    for (Operator input : inputs.subList(1, inputs.size())) {
      Multiset<List<@Nullable Object>> others =
          HashMultiset.create(input.list(run).stream().map(Values::keys).toList());
      rows =
          Iterators.filter(
              rows,
              row -> others.remove(Values.keys(row)) == (operation.kind == SqlKind.INTERSECT));
    }
    return rows;
  }

  private Iterator<@Nullable Object[]> distinct(Iterator<@Nullable Object[]> rows, Execution run) {
    Set<List<@Nullable Object>> seen = new HashSet<>();
    return operation.all
        ? rows
        : Iterators.filter(rows, row -> seen.add(Values.keys(row)) && run.hold(row) > 0);
  }
}
