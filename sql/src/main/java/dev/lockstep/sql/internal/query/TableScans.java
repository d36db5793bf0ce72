package dev.lockstep.sql.internal.query;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Iterators;
import com.google.common.collect.Lists;
import dev.lockstep.committer.Scan;
import dev.lockstep.sql.internal.value.Casts;
import dev.lockstep.sql.internal.value.SqlError;
import dev.lockstep.sql.internal.value.StoredValues;
import dev.lockstep.table.Filter;
import dev.lockstep.table.RowReader;
import dev.lockstep.table.internal.schema.Field;
import dev.lockstep.table.internal.schema.Schema;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.IntUnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.calcite.plan.RelOptUtil;
import org.apache.calcite.rel.core.TableScan;
import org.apache.calcite.rel.type.RelDataType;
import org.apache.calcite.rex.RexCall;
import org.apache.calcite.rex.RexInputRef;
import org.apache.calcite.rex.RexNode;
import org.apache.calcite.sql.SqlKind;
import org.apache.calcite.sql.type.SqlTypeName;
import org.apache.calcite.sql.type.SqlTypeUtil;
import org.apache.calcite.util.ImmutableBitSet;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeRoot;
import org.apache.flink.util.function.SupplierWithException;
import org.jspecify.annotations.Nullable;

/** Reads a table of the warehouse: by keys if its conditions give them, else with filters. */
record TableScans(Scalars scalars, TableScan rel, Source.Stored source, ImmutableBitSet needed) {
  private static final int MOST_KEYS = 100_000;

  private static final Map<SqlKind, Filter.Comparison> COMPARISONS =
      Map.of(
          SqlKind.LESS_THAN,
          Filter.Comparison.LESS_THAN,
          SqlKind.LESS_THAN_OR_EQUAL,
          Filter.Comparison.AT_MOST,
          SqlKind.EQUALS,
          Filter.Comparison.EQUAL_TO,
          SqlKind.GREATER_THAN_OR_EQUAL,
          Filter.Comparison.AT_LEAST,
          SqlKind.GREATER_THAN,
          Filter.Comparison.GREATER_THAN);

  /** A comparison of a column itself, with a constant that storage compares as SQL does. */
  private record Bound(int column, SqlKind kind, RexNode constant) {}

  /** Every condition is also applied to the rows, so storage may return more than match. */
  Operator compile(List<RexNode> conditions, Outline.Line line) {
    Optional<Function<Execution, List<@Nullable Object[]>>> keys =
        listedKeys(conditions).or(() -> probedKeys(conditions));
    if (keys.isPresent()) {
      line.describe(() -> "Look up %s by key".formatted(source.table().layout().name()));
      return Conditions.filter(scalars, run -> lookUp(keys.get().apply(run), run), conditions);
    }
    List<Bound> bounds =
        conditions.stream()
            .filter(
                condition -> !Conditions.isCorrelated(condition) && Probe.in(condition).isEmpty())
            .flatMap(condition -> bound(condition).stream())
            .toList();
    line.describe(
        () ->
            "Scan %s for %s"
                    .formatted(source.table().layout().name(), namesOf(needed.asList().stream()))
                + (bounds.isEmpty()
                    ? ""
                    : ", pruned by " + namesOf(bounds.stream().map(Bound::column))));
    List<Expression> constants = bounds.stream().map(this::valueOf).toList();
    return Conditions.apply(
        scalars,
        rel,
        run -> scan(bounds, Expression.all(constants, new Object[0], run), run),
        conditions);
  }

