package dev.lockstep.sql.internal.external;

import dev.lockstep.sql.internal.value.SqlError;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.ZoneOffset;
import java.time.temporal.ChronoUnit;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import org.apache.calcite.avatica.util.ByteString;
import org.apache.flink.table.types.logical.BigIntType;
import org.apache.flink.table.types.logical.BooleanType;
import org.apache.flink.table.types.logical.DateType;
import org.apache.flink.table.types.logical.DecimalType;
import org.apache.flink.table.types.logical.DoubleType;
import org.apache.flink.table.types.logical.FloatType;
import org.apache.flink.table.types.logical.IntType;
import org.apache.flink.table.types.logical.LocalZonedTimestampType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.TimeType;
import org.apache.flink.table.types.logical.TimestampType;
import org.apache.flink.table.types.logical.VarBinaryType;
import org.apache.flink.table.types.logical.VarCharType;
import org.apache.parquet.column.ColumnReader;
import org.apache.parquet.schema.LogicalTypeAnnotation;
import org.apache.parquet.schema.PrimitiveType;
import org.apache.parquet.schema.Type;

/** A scalar column of any writer's Parquet file: its type here, and how a value of it is read. */
record ParquetColumn(LogicalType type, Function<ColumnReader, Object> value) {
  private static final long JULIAN_DAY_OF_1970 = 2_440_588;

  static ParquetColumn of(Type field) {
    if (!field.isPrimitive() || field.isRepetition(Type.Repetition.REPEATED)) {
      throw new SqlError(
          SqlError.NOT_SUPPORTED,
          "The column '%s' is nested, which an external table cannot read. Name the other columns in parentheses."
              .formatted(field.getName()));
    }
    ParquetColumn plain = plain(field.asPrimitiveType());
    LogicalTypeAnnotation meaning = field.getLogicalTypeAnnotation();
    if (meaning instanceof LogicalTypeAnnotation.DecimalLogicalTypeAnnotation decimal) {
      return plain.as(
          decimal.getPrecision() > DecimalType.MAX_PRECISION
              ? VarCharType.STRING_TYPE
              : new DecimalType(decimal.getPrecision(), decimal.getScale()),
          stored ->
              new BigDecimal(
                  stored instanceof ByteString bytes
                      ? new BigInteger(bytes.getBytes())
                      : BigInteger.valueOf((Long) stored),
                  decimal.getScale()));
    }
    if (meaning instanceof LogicalTypeAnnotation.TimestampLogicalTypeAnnotation time) {
      int digits =
          switch (time.getUnit()) {
            case MILLIS -> 3;
            case MICROS -> 6;
            case NANOS -> 9;
          };
      Function<Object, Instant> instant =
          stored -> Instant.EPOCH.plus((Long) stored, ChronoUnit.valueOf(time.getUnit().name()));
      return time.isAdjustedToUTC()
          ? plain.as(new LocalZonedTimestampType(digits), instant::apply)
          : plain.as(
              new TimestampType(digits),
              stored -> LocalDateTime.ofInstant(instant.apply(stored), ZoneOffset.UTC));
    }
    if (meaning instanceof LogicalTypeAnnotation.TimeLogicalTypeAnnotation time) {
      return plain.as(
          new TimeType(3),
          stored ->
              LocalTime.MIDNIGHT.plus((Long) stored, ChronoUnit.valueOf(time.getUnit().name())));
    }
    if (meaning instanceof LogicalTypeAnnotation.IntLogicalTypeAnnotation whole
        && !whole.isSigned()) {
      return whole.getBitWidth() == Long.SIZE
          ? plain.as(
              new DecimalType(20, 0),
              stored -> new BigDecimal(Long.toUnsignedString((Long) stored)))
          : plain.as(new BigIntType(), stored -> (Long) stored & 0xffff_ffffL);
    }
    return switch (meaning == null
            || meaning instanceof LogicalTypeAnnotation.IntLogicalTypeAnnotation
        ? ""
        : meaning.toString()) {
      case "" -> plain;
      case "DATE" -> plain.as(new DateType(), stored -> LocalDate.ofEpochDay((Long) stored));
      case "STRING", "ENUM", "JSON" -> new ParquetColumn(VarCharType.STRING_TYPE, plain.value);
      case "UUID" ->
          plain.as(
              VarCharType.STRING_TYPE,
              stored -> stored.toString().replaceFirst("(.{8})(.{4})(.{4})(.{4})", "$1-$2-$3-$4-"));
      default ->
          throw SqlError.notSupported(
              "The type %s of column '%s'".formatted(meaning, field.getName()));
    };
  }

  private ParquetColumn as(LogicalType other, UnaryOperator<Object> conversion) {
    return new ParquetColumn(other, value.andThen(conversion));
  }

  private static ParquetColumn plain(PrimitiveType stored) {
    return switch (stored.getPrimitiveTypeName()) {
      case BOOLEAN -> new ParquetColumn(new BooleanType(), ColumnReader::getBoolean);
      case INT32 -> new ParquetColumn(new IntType(), reader -> (long) reader.getInteger());
      case INT64 -> new ParquetColumn(new BigIntType(), ColumnReader::getLong);
      case FLOAT -> new ParquetColumn(new FloatType(), ColumnReader::getFloat);
      case DOUBLE -> new ParquetColumn(new DoubleType(), ColumnReader::getDouble);
      case INT96 ->
          new ParquetColumn(
              new LocalZonedTimestampType(9),
              reader -> {
                ByteBuffer time =
                    ByteBuffer.wrap(reader.getBinary().getBytes()).order(ByteOrder.LITTLE_ENDIAN);
                return Instant.EPOCH
                    .plusNanos(time.getLong())
                    .plus(time.getInt() - JULIAN_DAY_OF_1970, ChronoUnit.DAYS);
              });
      default ->
          new ParquetColumn(
              new VarBinaryType(VarBinaryType.MAX_LENGTH),
              reader -> new ByteString(reader.getBinary().getBytes()));
    };
  }
}
