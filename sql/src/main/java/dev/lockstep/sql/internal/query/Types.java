package dev.lockstep.sql.internal.query;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.lockstep.sql.internal.value.SqlError;
import dev.lockstep.table.internal.schema.ColumnTypes;
import java.math.BigDecimal;
import java.nio.charset.Charset;
import java.util.List;
import org.apache.calcite.avatica.util.TimeUnit;
import org.apache.calcite.jdbc.JavaTypeFactoryImpl;
import org.apache.calcite.rel.type.RelDataType;
import org.apache.calcite.rel.type.RelDataTypeFactory;
import org.apache.calcite.rel.type.RelDataTypeSystemImpl;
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
  private static final int MOST_DIGITS = 38;
  private static final int FINEST_SECOND = 9;
  private static final int LEAST_AVERAGE_SCALE = 6;

  public static final RelDataTypeFactory FACTORY =
      new JavaTypeFactoryImpl(new Limits()) {
        @Override
        public Charset getDefaultCharset() {
          return UTF_8;
        }
      };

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

  /** Every part of it may be null. */
  public static LogicalType of(RelDataType type) {
    int length = type.getPrecision() > 0 ? type.getPrecision() : Integer.MAX_VALUE;
    return switch (type.getSqlTypeName()) {
      case BOOLEAN -> new BooleanType();
      case TINYINT -> new TinyIntType();
      case SMALLINT -> new SmallIntType();
      case INTEGER -> new IntType();
      case BIGINT -> new BigIntType();
      case REAL -> new FloatType();
      case FLOAT, DOUBLE -> new DoubleType();
      case DECIMAL ->
          new DecimalType(Math.max(type.getPrecision(), type.getScale()), type.getScale());
      case CHAR, VARCHAR, NULL, UNKNOWN -> new VarCharType(length);
      case BINARY, VARBINARY -> new VarBinaryType(length);
      case DATE -> new DateType();
      case TIME -> new TimeType(type.getPrecision());
      case TIMESTAMP -> new TimestampType(type.getPrecision());
      case TIMESTAMP_WITH_LOCAL_TIME_ZONE, TIMESTAMP_TZ ->
          new LocalZonedTimestampType(type.getPrecision());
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

  /** The type of a parameter, which follows from its value alone. */
  static RelDataType ofValue(Object value) {
    if (value instanceof BigDecimal decimal) {
      int scale = Math.max(0, decimal.scale());
      return FACTORY.createSqlType(
          SqlTypeName.DECIMAL,
          Math.max(scale, decimal.precision() - decimal.scale() + scale),
          scale);
    }
    return switch (value.getClass().getSimpleName()) {
      case "Long" -> FACTORY.createSqlType(SqlTypeName.BIGINT);
      case "Float" -> FACTORY.createSqlType(SqlTypeName.REAL);
      case "String" -> FACTORY.createSqlType(SqlTypeName.VARCHAR);
      case "ByteString" -> FACTORY.createSqlType(SqlTypeName.VARBINARY);
      case "LocalDate" -> FACTORY.createSqlType(SqlTypeName.DATE);
      case "LocalTime" -> FACTORY.createSqlType(SqlTypeName.TIME, 3);
      case "LocalDateTime", "OffsetDateTime" ->
          FACTORY.createSqlType(SqlTypeName.TIMESTAMP, FINEST_SECOND);
      case "Instant" ->
          FACTORY.createSqlType(SqlTypeName.TIMESTAMP_WITH_LOCAL_TIME_ZONE, FINEST_SECOND);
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

  private static final class Limits extends RelDataTypeSystemImpl {
    @Override
    public int getMaxPrecision(SqlTypeName type) {
      return switch (type) {
        case DECIMAL -> MOST_DIGITS;
        case CHAR, VARCHAR, BINARY, VARBINARY -> Integer.MAX_VALUE;
        case TIME, TIMESTAMP, TIMESTAMP_TZ, TIMESTAMP_WITH_LOCAL_TIME_ZONE -> FINEST_SECOND;
        default -> super.getMaxPrecision(type);
      };
    }

    @Override
    public int getMaxScale(SqlTypeName type) {
      return type == SqlTypeName.DECIMAL ? MOST_DIGITS : super.getMaxScale(type);
    }

    @Override
    public int getDefaultPrecision(SqlTypeName type) {
      return switch (type) {
        case TIME -> 3;
        case TIMESTAMP, TIMESTAMP_TZ, TIMESTAMP_WITH_LOCAL_TIME_ZONE -> 6;
        default -> super.getDefaultPrecision(type);
      };
    }

    @Override
    public boolean shouldConvertRaggedUnionTypesToVarying() {
      return true;
    }

    @Override
    public RelDataType deriveSumType(RelDataTypeFactory types, RelDataType summand) {
      RelDataType sum =
          SqlTypeUtil.isDecimal(summand)
              ? types.createSqlType(SqlTypeName.DECIMAL, MOST_DIGITS, summand.getScale())
              : SqlTypeUtil.isNumeric(summand)
                  ? types.createSqlType(
                      SqlTypeUtil.isIntType(summand) ? SqlTypeName.BIGINT : SqlTypeName.DOUBLE)
                  : summand;
      return types.createTypeWithNullability(sum, summand.isNullable());
    }

    /** Calcite would cut the average of integers to an integer. */
    @Override
    public RelDataType deriveAvgAggType(RelDataTypeFactory types, RelDataType summand) {
      RelDataType average =
          SqlTypeUtil.isDecimal(summand)
              ? types.createSqlType(
                  SqlTypeName.DECIMAL,
                  MOST_DIGITS,
                  Math.max(LEAST_AVERAGE_SCALE, summand.getScale()))
              : types.createSqlType(SqlTypeName.DOUBLE);
      return types.createTypeWithNullability(average, summand.isNullable());
    }
  }
}