  /** From {@code key = constant} and {@code key IN (constants)} on each column of the key. */
  private Optional<Function<Execution, List<@Nullable Object[]>>> listedKeys(
      List<RexNode> conditions) {
    Map<Integer, List<Expression>> choices = new HashMap<>();
    for (RexNode condition : conditions) {
      if (condition instanceof RexCall call
          && Intrinsic.of(call.getOperator()).equals(Optional.of(Intrinsic.IN_LIST))
          && bare(call.getOperands().get(0)) instanceof RexInputRef column) {
        ValueList list = scalars.listOf(call);
        Comparer comparer = Comparer.of(column.getType(), list.type());
        if (comparer.left().equals(Conversion.NONE)
            && isAlike(column.getType(), column.getType())
            && !SqlTypeUtil.isApproximateNumeric(list.type())) {
          choices.putIfAbsent(
              column.getIndex(), Lists.transform(list.elements(), comparer.right()::after));
        }
      }
      List<RexNode> alternatives = RelOptUtil.disjunctions(condition);
      List<Bound> equalities =
          alternatives.stream()
              .flatMap(each -> bound(each).stream())
              .filter(bound -> bound.kind == SqlKind.EQUALS)
              .toList();
      if (Probe.in(condition).isEmpty()
          && equalities.size() == alternatives.size()
          && equalities.stream().map(Bound::column).distinct().count() == 1) {
        choices.putIfAbsent(
            equalities.get(0).column, equalities.stream().map(this::valueOf).toList());
      }
    }
    if (key().isEmpty()
        || !choices.keySet().containsAll(key())
        || key().stream()
                .mapToDouble(column -> requireNonNull(choices.get(column)).size())
                .reduce(1, (a, b) -> a * b)
            > MOST_KEYS) {
      return Optional.empty();
    }
    List<List<Expression>> combinations =
        Lists.cartesianProduct(key().stream().map(choices::get).toList());
    return Optional.of(
        run ->
            combinations.stream()
                .map(values -> Expression.all(values, new Object[0], run))
                .toList());
  }

  /** From a join, with constants for the columns that it leaves out. */
  private Optional<Function<Execution, List<@Nullable Object[]>>> probedKeys(
      List<RexNode> conditions) {
    List<Bound> equalities =
        conditions.stream()
            .flatMap(condition -> bound(condition).stream())
            .filter(bound -> bound.kind == SqlKind.EQUALS && key().contains(bound.column))
            .toList();
    for (Probe probe :
        conditions.stream()
            .flatMap(condition -> Probe.in(condition).stream())
            .map(part -> part.probe)
            .distinct()
            .toList()) {
      Map<Integer, Expression> values = new HashMap<>();
      for (Bound bound : equalities) {
        if (!(bound.constant instanceof Probe.Part part)) {
          values.put(bound.column, valueOf(bound));
        } else if (part.probe == probe) {
          values.putIfAbsent(bound.column, (offered, run) -> offered[part.position]);
        }
      }
      if (!key().isEmpty() && values.keySet().containsAll(key())) {
        probe.taken = true;
        List<Expression> columns = key().stream().map(values::get).toList();
        return Optional.of(
            run ->
                probe.offered(run).stream()
                    .map(offered -> Expression.all(columns, offered, run))
                    .toList());
      }
    }
    return Optional.empty();
  }

  private Optional<Bound> bound(RexNode condition) {
    return Conditions.Comparison.of(condition)
        .filter(each -> COMPARISONS.containsKey(each.kind()))
        .flatMap(
            each ->
                bare(each.column()) instanceof RexInputRef input
                        && (isAlike(input.getType(), each.constant().getType())
                            || isBoundFor(input.getType(), each.constant().getType())
                            || isTimeFor(input.getType(), each.constant().getType()))
                    ? Optional.of(new Bound(input.getIndex(), each.kind(), each.constant()))
                    : Optional.empty());
  }

  private Expression valueOf(Bound bound) {
    return scalars.comparable(bound.constant, RexInputRef.of(bound.column, rel.getRowType()));
  }

  /** Without the casts that change no value. */
  private static RexNode bare(RexNode column) {
    return column instanceof RexCall cast
            && cast.isA(SqlKind.CAST)
            && isAlike(cast.getType(), cast.getOperands().get(0).getType())
        ? bare(cast.getOperands().get(0))
        : column;
  }

  /** A parameter with an offset takes the type of any timestamp. */
  private static boolean isBoundFor(RelDataType column, RelDataType constant) {
    return constant.getSqlTypeName() == SqlTypeName.TIMESTAMP_TZ && SqlTypeUtil.isTimestamp(column);
  }

