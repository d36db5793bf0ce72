package dev.lockstep.sql.internal.query;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Lists;
import dev.lockstep.sql.internal.value.BoundValue;
import dev.lockstep.sql.internal.value.SqlError;
import dev.lockstep.sql.internal.value.Values;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.calcite.rel.core.CorrelationId;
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
import org.apache.calcite.sql.type.SqlTypeUtil;
import org.jspecify.annotations.Nullable;

/**
 * Compiles expressions: their logic, comparisons and casts here, and their functions in {@link
 * Calls}.
 */
final class Scalars {
  static final Expression NULL = (row, run) -> null;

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
      return new Subquery(this, subquery, compiler.compileSubquery(subquery));
    }
    if (node instanceof RexCall call) {
      return call(call);
    }
    throw SqlError.notSupported("The expression " + node);
  }

  /**
   * Of a projection. A lazy one is worked out later, so it binds its row to the variables again.
   */
  Expression column(RexNode node, Set<CorrelationId> variables) {
    if (!(node instanceof RexCall call && call.getOperator().getName().equals(Functions.LAZY))) {
      return compile(node);
    }
    Expression value = compile(call.getOperands().get(0));
    boolean bound = TypeRules.isBound(call.getType());
    return (row, run) ->
        (Supplier<@Nullable Object>)
            () -> {
              variables.forEach(variable -> run.shared.put(variable, row));
              return bound ? BoundValue.of(value.of(row, run)) : value.of(row, run);
            };
  }

  /** With its value cast to a type, unless it has that. */
  Expression as(RelDataType type, RexNode node) {
    return Conversion.widening(node.getType(), type).after(compile(node));
  }

  /** With its value in a form that compares and hashes like another expression's. */
  Expression comparable(RexNode node, RexNode other) {
    return Conversion.toCompare(node.getType(), other.getType()).after(compile(node));
  }

  /** Of a call of {@link Intrinsic#IN_LIST}. */
  ValueList listOf(RexCall call) {
    return compiler.lists.get(RexLiteral.intValue(call.getOperands().get(1)));
  }

  private Expression call(RexCall call) {
    List<RexNode> operands = call.getOperands();
    Optional<Intrinsic> intrinsic = Intrinsic.of(call.getOperator());
    if (intrinsic.isPresent()) {
      return new Intrinsics(this, call).compile(intrinsic.get());
    }
    if (call.getOperator() instanceof NativeFunction function) {
      return function.compile(call, operands.stream().map(this::compile).toList());
    }
    if (call.getOperator().getName().equals(Functions.PARAMETER)) {
      int index = RexLiteral.intValue(operands.get(0));
      return (row, run) -> run.parameter(index);
    }
    if (call.getOperator().getName().equals("||") && SqlTypeUtil.isArray(call.getType())) {
      return joined(as(call.getType(), operands.get(0)), as(call.getType(), operands.get(1)));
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
          comparison(call.getKind(), operands.get(0), operands.get(1));
      case CASE ->
          choice(
              IntStream.range(0, operands.size())
                  .mapToObj(
                      i ->
                          i % 2 == 0 && i < operands.size() - 1
                              ? compile(operands.get(i))
                              : as(call.getType(), operands.get(i)))
                  .toList());
      case COALESCE -> new Intrinsics(this, call).compile(Intrinsic.COALESCE);
      case CAST, SAFE_CAST -> cast(operands.get(0), call.getType(), call.isA(SqlKind.SAFE_CAST));
      case SEARCH -> compile(RexUtil.expandSearch(Compiler.REX, null, call));
      case ROW, ARRAY_VALUE_CONSTRUCTOR, MAP_VALUE_CONSTRUCTOR -> collection(call);
      default -> Calls.compile(call, operands.stream().map(this::compile).toList());
    };
  }

  /** Rows that are not written out are equal as whole values, nulls and all. */
  private Expression comparison(SqlKind kind, RexNode first, RexNode second) {
    Expression left = comparable(first, second);
    Expression right = comparable(second, first);
    boolean takesNulls = kind == SqlKind.IS_DISTINCT_FROM || kind == SqlKind.IS_NOT_DISTINCT_FROM;
    boolean byField = first.getType().isStruct() && SqlKind.ORDER_COMPARISON.contains(kind);
    return (row, run) -> {
      Object a = left.of(row, run);
      Object b = right.of(row, run);
      if (a == null || b == null) {
        return takesNulls ? (Object) Comparer.isTrue(kind, a == null && b == null ? 0 : 1) : null;
      }
      return byField
          ? Comparer.test(kind, (List<?>) a, (List<?>) b)
          : (Boolean) Comparer.isTrue(kind, Values.compare(a, b));
    };
  }

  private static Expression junction(List<Expression> operands, boolean decisive) {
    return (row, run) -> Logic.junction(decisive, operands.iterator(), each -> each.of(row, run));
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

  /** A literal is cast once, when it is first asked for. */
  private Expression cast(RexNode node, RelDataType type, boolean orNull) {
    Expression value = compile(node);
    Conversion conversion = Conversion.cast(node.getType(), type);
    Expression cast =
        (row, run) -> {
          Object given = value.of(row, run);
          try {
            return conversion.of(given, run);
          } catch (SqlError e) {
            if (orNull) {
              return null;
            }
            throw e;
          }
        };
    return node instanceof RexLiteral
        ? (row, run) -> run.once(cast, () -> Optional.ofNullable(cast.of(row, run))).orElse(null)
        : cast;
  }

  private static Expression joined(Expression left, Expression right) {
    return (row, run) -> {
      if (!(left.of(row, run) instanceof List<?> a && right.of(row, run) instanceof List<?> b)) {
        return null;
      }
      run.requireRoom(Values.bytes(a) + Values.bytes(b));
      return Stream.concat(a.stream(), b.stream()).toList();
    };
  }

  private Expression collection(RexCall call) {
    List<Expression> parts =
        IntStream.range(0, call.operandCount())
            .mapToObj(i -> as(partOf(call.getType(), i), call.getOperands().get(i)))
            .toList();
    return (row, run) -> {
      List<@Nullable Object> values = Arrays.asList(Expression.all(parts, row, run));
      run.requireRoom(Values.bytes(values));
      if (!call.isA(SqlKind.MAP_VALUE_CONSTRUCTOR)) {
        return values;
      }
      Map<@Nullable Object, @Nullable Object> map = new LinkedHashMap<>();
      Lists.partition(values, 2).forEach(entry -> map.put(entry.get(0), entry.get(1)));
      if (2 * map.size() < values.size()) {
        throw new SqlError(SqlError.BAD_DATA, "A MAP has a key twice. Give each once.");
      }
      return map;
    };
  }

  /** The type of an operand in the constructor of a row, an array or a map. */
  private static RelDataType partOf(RelDataType whole, int position) {
    if (whole.isStruct()) {
      return whole.getFieldList().get(position).getType();
    }
    return requireNonNull(
        SqlTypeUtil.isArray(whole)
            ? whole.getComponentType()
            : position % 2 == 0 ? whole.getKeyType() : whole.getValueType());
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
}
