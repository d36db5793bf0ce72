package dev.lockstep.sql.internal.query;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Iterators;
import com.google.common.collect.Lists;
import dev.lockstep.sql.internal.value.SqlError;
import dev.lockstep.sql.internal.value.Values;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.apache.calcite.rel.RelFieldCollation;
import org.apache.calcite.rel.core.Project;
import org.apache.calcite.rex.RexInputRef;
import org.apache.calcite.rex.RexNode;
import org.apache.calcite.rex.RexOver;
import org.apache.calcite.rex.RexShuttle;
import org.apache.calcite.rex.RexWindow;
import org.apache.calcite.rex.RexWindowExclusion;
import org.apache.calcite.sql.SqlKind;
import org.jspecify.annotations.Nullable;

/** A projection with window functions. Each adds a column to the input, which is in memory. */
final class Windows implements Operator {
  private static final Set<SqlKind> POSITIONAL =
      EnumSet.of(
          SqlKind.ROW_NUMBER,
          SqlKind.RANK,
          SqlKind.DENSE_RANK,
          SqlKind.PERCENT_RANK,
          SqlKind.CUME_DIST,
          SqlKind.NTILE,
          SqlKind.NTH_VALUE,
          SqlKind.LAG,
          SqlKind.LEAD,
          SqlKind.FIRST_VALUE,
          SqlKind.LAST_VALUE);

  private final Operator input;
  private final Project project;
  private final int width;
  private final List<Window> windows = new ArrayList<>();
  private final List<Expression> columns;

  Windows(Scalars scalars, Project project, Operator input) {
    this.input = input;
    this.project = project;
    width = project.getInput().getRowType().getFieldCount();
    RexShuttle extractor =
        new RexShuttle() {
          @Override
          public RexNode visitOver(RexOver over) {
            windows.add(new Window(scalars, over, width + windows.size()));
            return new RexInputRef(width + windows.size() - 1, over.getType());
          }
        };
    columns =
        extractor.apply(project.getProjects()).stream()
            .map(column -> scalars.column(column, project.getVariablesSet()))
            .toList();
  }

  @Override
  public Iterator<@Nullable Object[]> open(Execution run) {
    Operator widened =
        each ->
            Iterators.transform(
                input.open(each),
                row -> Arrays.copyOf(row, width + windows.size(), Object[].class));
    List<@Nullable Object[]> rows = widened.list(run);
    windows.forEach(window -> window.fill(rows, run));
    return Iterators.transform(
        Compiler.binding(project.getVariablesSet(), unused -> rows.iterator()).open(run),
        row -> Expression.all(columns, row, run));
  }

  private record Member(
      @Nullable Object[] row, @Nullable Object[] order, @Nullable Object[] arguments) {}

  private static final class Window {
    private final WindowFrame frame;
    private final SqlKind kind;
    private final int column;
    private final List<Expression> partition;
    private final List<Expression> orderKeys;
    private final List<Expression> arguments;
    private final Comparator<Member> order;
    private final @Nullable Function<Execution, Accumulator> aggregate;

    Window(Scalars scalars, RexOver over, int column) {
      RexWindow window = over.getWindow();
      if (over.ignoreNulls() || window.getExclude() != RexWindowExclusion.EXCLUDE_NO_OTHER) {
        throw SqlError.notSupported("A window with IGNORE NULLS or EXCLUDE");
      }
      frame = new WindowFrame(window);
      this.kind = over.getKind();
      this.column = column;
      partition = window.partitionKeys.stream().map(scalars::compile).toList();
      orderKeys = window.orderKeys.stream().map(key -> scalars.compile(key.left)).toList();
      // Only LAG and LEAD have a third, which is their default.
      arguments =
          IntStream.range(0, over.operandCount())
              .mapToObj(
                  i ->
                      i == 2
                          ? scalars.as(over.getType(), over.getOperands().get(i))
                          : scalars.compile(over.getOperands().get(i)))
              .toList();
      order =
          Comparator.comparing(
              Member::order,
              Sorting.order(
                  IntStream.range(0, orderKeys.size())
                      .mapToObj(
                          i ->
                              new RelFieldCollation(
                                  i,
                                  window.orderKeys.get(i).getDirection(),
                                  window.orderKeys.get(i).getNullDirection()))
                      .toList()));
      aggregate =
          POSITIONAL.contains(kind)
              ? null
              : Accumulator.of(over.getAggOperator(), over.getType(), over.isDistinct());
    }

