package dev.lockstep.sink.internal.sql;

import dev.lockstep.table.Filter;
import dev.lockstep.table.internal.scan.StoredFilter;
import java.math.BigDecimal;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.flink.table.expressions.CallExpression;
import org.apache.flink.table.expressions.FieldReferenceExpression;
import org.apache.flink.table.expressions.ResolvedExpression;
import org.apache.flink.table.expressions.ValueLiteralExpression;
import org.apache.flink.table.functions.BuiltInFunctionDefinitions;
import org.apache.flink.table.functions.FunctionDefinition;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeFamily;
import org.apache.flink.table.types.logical.RowType;

/** Finds the filters that a scan can use: comparisons of a column with a constant. */
final class PushedFilters {
  private static final Map<FunctionDefinition, Filter.Comparison> COMPARISONS =
      Map.of(
          BuiltInFunctionDefinitions.LESS_THAN, Filter.Comparison.LESS_THAN,
          BuiltInFunctionDefinitions.LESS_THAN_OR_EQUAL, Filter.Comparison.AT_MOST,
          BuiltInFunctionDefinitions.EQUALS, Filter.Comparison.EQUAL_TO,
          BuiltInFunctionDefinitions.GREATER_THAN_OR_EQUAL, Filter.Comparison.AT_LEAST,
          BuiltInFunctionDefinitions.GREATER_THAN, Filter.Comparison.GREATER_THAN);

  private PushedFilters() {}

  /**
   * Nothing unless Lockstep compares exactly as Flink does, which rules out floats for NaN's sake.
   */
  static Optional<StoredFilter> translate(ResolvedExpression expression, RowType columns) {
    if (!(expression instanceof CallExpression call)) {
      return Optional.empty();
    }
    Filter.Comparison comparison = COMPARISONS.get(call.getFunctionDefinition());
    if (comparison == null) {
      return Optional.empty();
    }
    List<ResolvedExpression> sides = call.getResolvedChildren();
    return translate(sides.get(0), comparison, sides.get(1), columns)
        .or(() -> translate(sides.get(1), mirrored(comparison), sides.get(0), columns));
  }

  private static Optional<StoredFilter> translate(
      ResolvedExpression left,
      Filter.Comparison comparison,
      ResolvedExpression right,
      RowType columns) {
    if (left instanceof FieldReferenceExpression column
        && right instanceof ValueLiteralExpression literal
        && columns.getFieldIndex(column.getName()) >= 0) {
      LogicalType type = columns.getTypeAt(columns.getFieldIndex(column.getName()));
      return constant(type, literal)
          .map(value -> StoredFilter.of(column.getName(), comparison, value))
          .filter(filter -> filter.fits(type));
    }
    return Optional.empty();
  }

  private static Optional<?> constant(LogicalType column, ValueLiteralExpression literal) {
    LogicalType given = literal.getOutputDataType().getLogicalType();
    if (column.is(LogicalTypeFamily.EXACT_NUMERIC) && given.is(LogicalTypeFamily.EXACT_NUMERIC)) {
      return literal.getValueAs(BigDecimal.class);
    }
    if (column.is(LogicalTypeFamily.CHARACTER_STRING)
        && given.is(LogicalTypeFamily.CHARACTER_STRING)) {
      return literal.getValueAs(String.class);
    }
    if (column.getTypeRoot() != given.getTypeRoot()) {
      return Optional.empty();
    }
    return switch (column.getTypeRoot()) {
      case BOOLEAN -> literal.getValueAs(Boolean.class);
      case DATE -> literal.getValueAs(LocalDate.class);
      case TIMESTAMP_WITHOUT_TIME_ZONE -> literal.getValueAs(LocalDateTime.class);
      case TIMESTAMP_WITH_LOCAL_TIME_ZONE -> literal.getValueAs(Instant.class);
      default -> Optional.empty();
    };
  }

  private static Filter.Comparison mirrored(Filter.Comparison comparison) {
    return switch (comparison) {
      case LESS_THAN -> Filter.Comparison.GREATER_THAN;
      case AT_MOST -> Filter.Comparison.AT_LEAST;
      case EQUAL_TO -> Filter.Comparison.EQUAL_TO;
      case AT_LEAST -> Filter.Comparison.AT_MOST;
      case GREATER_THAN -> Filter.Comparison.LESS_THAN;
    };
  }
}
