package dev.lockstep.sql.internal.query;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import dev.lockstep.sql.internal.text.Token;
import dev.lockstep.sql.internal.value.SqlError;
import dev.lockstep.table.internal.schema.ColumnTypes;
import java.math.BigDecimal;
import java.util.List;
import java.util.Objects;
import org.apache.calcite.avatica.util.TimeUnit;
import org.apache.calcite.rel.type.RelDataType;
import org.apache.calcite.rel.type.RelDataTypeFactory;
import org.apache.calcite.rel.type.StructKind;
import org.apache.calcite.sql.SqlIntervalQualifier;
import org.apache.calcite.sql.parser.SqlParserPos;
import org.apache.calcite.sql.type.SqlTypeName;
import org.apache.calcite.sql.type.SqlTypeUtil;
import org.apache.flink.table.types.logical.ArrayType;
import org.apache.flink.table.types.logical.BigIntType;
import org.apache.flink.table.types.logical.BooleanType;
import org.apache.flink.table.types.logical.DateType;
import org.apache.flink.table.types.logical.DayTimeIntervalType;
import org.apache.flink.table.types.logical.DecimalType;
import org.apache.flink.table.types.logical.DoubleType;
import org.apache.flink.table.types.logical.FloatType;
import org.apache.flink.table.types.logical.IntType;
import org.apache.flink.table.types.logical.LocalZonedTimestampType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.MapType;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.table.types.logical.SmallIntType;
import org.apache.flink.table.types.logical.TimeType;
import org.apache.flink.table.types.logical.TimestampType;
import org.apache.flink.table.types.logical.TinyIntType;
import org.apache.flink.table.types.logical.VarBinaryType;
import org.apache.flink.table.types.logical.VarCharType;
import org.apache.flink.table.types.logical.YearMonthIntervalType;
import org.apache.flink.table.types.logical.utils.LogicalTypeChecks;

/**
 * Between Calcite's types and those of columns. Text is never padded, so CHAR counts as VARCHAR.
 */
public final class Types {
  static final int FINEST_SECOND = 9;

  public static final RelDataTypeFactory FACTORY = new TypeRules();

  private Types() {}

  public static RelDataType of(LogicalType type) {
    List<LogicalType> inner = ColumnTypes.children(type);
    RelDataType converted =
        switch (type.getTypeRoot()) {
          case FLOAT -> FACTORY.createSqlType(SqlTypeName.REAL);
          case DECIMAL ->
              FACTORY.createSqlType(
                  SqlTypeName.DECIMAL,
                  LogicalTypeChecks.getPrecision(type),
                  LogicalTypeChecks.getScale(type));
          case CHAR, VARCHAR -> sized(SqlTypeName.VARCHAR, LogicalTypeChecks.getLength(type));
          case BINARY, VARBINARY -> sized(SqlTypeName.VARBINARY, LogicalTypeChecks.getLength(type));
          // Flink keeps milliseconds in a TIME of any precision.
          case TIME_WITHOUT_TIME_ZONE -> FACTORY.createSqlType(SqlTypeName.TIME, 3);
          case TIMESTAMP_WITHOUT_TIME_ZONE ->
              FACTORY.createSqlType(SqlTypeName.TIMESTAMP, digits(type));
          case TIMESTAMP_WITH_LOCAL_TIME_ZONE ->
              FACTORY.createSqlType(SqlTypeName.TIMESTAMP_WITH_LOCAL_TIME_ZONE, digits(type));
          case INTERVAL_YEAR_MONTH ->
              FACTORY.createSqlIntervalType(
                  new SqlIntervalQualifier(TimeUnit.YEAR, TimeUnit.MONTH, SqlParserPos.ZERO));
          case INTERVAL_DAY_TIME ->
              FACTORY.createSqlIntervalType(
                  new SqlIntervalQualifier(TimeUnit.DAY, TimeUnit.SECOND, SqlParserPos.ZERO));
          case ARRAY -> FACTORY.createArrayType(of(inner.get(0)), -1);
          case MAP, MULTISET -> FACTORY.createMapType(of(inner.get(0)), of(inner.get(1)));
          case ROW ->
              FACTORY.createStructType(
                  StructKind.PEEK_FIELDS_NO_EXPAND,
                  inner.stream().map(Types::of).toList(),
                  ((RowType) type).getFieldNames());
          default -> FACTORY.createSqlType(SqlTypeName.valueOf(type.getTypeRoot().name()));
        };
    return FACTORY.createTypeWithNullability(converted, type.isNullable());
  }

