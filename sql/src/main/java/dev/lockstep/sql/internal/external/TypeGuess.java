package dev.lockstep.sql.internal.external;

import java.math.BigDecimal;
import java.util.HashSet;
import java.util.Set;
import java.util.regex.Pattern;
import org.apache.flink.table.types.logical.BigIntType;
import org.apache.flink.table.types.logical.BooleanType;
import org.apache.flink.table.types.logical.DecimalType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.VarCharType;
import org.jspecify.annotations.Nullable;

/** The narrowest of BOOLEAN, BIGINT, DECIMAL and STRING that keeps all of a column's values. */
final class TypeGuess {
  /** With a leading zero or a plus it may be a code, and stays text. */
  private static final Pattern NUMBER = Pattern.compile("-?(0|[1-9]\\d{0,37})(\\.\\d{1,38})?");

  private final boolean allText;
  private final Set<Class<?>> kinds = new HashSet<>();
  private int wholeDigits;
  private int scale;

  /** In a format that is {@code allText}, text may be a number. */
  TypeGuess(boolean allText) {
    this.allText = allText;
  }

  void see(@Nullable Object value) {
    Object seen =
        allText && value instanceof String text && NUMBER.matcher(text).matches()
            ? new BigDecimal(text)
            : value;
    if (seen instanceof BigDecimal number) {
      wholeDigits = Math.max(wholeDigits, number.precision() - number.scale());
      scale = Math.max(scale, number.scale());
    }
    if (seen != null) {
      kinds.add(seen.getClass());
    }
  }

  LogicalType type() {
    if (kinds.equals(Set.of(BigDecimal.class))
        && (long) wholeDigits + scale <= DecimalType.MAX_PRECISION) {
      return scale == 0 && wholeDigits < 19
          ? new BigIntType()
          : new DecimalType(
              Math.min(DecimalType.MAX_PRECISION, Math.max(wholeDigits, 18) + scale), scale);
    }
    return kinds.equals(Set.of(Boolean.class)) ? new BooleanType() : VarCharType.STRING_TYPE;
  }
}