    void fill(List<@Nullable Object[]> rows, Execution run) {
      Map<List<@Nullable Object>, List<Member>> partitions = new HashMap<>();
      for (Object[] row : rows) {
        partitions
            .computeIfAbsent(
                Values.keys(Expression.all(partition, row, run)), key -> new ArrayList<>())
            .add(
                new Member(
                    row, Expression.all(orderKeys, row, run), Expression.all(arguments, row, run)));
      }
      for (List<Member> members : partitions.values()) {
        members.sort(order);
        fillPartition(members, run);
      }
    }

    private void fillPartition(List<Member> members, Execution run) {
      List<@Nullable Object[]> keys = Lists.transform(members, Member::order);
      Accumulator accumulator = null;
      long groups = 0;
      for (int at = 0, firstPeer = 0, pastPeers = 0, addedFrom = 0, addedTo = 0;
          at < members.size();
          at++) {
        if (at == pastPeers) {
          groups++;
          firstPeer = at;
          while (pastPeers < members.size()
              && order.compare(members.get(at), members.get(pastPeers)) == 0) {
            pastPeers++;
          }
        }
        int from = frame.start(keys, at, firstPeer, run);
        int to = frame.end(keys, at, pastPeers, run);
        if (aggregate != null && (accumulator == null || from != addedFrom)) {
          accumulator = aggregate.apply(run);
          addedFrom = from;
          addedTo = from;
        }
        for (; accumulator != null && addedTo < to; addedTo++) {
          run.tick();
          accumulator.add(members.get(addedTo).arguments);
        }
        members.get(at).row[column] =
            switch (kind) {
              case ROW_NUMBER -> (Object) (at + 1L);
              case RANK -> (Object) (firstPeer + 1L);
              case DENSE_RANK -> (Object) groups;
              case PERCENT_RANK -> (Object) (firstPeer / Math.max(1.0, members.size() - 1.0));
              case CUME_DIST -> (Object) ((double) pastPeers / members.size());
              case NTILE ->
                  members.get(at).arguments[0] instanceof Number tiles
                      ? (Object) tile(at, members.size(), positive(tiles))
                      : null;
              case NTH_VALUE ->
                  members.get(at).arguments[1] instanceof Number nth && positive(nth) <= to - from
                      ? members.get(from + nth.intValue() - 1).arguments[0]
                      : null;
              case LAG, LEAD -> neighbour(members, at);
              case FIRST_VALUE, LAST_VALUE ->
                  from < to
                      ? members.get(kind == SqlKind.FIRST_VALUE ? from : to - 1).arguments[0]
                      : null;
              default -> requireNonNull(accumulator).result();
            };
      }
    }

    private @Nullable Object neighbour(List<Member> members, int at) {
      @Nullable Object[] own = members.get(at).arguments;
      if (own.length > 1 && own[1] == null) {
        return null;
      }
      long position =
          at
              + (kind == SqlKind.LAG ? -1 : 1)
                  * (own.length > 1 && own[1] instanceof Number distance
                      ? distance.longValue()
                      : 1);
      return position >= 0 && position < members.size()
          ? members.get((int) position).arguments[0]
          : own.length > 2 ? own[2] : null;
    }

    /** The first tiles are one row larger, if the rows do not divide evenly. */
    private static long tile(int at, int rows, long tiles) {
      long size = rows / tiles;
      long inLarger = (rows % tiles) * (size + 1);
      return 1 + (at < inLarger ? at / (size + 1) : rows % tiles + (at - inLarger) / size);
    }

    private long positive(Number count) {
      if (count.longValue() < 1) {
        throw new SqlError(
            SqlError.OUT_OF_RANGE, "%s counts from 1, and was given %s.".formatted(kind, count));
      }
      return count.longValue();
    }
  }
}
