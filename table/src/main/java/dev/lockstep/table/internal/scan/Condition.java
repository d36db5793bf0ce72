package dev.lockstep.table.internal.scan;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.lockstep.table.Filter;
import dev.lockstep.table.LockstepException;
import dev.lockstep.table.internal.parquet.KeyRange;
import dev.lockstep.table.internal.parquet.RowGroupFilter;
import dev.lockstep.table.internal.row.ByteSink;
import dev.lockstep.table.internal.row.ValueEncoder;
import dev.lockstep.table.internal.schema.Field;
import dev.lockstep.table.internal.schema.TableLayout;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.util.List;
import java.util.Optional;
import org.apache.flink.table.data.DecimalData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.TimestampData;
import org.apache.flink.table.types.logical.DecimalType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.utils.LogicalTypeChecks;

/**
 * A {@link Filter} bound to its field. It compares encoded values, so one path serves all types.
 */
final class Condition implements RowGroupFilter {
  private final Field field;
  private final Filter.Comparison comparison;
  private final ValueEncoder encoder;
  private final ByteSink constant = new ByteSink();
  private final ByteSink value = new ByteSink();

  Condition(Field field, Filter filter) {
    this.field = field;
    this.comparison = filter.comparison();
    try {
      encodeConstant(field.type(), filter.value());
    } catch (ClassCastException | ArithmeticException | NumberFormatException e) {
      throw new LockstepException(
          "Column '%s' of type %s cannot be compared with this %s. Give a value that the column could hold."
              .formatted(
                  field.name(),
                  field.type().asSummaryString(),
                  filter.value().getClass().getSimpleName()),
          e);
    }
    this.encoder = ValueEncoder.of(field.type());
  }

  static List<Condition> bind(TableLayout table, List<Filter> filters) {
    return filters.stream()
        .map(filter -> new Condition(table.field(filter.column()), filter))
        .toList();
  }

  @Override
  public Field field() {
    return field;
  }

  /** The only value that matches, if the condition is an equality. */
  Optional<ByteSink> onlyValue() {
    return comparison == Filter.Comparison.EQUAL_TO ? Optional.of(constant) : Optional.empty();
  }

  boolean matches(RowData row, int position) {
    if (row.isNullAt(position)) {
      return false;
    }
    value.clear();
    encoder.encode(row, position, value);
    return mayMatch(value, value);
  }

  @Override
  public boolean mayMatch(ByteSink min, ByteSink max) {
    return switch (comparison) {
      case LESS_THAN -> min.compareWith(constant) < 0;
      case AT_MOST -> min.compareWith(constant) <= 0;
      case EQUAL_TO -> min.compareWith(constant) <= 0 && max.compareWith(constant) >= 0;
      case AT_LEAST -> max.compareWith(constant) >= 0;
      case GREATER_THAN -> max.compareWith(constant) > 0;
    };
  }

  /** For a condition on the key's first field. */
  boolean mayMatch(KeyRange keys) {
    String prefix = KeyRange.bound(constant.array(), 0, constant.length());
    boolean reachesDown = KeyRange.compareWithPrefix(keys.first(), prefix) <= 0;
    boolean reachesUp = KeyRange.compareWithPrefix(keys.last(), prefix) >= 0;
    return switch (comparison) {
      case LESS_THAN, AT_MOST -> reachesDown;
      case EQUAL_TO -> reachesDown && reachesUp;
      case AT_LEAST, GREATER_THAN -> reachesUp;
    };
  }

  private void encodeConstant(LogicalType type, Object given) {
    switch (type.getTypeRoot()) {
      case BOOLEAN -> constant.putByte((Boolean) given ? 1 : 0);
      case TINYINT, SMALLINT, INTEGER, BIGINT, INTERVAL_YEAR_MONTH, INTERVAL_DAY_TIME ->
          ValueEncoder.putSigned(exact(given).longValueExact(), constant);
      case FLOAT, DOUBLE -> ValueEncoder.putFloating(((Number) given).doubleValue(), constant);
      case CHAR, VARCHAR -> ValueEncoder.putTerminated(((String) given).getBytes(UTF_8), constant);
      case BINARY, VARBINARY -> ValueEncoder.putTerminated((byte[]) given, constant);
      case DATE -> ValueEncoder.putSigned(((LocalDate) given).toEpochDay(), constant);
      case TIME_WITHOUT_TIME_ZONE ->
          ValueEncoder.putSigned(
              BigDecimal.valueOf(((LocalTime) given).toNanoOfDay(), 3).longValueExact(), constant);
      case TIMESTAMP_WITHOUT_TIME_ZONE ->
          ValueEncoder.putTimestamp(
              TimestampData.fromLocalDateTime((LocalDateTime) given), constant);
      case TIMESTAMP_WITH_LOCAL_TIME_ZONE ->
          ValueEncoder.putTimestamp(TimestampData.fromInstant((Instant) given), constant);
      case DECIMAL -> {
        int scale = LogicalTypeChecks.getScale(type);
        DecimalData decimal =
            DecimalData.fromBigDecimal(
                exact(given).setScale(scale, RoundingMode.UNNECESSARY),
                DecimalType.MAX_PRECISION,
                scale);
        if (decimal == null) {
          throw new ArithmeticException("Too many digits");
        }
        ValueEncoder.putDecimal(decimal, constant);
      }
      default -> throw new ClassCastException("Only scalars compare");
    }
  }

  private static BigDecimal exact(Object given) {
    return new BigDecimal(((Number) given).toString());
  }
}
