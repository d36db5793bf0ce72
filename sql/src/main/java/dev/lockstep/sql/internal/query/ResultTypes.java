package dev.lockstep.sql.internal.query;

import static dev.lockstep.sql.internal.query.Types.FACTORY;

import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import org.apache.calcite.rel.type.RelDataType;
import org.apache.calcite.sql.SqlCall;
import org.apache.calcite.sql.SqlIntervalLiteral;
import org.apache.calcite.sql.SqlIntervalQualifier;
import org.apache.calcite.sql.SqlNode;
import org.apache.calcite.sql.SqlNumericLiteral;
import org.apache.calcite.sql.type.SqlTypeName;
import org.apache.calcite.sql.type.SqlTypeUtil;

/** The calls whose results would not fit the types that Calcite gives them. */
final class ResultTypes {
  static final Set<String> NAMES =
      Set.of(
          "+",
          "-",
          "ROUND",
          "TRUNCATE",
          "EXTRACT",
          "TIMESTAMPADD",
          "TIMESTAMPDIFF",
          "UPPER",
          "LOWER",
          "REPLACE",
          "OVERLAY");

  /** The units that a second can be counted in, with their digits after its point. */
  private static final Map<String, Integer> DIGITS =
      Map.of("EPOCH", 0, "SECOND", 0, "MILLISECOND", 3, "MICROSECOND", 6, "NANOSECOND", 9);

  private static final int BIGINT_DIGITS = 19;

  private ResultTypes() {}

  /**
   * For a call with one of the {@link #NAMES}, and without regard to null. The {@code given} type
   * is Calcite's, or an earlier answer.
   */
  static RelDataType of(SqlCall call, List<RelDataType> operands, RelDataType given) {
    return switch (call.getOperator().getName()) {
      case "+", "-" -> SqlTypeUtil.isDatetime(given) ? shifted(call, operands) : given;
      case "ROUND", "TRUNCATE" ->
          SqlTypeUtil.isDecimal(given) ? rounded(call, operands.get(0)) : given;
      case "EXTRACT" -> extracted(unit(call), operands.get(1), given);
      case "TIMESTAMPADD" -> added(unit(call), operands.get(2), given);
      case "TIMESTAMPDIFF" ->
          DIGITS.containsKey(unit(call)) || unit(call).equals("MINUTE")
              ? FACTORY.createSqlType(SqlTypeName.BIGINT)
              : given;
      default ->
          SqlTypeUtil.isCharacter(given) ? FACTORY.createSqlType(SqlTypeName.VARCHAR) : given;
    };
  }

  /** With the places that were asked for, and one more digit for a carry. */
  private static RelDataType rounded(SqlCall call, RelDataType number) {
    long places =
        call.operandCount() == 1
            ? 0
            : call.operand(1) instanceof SqlNumericLiteral digits
                ? digits.longValue(false)
                : number.getScale();
    int scale = (int) Math.max(0, Math.min(places, number.getScale()));
    return FACTORY.createSqlType(
        SqlTypeName.DECIMAL, number.getPrecision() - number.getScale() + 1 + scale, scale);
  }

  private static RelDataType extracted(String unit, RelDataType time, RelDataType given) {
    int scale =
        (SqlTypeUtil.isInterval(time)
                ? Types.FINEST_SECOND
                : Math.min(time.getPrecision(), Types.FINEST_SECOND))
            - DIGITS.getOrDefault(unit, Types.FINEST_SECOND);
    return scale > 0 && (SqlTypeUtil.isDatetime(time) || SqlTypeUtil.isInterval(time))
        ? FACTORY.createSqlType(SqlTypeName.DECIMAL, BIGINT_DIGITS + scale, scale)
        : given;
  }

  private static RelDataType added(String unit, RelDataType time, RelDataType given) {
    return !SqlTypeUtil.isDatetime(time) || (SqlTypeUtil.isDate(given) && !DIGITS.containsKey(unit))
        ? given
        : withDigits(time, DIGITS.getOrDefault(unit, 0));
  }

  /** An interval has microseconds, unless it is a literal without them. */
  private static RelDataType shifted(SqlCall call, List<RelDataType> operands) {
    int at = SqlTypeUtil.isDatetime(operands.get(0)) ? 0 : 1;
    RelDataType time = operands.get(at);
    SqlTypeName unit = operands.get(1 - at).getSqlTypeName();
    if (!SqlTypeName.DAY_INTERVAL_TYPES.contains(unit)
        || (SqlTypeUtil.isDate(time) && unit == SqlTypeName.INTERVAL_DAY)) {
      return time;
    }
    SqlNode interval = call.operand(1 - at);
    boolean whole =
        interval instanceof SqlIntervalLiteral literal
            && !String.valueOf(literal.getValue()).contains(".");
    return withDigits(time, whole ? 0 : 6);
  }

  private static RelDataType withDigits(RelDataType time, int digits) {
    return FACTORY.createSqlType(
        SqlTypeUtil.isDate(time) ? SqlTypeName.TIMESTAMP : time.getSqlTypeName(),
        Math.max(time.getPrecision(), digits));
  }

  private static String unit(SqlCall call) {
    SqlIntervalQualifier unit = call.operand(0);
    return unit.timeFrameName == null
        ? unit.timeUnitRange.name()
        : unit.timeFrameName.toUpperCase(Locale.ROOT);
  }
}
