package dev.lockstep.sql.internal.query;

import static java.util.Objects.requireNonNull;

import dev.lockstep.sql.internal.value.Casts;
import dev.lockstep.sql.internal.value.SqlError;
import java.math.BigDecimal;
import java.time.Duration;
import java.time.LocalDate;
import java.time.LocalTime;
import java.time.Period;
import java.time.ZoneOffset;
import org.apache.calcite.avatica.util.ByteString;
import org.apache.calcite.rex.RexLiteral;
import org.apache.calcite.sql.type.SqlTypeUtil;
import org.apache.calcite.util.DateString;
import org.apache.calcite.util.TimeString;
import org.apache.calcite.util.TimestampString;
import org.jspecify.annotations.Nullable;

/** The values of Calcite's literals, with all their digits. */
final class Literals {
  private Literals() {}

  /** A keyword, such as a unit of time, is its name. */
  static @Nullable Object valueOf(RexLiteral literal) {
    if (literal.isNull()) {
      return null;
    }
    if (SqlTypeUtil.isInterval(literal.getType())) {
      long count = as(literal, BigDecimal.class).longValueExact();
      return literal.getTypeName().isYearMonth()
          ? Period.ofMonths(Math.toIntExact(count))
          : Duration.ofMillis(count);
    }
    return switch (literal.getType().getSqlTypeName()) {
      case BOOLEAN -> as(literal, Boolean.class);
      case CHAR, VARCHAR -> as(literal, String.class);
      case BINARY, VARBINARY -> as(literal, ByteString.class);
      case DATE -> LocalDate.parse(as(literal, DateString.class).toString());
      case TIME -> LocalTime.parse(as(literal, TimeString.class).toString());
      case TIMESTAMP -> Casts.local(as(literal, TimestampString.class).toString(), ZoneOffset.UTC);
      case TIMESTAMP_WITH_LOCAL_TIME_ZONE ->
          Casts.local(as(literal, TimestampString.class).toString(), ZoneOffset.UTC)
              .toInstant(ZoneOffset.UTC);
      case SYMBOL -> String.valueOf(literal.getValue());
      default -> {
        if (!(literal.getValue() instanceof Number number)) {
          throw SqlError.notSupported("A literal of type " + literal.getType());
        }
        yield Casts.cast(number, Types.of(literal.getType()), ZoneOffset.UTC);
      }
    };
  }

  private static <T> T as(RexLiteral literal, Class<T> type) {
    return requireNonNull(literal.getValueAs(type));
  }
}
