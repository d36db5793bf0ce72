package dev.lockstep.sql.internal.query;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Lists;
import dev.lockstep.sql.internal.value.Casts;
import dev.lockstep.sql.internal.value.Numbers;
import dev.lockstep.sql.internal.value.SqlError;
import dev.lockstep.sql.internal.value.Values;
import java.math.RoundingMode;
import java.time.OffsetDateTime;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.apache.calcite.rel.type.RelDataType;
import org.apache.calcite.rex.RexCall;
import org.apache.calcite.rex.RexCorrelVariable;
import org.apache.calcite.rex.RexFieldAccess;
import org.apache.calcite.rex.RexInputRef;
import org.apache.calcite.rex.RexLiteral;
import org.apache.calcite.rex.RexNode;
import org.apache.calcite.rex.RexSubQuery;
import org.apache.calcite.rex.RexUtil;
import org.apache.calcite.sql.SqlKind;
import org.apache.calcite.sql.type.SqlTypeName;
import org.apache.calcite.sql.type.SqlTypeUtil;
import org.apache.flink.table.types.logical.DecimalType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeRoot;
import org.jspecify.annotations.Nullable;

/**
 * Compiles expressions: their logic, comparisons and casts here, and their functions in {@link
 * Calls}.
 */
final class Scalars {
  static final Expression NULL = (row, run) -> null;

  /** Each can stand for those before it. */
  private static final List<SqlTypeName> TIMES =
      List.of(SqlTypeName.DATE, SqlTypeName.TIMESTAMP, SqlTypeName.TIMESTAMP_WITH_LOCAL_TIME_ZONE);

  private final Compiler compiler;

  Scalars(Compiler compiler) {
    this.compiler = compiler;
  }

  Expression compile(RexNode node) {
    if (node instanceof RexInputRef input) {
      int position = input.getIndex();
      return (row, run) -> row[position];
    }
    if (node instanceof RexLiteral literal) {
      Object value = Literals.valueOf(literal);
      return (row, run) -> value;
    }
    if (node instanceof RexFieldAccess access) {
      return field(access);
    }
    if (node instanceof RexSubQuery subquery) {
      return new Subquery(this, subquery, compiler.compile(subquery.rel));
    }
    if (node instanceof RexCall call) {
      return call(call);
    }
    throw SqlError.notSupported("The expression " + node);
  }

  /** With its value cast to a type, unless it has that. */
  Expression as(RelDataType type, RexNode node) {
    return SqlTypeUtil.equalSansNullability(type, node.getType())
            || (SqlTypeUtil.isCharacter(type) && SqlTypeUtil.isCharacter(node.getType()))
        ? compile(node)
        : cast(node, Types.of(type));
  }

  /** With its value in a form that compares and hashes like another expression's. */
  Expression comparable(RexNode node, RexNode other) {
    RelDataType own = node.getType();
    SqlTypeName theirs = other.getType().getSqlTypeName();
    if (TIMES.contains(theirs) && TIMES.indexOf(own.getSqlTypeName()) < TIMES.indexOf(theirs)) {
      return cast(
          node,
          Types.of(
              theirs == SqlTypeName.DATE
                  ? other.getType()
                  : Types.FACTORY.createSqlType(theirs, 9)));
    }
    return SqlTypeUtil.isApproximateNumeric(other.getType()) && SqlTypeUtil.isExactNumeric(own)
        ? as(Types.FACTORY.createSqlType(SqlTypeName.DOUBLE), node)
        : compile(node);
  }

  /**
   * A result of arithmetic, in its type. A quotient or a product may have more decimals than that.
   */
  static @Nullable Object rounded(Object value, LogicalType type, Execution run) {
    if (type instanceof DecimalType decimal
        && value instanceof Number number
        && Double.isFinite(number.doubleValue())) {
      return Casts.cast(
          Numbers.round(Numbers.decimal(number), decimal.getScale(), RoundingMode.HALF_UP),
          type,
          run.zone());
    }
    return Casts.cast(value, type, run.zone());
  }

  private Expression call(RexCall call) {
    List<RexNode> operands = call.getOperands();
    if (isParameter(call)) {
      Expression given = parameter(call);
      return (row, run) ->
          given.of(row, run) instanceof OffsetDateTime both
              ? both.toLocalDateTime()
              : given.of(row, run);
    }
    if (call.getOperator().getName().equals(Functions.LAZY)) {
      Expression value = compile(operands.get(0));
      return (row, run) -> (Supplier<@Nullable Object>) () -> value.of(row, run);
    }
    return switch (call.getKind()) {
      case AND, OR -> junction(operands.stream().map(this::compile).toList(), call.isA(SqlKind.OR));
      case IS_NULL, IS_NOT_NULL, IS_TRUE, IS_NOT_TRUE, IS_FALSE, IS_NOT_FALSE ->
          test(call.getKind(), compile(operands.get(0)));
      case EQUALS,
          NOT_EQUALS,
          LESS_THAN,
          LESS_THAN_OR_EQUAL,
          GREATER_THAN,
          GREATER_THAN_OR_EQUAL,
          IS_DISTINCT_FROM,
          IS_NOT_DISTINCT_FROM ->
          comparison(
              call.getKind(),
              comparable(operands.get(0), operands.get(1)),
              comparable(operands.get(1), operands.get(0)));
      case CASE ->
          choice(
              IntStream.range(0, operands.size())
                  .mapToObj(
                      i ->
                          i % 2 == 0 && i < operands.size() - 1
                              ? compile(operands.get(i))
                              : as(call.getType(), operands.get(i)))
                  .toList());
      case COALESCE, NVL ->
          firstPresent(operands.stream().map(operand -> as(call.getType(), operand)).toList());
      case CAST -> cast(operands.get(0), Types.of(call.getType()));
      case SAFE_CAST -> orNull(compile(operands.get(0)), Types.of(call.getType()));
      case SEARCH -> compile(RexUtil.expandSearch(Compiler.REX, null, call));
      case ROW, ARRAY_VALUE_CONSTRUCTOR, MAP_VALUE_CONSTRUCTOR -> collection(call);
      default -> Calls.compile(call, operands.stream().map(this::compile).toList());
    };
  }

