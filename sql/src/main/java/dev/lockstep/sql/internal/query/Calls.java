package dev.lockstep.sql.internal.query;

import dev.lockstep.sql.internal.value.Numbers;
import dev.lockstep.sql.internal.value.SqlError;
import dev.lockstep.sql.internal.value.Times;
import dev.lockstep.sql.internal.value.Values;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.time.DateTimeException;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.temporal.ChronoUnit;
import java.time.temporal.TemporalAmount;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.apache.calcite.rex.RexCall;
import org.apache.calcite.sql.type.SqlTypeUtil;
import org.jspecify.annotations.Nullable;

/** The functions in which Calcite would wrap a number or cut a time, and {@link TextCalls}. */
final class Calls {
  /** Its arguments are not null. */
  interface Body {
    @Nullable Object of(Object[] arguments, Execution run);
  }

  private static final Map<String, Numbers.Operation> ARITHMETIC =
      Map.of(
          "+",
          Numbers.Operation.ADD,
          "-",
          Numbers.Operation.SUBTRACT,
          "*",
          Numbers.Operation.MULTIPLY,
          "/",
          Numbers.Operation.DIVIDE,
          "MOD",
          Numbers.Operation.REMAINDER,
          "%",
          Numbers.Operation.REMAINDER);
  private static final Map<String, RoundingMode> ROUNDING =
      Map.of(
          "ROUND",
          RoundingMode.HALF_UP,
          "TRUNCATE",
          RoundingMode.DOWN,
          "FLOOR",
          RoundingMode.FLOOR,
          "CEIL",
          RoundingMode.CEILING);

  private Calls() {}

  static Expression compile(RexCall call, List<Expression> operands) {
    String name = call.getOperator().getName().toUpperCase(Locale.ROOT);
    boolean numeric =
        call.getOperands().stream()
            .allMatch(
                operand ->
                    SqlTypeUtil.isNumeric(operand.getType())
                        || SqlTypeUtil.isNull(operand.getType()));
    boolean text =
        call.getOperands().stream().noneMatch(operand -> SqlTypeUtil.isBinary(operand.getType()));
    Body body =
        Optional.ofNullable(numeric ? ofNumbers(name) : null)
            .or(() -> Optional.ofNullable(ofTimes(name)))
            .or(() -> Optional.ofNullable(ofOthers(name)))
            .or(() -> Optional.ofNullable(TransformCalls.of(name)))
            .or(() -> Optional.ofNullable(TextCalls.ofStrings(name)))
            .or(() -> Optional.ofNullable(text ? TextCalls.ofText(name) : null))
            .orElse(null);
    if (body == null) {
      return CalciteFunction.compile(call, operands);
    }
    Conversion fitting =
        SqlTypeUtil.isNumeric(call.getType()) || SqlTypeUtil.isDate(call.getType())
            ? Conversion.rounding(call.getType())
            : Conversion.NONE;
    return (row, run) ->
        fitting.of(strictly(name, body, Expression.all(operands, row, run), run), run);
  }

  /** Gives null for a null, and names the function in a failure. */
  static @Nullable Object strictly(
      String name, Body body, @Nullable Object[] arguments, Execution run) {
    try {
      Object result = Arrays.asList(arguments).contains(null) ? null : body.of(arguments, run);
      if (result instanceof Double) {
        Numbers.requireFinite(name, result, arguments);
      }
      return result;
    } catch (ArithmeticException | DateTimeException e) {
      throw new SqlError(
          SqlError.OUT_OF_RANGE,
          "%s has no result for %s: %s."
              .formatted(name, Values.quote(Arrays.asList(arguments)), e.getMessage()));
    }
  }

  private static @Nullable Body ofNumbers(String name) {
    Numbers.Operation operation = ARITHMETIC.get(name);
    if (operation != null) {
      return (a, run) ->
          a.length == 2 ? operation.apply((Number) a[0], (Number) a[1]) : negate((Number) a[0]);
    }
    RoundingMode rounding = ROUNDING.get(name);
    if (rounding != null) {
      return (a, run) ->
          Numbers.round((Number) a[0], a.length > 1 ? ((Number) a[1]).longValue() : 0, rounding);
    }
    return switch (name) {
      case "ABS" -> (a, run) -> Values.compare(a[0], 0L) < 0 ? negate((Number) a[0]) : a[0];
      case "SQRT" -> (a, run) -> Math.sqrt(((Number) a[0]).doubleValue());
      default -> null;
    };
  }

  private static @Nullable Body ofTimes(String name) {
    return switch (name) {
      case "+", "DATETIME_PLUS" ->
          (a, run) ->
              a[1] instanceof TemporalAmount
                  ? Times.plus(a[0], a[1], run.zone())
                  : Times.plus(a[1], a[0], run.zone());
      case "-" ->
          (a, run) -> {
            if (!(a[a.length - 1] instanceof TemporalAmount)) {
              throw new SqlError(
                  SqlError.NOT_SUPPORTED,
                  "One time of day cannot be subtracted from another. Use TIMESTAMPDIFF(SECOND,"
                      + " earlier, later).");
            }
            Object back = Times.times(a[a.length - 1], BigDecimal.ONE.negate());
            return a.length == 1 ? back : Times.plus(a[0], back, run.zone());
          };
      case "*" ->
          (a, run) ->
              a[0] instanceof Number factor
                  ? Times.times(a[1], Numbers.decimal(factor))
                  : Times.times(a[0], Numbers.decimal((Number) a[1]));
      case "TIMESTAMPADD" ->
          (a, run) -> Times.add((String) a[0], ((Number) a[1]).longValue(), a[2], run.zone());
      case "TIMESTAMPDIFF" -> (a, run) -> Times.between((String) a[0], a[1], a[2], run.zone());
      case "EXTRACT" -> (a, run) -> Times.extract((String) a[0], a[1], run.zone());
      case "FLOOR" -> (a, run) -> Times.floor((String) a[1], a[0], run.zone());
      case "NOW" ->
          (a, run) ->
              a.length > 0 && ((Number) a[0]).intValue() < 3
                  ? run.now.truncatedTo(ChronoUnit.SECONDS)
                  : run.now;
      case "CURRENT_DATE" -> (a, run) -> LocalDate.ofInstant(run.now, run.zone());
      case "LOCALTIMESTAMP" -> (a, run) -> LocalDateTime.ofInstant(run.now, run.zone());
      case "CURRENT_TIME", "LOCALTIME" -> (a, run) -> LocalTime.ofInstant(run.now, run.zone());
      default -> null;
    };
  }

  private static @Nullable Body ofOthers(String name) {
    return switch (name) {
      case "NOT" -> (a, run) -> !(Boolean) a[0];
      case "CARDINALITY" ->
          (a, run) -> (long) (a[0] instanceof Map<?, ?> map ? map.size() : ((List<?>) a[0]).size());
      case "ITEM" -> Calls::item;
      default -> null;
    };
  }

  private static Number negate(Number value) {
    return Numbers.Operation.MULTIPLY.apply(value, -1L);
  }

  private static @Nullable Object item(Object[] arguments, Execution run) {
    if (arguments[0] instanceof Map<?, ?> map) {
      return map.keySet().stream()
          .filter(key -> Objects.equals(Values.key(key), Values.key(arguments[1])))
          .findFirst()
          .map(map::get)
          .orElse(null);
    }
    List<?> list = (List<?>) arguments[0];
    long position = ((Number) arguments[1]).longValue();
    return position >= 1 && position <= list.size() ? list.get((int) position - 1) : null;
  }
}