  /** Text, a date or a local time, where the comparison converts it and leaves the column alone. */
  private static boolean isTimeFor(RelDataType column, RelDataType constant) {
    return TypeRules.isPoint(column)
        && (TypeRules.isPoint(constant) || SqlTypeUtil.isCharacter(constant))
        && Conversion.toCompare(column, constant).equals(Conversion.NONE);
  }

  /** Whether a cast between the two changes no value, unless it fails. */
  private static boolean isAlike(RelDataType a, RelDataType b) {
    return SqlTypeUtil.isExactNumeric(a)
        ? SqlTypeUtil.isExactNumeric(b)
        : SqlTypeUtil.isCharacter(a)
            ? SqlTypeUtil.isCharacter(b)
            : SqlTypeUtil.isBinary(a)
                ? SqlTypeUtil.isBinary(b)
                : a.getSqlTypeName() == b.getSqlTypeName()
                    && (SqlTypeUtil.isDatetime(a) || SqlTypeUtil.isBoolean(a));
  }

  private Iterator<@Nullable Object[]> lookUp(List<@Nullable Object[]> keys, Execution run) {
    List<Integer> columns = key();
    List<List<Object>> possible =
        keys.stream()
            .map(
                key ->
                    IntStream.range(0, key.length)
                        .mapToObj(i -> constant(key[i], columns.get(i), run))
                        .flatMap(Optional::stream)
                        .toList())
            .filter(key -> key.size() == columns.size())
            .toList();
    return rows(() -> reads(run).lookUp(source.table(), possible), column -> column, run);
  }

  private Iterator<@Nullable Object[]> scan(
      List<Bound> bounds, @Nullable Object[] constants, Execution run) {
    List<String> names = rel.getRowType().getFieldNames();
    return rows(
        () -> {
          Scan scan =
              reads(run)
                  .scan(source.table())
                  .select(needed.asList().stream().map(names::get).toArray(String[]::new));
          for (int i = 0; i < constants.length; i++) {
            Bound bound = bounds.get(i);
            Optional<Object> constant = constant(constants[i], bound.column, run);
            scan =
                constant.isEmpty()
                    ? scan
                    : scan.where(
                        new Filter(
                            names.get(bound.column),
                            requireNonNull(COMPARISONS.get(bound.kind)),
                            constant.get()));
          }
          return scan.open();
        },
        needed::indexOf,
        run);
  }

  /**
   * Empty if the column cannot hold the value. Its declared length is no bar, as writers may exceed
   * it.
   */
  private Optional<Object> constant(@Nullable Object value, int column, Execution run) {
    try {
      LogicalType type = Types.of(rel.getRowType().getFieldList().get(column).getType());
      return Optional.ofNullable(
              type.isAnyOf(LogicalTypeRoot.VARCHAR, LogicalTypeRoot.VARBINARY)
                  ? value
                  : Casts.cast(value, type, run.zone()))
          .map(StoredValues::constant);
    } catch (SqlError e) {
      return Optional.empty();
    }
  }

  private Iterator<@Nullable Object[]> rows(
      SupplierWithException<RowReader, IOException> opener,
      IntUnaryOperator position,
      Execution run) {
    RowReader reader;
    try {
      reader = opener.get();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    List<Field> fields = source.table().layout().schema().fields();
    int[] columns = needed.toArray();
    List<Function<RowData, @Nullable Object>> readers =
        Arrays.stream(columns)
            .mapToObj(
                column ->
                    StoredValues.reader(fields.get(column).type(), position.applyAsInt(column)))
            .toList();
    return Iterators.transform(
        Operator.pulling(run, reader::next),
        stored -> {
          @Nullable Object[] row = new Object[fields.size()];
          for (int i = 0; i < columns.length; i++) {
            row[columns[i]] = readers.get(i).apply(stored);
          }
          return row;
        });
  }

  private List<String> namesOf(Stream<Integer> columns) {
    return columns.distinct().map(rel.getRowType().getFieldNames()::get).toList();
  }

  private Reads reads(Execution run) {
    return source.past() ? Reads.SNAPSHOT : run.reads;
  }

  private List<Integer> key() {
    Schema schema = source.table().layout().schema();
    return schema.key().stream().map(schema::positionOf).toList();
  }
}