  static boolean isTrue(SqlKind comparison, int order) {
    return switch (comparison) {
      case EQUALS, IS_NOT_DISTINCT_FROM -> order == 0;
      case LESS_THAN -> order < 0;
      case LESS_THAN_OR_EQUAL -> order <= 0;
      case GREATER_THAN -> order > 0;
      case GREATER_THAN_OR_EQUAL -> order >= 0;
      default -> order != 0;
    };
  }

  private static Expression comparison(SqlKind kind, Expression left, Expression right) {
    boolean takesNulls = kind == SqlKind.IS_DISTINCT_FROM || kind == SqlKind.IS_NOT_DISTINCT_FROM;
    return (row, run) -> {
      Object a = left.of(row, run);
      Object b = right.of(row, run);
      if (a == null || b == null) {
        return takesNulls ? (Object) isTrue(kind, a == null && b == null ? 0 : 1) : null;
      }
      return isTrue(kind, Values.compare(a, b));
    };
  }

  /** It ends at the first operand that is {@code decisive}. */
  private static Expression junction(List<Expression> operands, boolean decisive) {
    return (row, run) -> {
      Boolean result = !decisive;
      for (Expression operand : operands) {
        if (!(operand.of(row, run) instanceof Boolean truth)) {
          result = null;
        } else if (truth == decisive) {
          return decisive;
        }
      }
      return result;
    };
  }

  private static Expression test(SqlKind kind, Expression operand) {
    Boolean wanted = kind.name().endsWith("NULL") ? null : kind.name().endsWith("TRUE");
    boolean negated = kind.name().contains("_NOT_");
    return (row, run) -> Objects.equals(operand.of(row, run), wanted) != negated;
  }

  private static Expression choice(List<Expression> operands) {
    return (row, run) -> {
      int at = 0;
      while (at < operands.size() - 1 && !operands.get(at).holds(row, run)) {
        at += 2;
      }
      return operands.get(Math.min(at + 1, operands.size() - 1)).of(row, run);
    };
  }

  private static Expression firstPresent(List<Expression> operands) {
    return (row, run) ->
        operands.stream()
            .map(operand -> operand.of(row, run))
            .filter(Objects::nonNull)
            .findFirst()
            .orElse(null);
  }

  /** The date of a timestamp is no loss, if a cast asks for it. */
  private Expression cast(RexNode node, LogicalType type) {
    Expression value = isParameter(node) ? parameter((RexCall) node) : compile(node);
    boolean takesDate = type.is(LogicalTypeRoot.DATE) && SqlTypeUtil.isDatetime(node.getType());
    return (row, run) -> {
      Object given = value.of(row, run);
      return takesDate && given != null
          ? Casts.local(given, run.zone()).toLocalDate()
          : Casts.cast(given, type, run.zone());
    };
  }

  private static Expression orNull(Expression value, LogicalType type) {
    return (row, run) -> {
      Object given = value.of(row, run);
      try {
        return Casts.cast(given, type, run.zone());
      } catch (SqlError e) {
        return null;
      }
    };
  }

  private Expression collection(RexCall call) {
    List<Expression> parts = call.getOperands().stream().map(this::compile).toList();
    LogicalType type = Types.of(call.getType());
    return (row, run) -> {
      List<@Nullable Object> values = Arrays.asList(Expression.all(parts, row, run));
      if (!call.isA(SqlKind.MAP_VALUE_CONSTRUCTOR)) {
        return Casts.cast(values, type, run.zone());
      }
      Map<@Nullable Object, @Nullable Object> map = new LinkedHashMap<>();
      Lists.partition(values, 2).forEach(entry -> map.put(entry.get(0), entry.get(1)));
      if (2 * map.size() < values.size()) {
        throw new SqlError(SqlError.BAD_DATA, "A MAP has a key twice. Give each once.");
      }
      return Casts.cast(map, type, run.zone());
    };
  }

  private Expression field(RexFieldAccess access) {
    int position = access.getField().getIndex();
    if (!(access.getReferenceExpr() instanceof RexCorrelVariable variable)) {
      Expression holder = compile(access.getReferenceExpr());
      return (row, run) ->
          holder.of(row, run) instanceof List<?> fields ? fields.get(position) : null;
    }
    compiler.requireBound(variable, access.getField());
    return (row, run) -> ((Object[]) requireNonNull(run.shared.get(variable.id)))[position];
  }

  private static boolean isParameter(RexNode node) {
    return node instanceof RexCall call && call.getOperator().getName().equals(Functions.PARAMETER);
  }

  private static Expression parameter(RexCall call) {
    int index = RexLiteral.intValue(call.getOperands().get(0));
    return (row, run) -> run.parameter(index);
  }
}
