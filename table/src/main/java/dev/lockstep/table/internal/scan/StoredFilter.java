package dev.lockstep.table.internal.scan;

import dev.lockstep.table.Filter;
import dev.lockstep.table.LockstepException;
import dev.lockstep.table.internal.schema.Field;
import dev.lockstep.table.internal.schema.TableLayout;
import java.math.BigDecimal;
import java.time.DateTimeException;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import org.apache.commons.lang3.BooleanUtils;
import org.apache.flink.table.types.logical.LogicalType;

/** A {@link Filter} that can be shipped and stored: its constant is text, as SQL would print it. */
public record StoredFilter(String column, Filter.Comparison comparison, String constant) {
  /** The constant is a {@link Filter}'s plain value. */
  public static StoredFilter of(String column, Filter.Comparison comparison, Object constant) {
    return new StoredFilter(column, comparison, textOf(constant));
  }

  public static String textOf(Object plain) {
    return plain instanceof byte[] bytes ? HexFormat.of().formatHex(bytes) : plain.toString();
  }

  public static List<Filter> bindAll(TableLayout table, List<StoredFilter> filters) {
    return filters.stream().map(filter -> filter.bind(table.field(filter.column))).toList();
  }

  /** Whether a column of this type could hold the constant. */
  public boolean fits(LogicalType type) {
    try {
      bind(new Field(0, column, column, type, List.of()));
      return true;
    } catch (LockstepException e) {
      return false;
    }
  }

  private Filter bind(Field field) {
    try {
      Filter filter = new Filter(column, comparison, parse(field.type()));
      Condition unused = new Condition(field, filter);
      return filter;
    } catch (IllegalArgumentException | DateTimeException e) {
      throw new LockstepException(
          "'%s' is no value of the type %s, which column '%s' has."
              .formatted(constant, field.type().asSummaryString(), column),
          e);
    }
  }

  private Object parse(LogicalType type) {
    return switch (type.getTypeRoot()) {
      case BOOLEAN -> BooleanUtils.toBoolean(constant.toLowerCase(Locale.ROOT), "true", "false");
      case CHAR, VARCHAR -> constant;
      case BINARY, VARBINARY -> HexFormat.of().parseHex(constant);
      case FLOAT -> Float.parseFloat(constant);
      case DOUBLE -> Double.parseDouble(constant);
      case DATE -> LocalDate.parse(constant);
      case TIME_WITHOUT_TIME_ZONE -> LocalTime.parse(constant);
      case TIMESTAMP_WITHOUT_TIME_ZONE -> LocalDateTime.parse(constant.replace(' ', 'T'));
      case TIMESTAMP_WITH_LOCAL_TIME_ZONE -> Instant.parse(constant);
      default -> new BigDecimal(constant);
    };
  }
}
