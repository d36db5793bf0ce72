package dev.lockstep.source.internal.jdbc;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.lockstep.source.internal.connector.TableCopier;
import dev.lockstep.source.internal.connector.TextValues;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.DateTimeException;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.time.temporal.ChronoField;
import java.util.ArrayList;
import java.util.List;
import org.apache.flink.table.data.ArrayData;
import org.apache.flink.table.data.DecimalData;
import org.apache.flink.table.data.GenericArrayData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.data.TimestampData;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeRoot;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.table.types.logical.utils.LogicalTypeChecks;
import org.jspecify.annotations.Nullable;

/** A query's rows as the JDBC driver decodes them. See {@link TableCopier#readPlainly}. */
final class DriverRows {
  private DriverRows() {}

  /**
   * Each column of the type has two in the result: its value, and its bytes if they are not text.
   */
  static @Nullable Object[] read(ResultSet row, RowType type) throws SQLException {
    @Nullable Object[] values = new Object[type.getFieldCount()];
    for (int i = 0; i < values.length; i++) {
      byte[] broken = row.getBytes(2 * i + 2);
      values[i] =
          broken != null
              ? TextValues.escaped(broken)
              : valueOrText(row, 2 * i + 1, type.getTypeAt(i));
    }
    return values;
  }

  private static @Nullable Object valueOrText(ResultSet row, int column, LogicalType type)
      throws SQLException {
    try {
      return value(row, column, type);
    } catch (SQLException | DateTimeException | ArithmeticException | IllegalArgumentException e) {
      return new String(row.getBytes(column), UTF_8);
    }
  }

  private static @Nullable Object value(ResultSet row, int column, LogicalType type)
      throws SQLException {
    if (row.getBytes(column) == null) {
      return null;
    }
    return switch (type.getTypeRoot()) {
      case BOOLEAN -> row.getBoolean(column);
      case TINYINT -> row.getByte(column);
      case SMALLINT -> row.getShort(column);
      case INTEGER -> row.getInt(column);
      case BIGINT -> row.getLong(column);
      case FLOAT -> row.getFloat(column);
      case DOUBLE -> row.getDouble(column);
      case DECIMAL ->
          fitting(
              DecimalData.fromBigDecimal(
                  row.getBigDecimal(column),
                  LogicalTypeChecks.getPrecision(type),
                  LogicalTypeChecks.getScale(type)));
      case BINARY, VARBINARY -> row.getBytes(column);
      case DATE -> Math.toIntExact(finite(row.getObject(column, LocalDate.class)).toEpochDay());
      case TIME_WITHOUT_TIME_ZONE -> {
        LocalTime time = row.getObject(column, LocalTime.class);
        yield fitting(time.equals(LocalTime.MAX) ? null : time).get(ChronoField.MILLI_OF_DAY);
      }
      case TIMESTAMP_WITHOUT_TIME_ZONE, TIMESTAMP_WITH_LOCAL_TIME_ZONE -> timestamp(row, column);
      case ARRAY -> array(row, column, type.getChildren().get(0));
      default -> StringData.fromString(row.getString(column));
    };
  }

  private static TimestampData timestamp(ResultSet row, int column) throws SQLException {
    LocalDateTime time =
        row.getMetaData().getColumnTypeName(column).equals("timestamptz")
            ? row.getObject(column, OffsetDateTime.class).toLocalDateTime()
            : fitting(row.getObject(column, LocalDateTime.class));
    finite(time.toLocalDate());
    Math.multiplyExact(time.toEpochSecond(ZoneOffset.UTC), 1_000_000L);
    return TimestampData.fromLocalDateTime(time);
  }

  private static ArrayData array(ResultSet row, int column, LogicalType element)
      throws SQLException {
    String text = row.getString(column);
    if (!text.equals("{}")
        && (!text.startsWith("{") || text.startsWith("{{") != element.is(LogicalTypeRoot.ARRAY))) {
      throw new IllegalArgumentException("another shape");
    }
    List<@Nullable Object> values = new ArrayList<>();
    try (ResultSet elements = row.getArray(column).getResultSet()) {
      while (elements.next()) {

        values.add(value(elements, 2, element));
      }
    }
    return new GenericArrayData(values.toArray());
  }

  private static LocalDate finite(@Nullable LocalDate date) {
    return fitting(
        date == null || Math.abs(date.getYear()) == LocalDate.MAX.getYear() ? null : date);
  }

  private static <T> T fitting(@Nullable T value) {
    if (value == null) {
      throw new IllegalArgumentException("no such value");
    }
    return value;
  }
}