  /** Every part of it may be null, and has no more digits than a column may. */
  public static LogicalType of(RelDataType type) {
    int length = type.getPrecision() > 0 ? type.getPrecision() : Integer.MAX_VALUE;
    int digits = Math.min(type.getPrecision(), FINEST_SECOND);
    return switch (type.getSqlTypeName()) {
      case BOOLEAN -> new BooleanType();
      case TINYINT -> new TinyIntType();
      case SMALLINT -> new SmallIntType();
      case INTEGER -> new IntType();
      case BIGINT -> new BigIntType();
      case REAL -> new FloatType();
      case FLOAT, DOUBLE -> new DoubleType();
      case DECIMAL ->
          new DecimalType(
              Math.max(Math.min(type.getPrecision(), TypeRules.MOST_DIGITS), type.getScale()),
              type.getScale());
      case CHAR, VARCHAR, NULL, UNKNOWN -> new VarCharType(length);
      case BINARY, VARBINARY -> new VarBinaryType(length);
      case DATE -> new DateType();
      case TIME -> new TimeType(digits);
      case TIMESTAMP -> new TimestampType(digits);
      case TIMESTAMP_WITH_LOCAL_TIME_ZONE, TIMESTAMP_TZ -> new LocalZonedTimestampType(digits);
      case ARRAY -> new ArrayType(of(requireNonNull(type.getComponentType())));
      case MAP ->
          new MapType(
              of(requireNonNull(type.getKeyType())), of(requireNonNull(type.getValueType())));
      case ROW ->
          new RowType(
              type.getFieldList().stream()
                  .map(field -> new RowType.RowField(field.getName(), of(field.getType())))
                  .toList());
      default -> {
        if (!SqlTypeUtil.isInterval(type)) {
          throw SqlError.notSupported("The type " + type);
        }
        yield type.getSqlTypeName().isYearMonth()
            ? new YearMonthIntervalType(YearMonthIntervalType.YearMonthResolution.YEAR_TO_MONTH)
            : new DayTimeIntervalType(DayTimeIntervalType.DayTimeResolution.DAY_TO_SECOND);
      }
    };
  }

  /** As Calcite's parser takes it. */
  static String sql(LogicalType type) {
    List<String> inner = type.getChildren().stream().map(Types::sql).toList();
    return switch (type.getTypeRoot()) {
      case FLOAT, CHAR, VARCHAR, BINARY, VARBINARY -> of(type).toString();
      case ARRAY -> inner.get(0) + " ARRAY";
      case MAP -> "MAP<" + String.join(", ", inner) + ">";
      case ROW ->
          ((RowType) type)
              .getFields().stream()
                  .map(
                      field ->
                          Token.quoted(field.getName()).sql()
                              + " "
                              + sql(field.getType())
                              + " NULL")
                  .collect(joining(", ", "ROW(", ")"));
      default -> type.asSerializableString();
    };
  }

  /** The type of a parameter, which follows from its value alone. */
  static RelDataType ofValue(Object value) {
    if (value instanceof List<?> elements) {
      List<RelDataType> types =
          elements.stream().filter(Objects::nonNull).map(Types::ofValue).toList();
      RelDataType element =
          types.isEmpty()
              ? of(VarCharType.STRING_TYPE)
              : requireNonNull(FACTORY.leastRestrictive(types));
      return FACTORY.createArrayType(FACTORY.createTypeWithNullability(element, true), -1);
    }
    if (value instanceof BigDecimal decimal) {
      int scale = Math.max(0, Math.min(decimal.scale(), TypeRules.MOST_DIGITS));
      return FACTORY.createSqlType(
          SqlTypeName.DECIMAL,
          Math.max(scale, decimal.precision() - decimal.scale() + scale),
          scale);
    }
    return switch (value.getClass().getSimpleName()) {
      case "Long" -> FACTORY.createSqlType(SqlTypeName.BIGINT);
      case "Duration" ->
          of(new DayTimeIntervalType(DayTimeIntervalType.DayTimeResolution.DAY_TO_SECOND));
      case "Float" -> FACTORY.createSqlType(SqlTypeName.REAL);
      case "String" -> FACTORY.createSqlType(SqlTypeName.VARCHAR);
      case "ByteString" -> FACTORY.createSqlType(SqlTypeName.VARBINARY);
      case "LocalDate" -> FACTORY.createSqlType(SqlTypeName.DATE);
      case "LocalTime" -> FACTORY.createSqlType(SqlTypeName.TIME, TypeRules.BOUND_TIME);
      case "LocalDateTime" -> FACTORY.createSqlType(SqlTypeName.TIMESTAMP, TypeRules.BOUND_TIME);
      case "OffsetDateTime" ->
          FACTORY.createSqlType(SqlTypeName.TIMESTAMP_TZ, TypeRules.BOUND_TIME);
      case "Instant" ->
          FACTORY.createSqlType(SqlTypeName.TIMESTAMP_WITH_LOCAL_TIME_ZONE, TypeRules.BOUND_TIME);
      default ->
          FACTORY.createSqlType(
              value instanceof Boolean ? SqlTypeName.BOOLEAN : SqlTypeName.DOUBLE);
    };
  }

  /** As many digits as its files can hold, since a writer may have used them. */
  private static int digits(LogicalType timestamp) {
    return Math.max(1, (LogicalTypeChecks.getPrecision(timestamp) + 2) / 3) * 3;
  }

  private static RelDataType sized(SqlTypeName name, int length) {
    return length == Integer.MAX_VALUE
        ? FACTORY.createSqlType(name)
        : FACTORY.createSqlType(name, length);
  }
}
