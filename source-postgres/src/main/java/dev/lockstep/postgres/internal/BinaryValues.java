package dev.lockstep.postgres.internal;

import static dev.lockstep.source.internal.connector.TextValues.powerOfTen;

import dev.lockstep.source.internal.connector.EncodedRows;
import dev.lockstep.source.internal.connector.Unrescued;
import dev.lockstep.source.internal.jdbc.Sql;
import dev.lockstep.table.internal.row.ByteSink;
import dev.lockstep.table.internal.row.Timestamps;
import java.time.LocalDate;
import java.util.Arrays;
import java.util.concurrent.TimeUnit;
import java.util.function.BiFunction;
import org.apache.flink.shaded.guava33.com.google.common.base.Utf8;
import org.apache.flink.table.data.DecimalData;
import org.apache.flink.table.data.writer.BinaryWriter;
import org.apache.flink.table.types.logical.DecimalType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeFamily;

/**
 * Decodes the binary forms of PostgreSQL's common types, to the values that {@link PostgresValues}
 * gives for their text.
 */
final class BinaryValues {
  private static final int EPOCH_DAY = (int) LocalDate.of(2000, 1, 1).toEpochDay();
  private static final long EPOCH_MICROS = TimeUnit.DAYS.toMicros(EPOCH_DAY);
  private static final int NUMERIC_NEGATIVE = 0x4000;
  private static final int DIGITS_IN_A_GROUP = 4;
  private static final int NUMERIC_HEADER_BYTES = 8;

  /** Writes the value between two offsets into a row, or throws {@link Unrescued}. */
  interface Decoder {
    void decode(byte[] bytes, int from, int to, BinaryWriter row, int position);
  }

  /**
   * How a column is selected and read. The expression fixes its type, which DDL may have changed.
   */
  record Form(String expression, Decoder decoder) {}

  private BinaryValues() {}

  static Form formOf(EncodedRows.Target target) {
    LogicalType type = target.type();
    String name = Sql.identifier(target.column().name());
    BiFunction<String, Decoder, Form> as =
        (cast, decoder) -> new Form(name + "::pg_catalog." + cast, decoder);
    // A cast to text is not always what a type prints, as it is with concat.
    String text =
        TypeMapping.isText(target.column())
            ? name + "::pg_catalog.text"
            : "CASE WHEN pg_catalog.num_nulls(%1$s) = 0 THEN pg_catalog.concat(%1$s) END"
                .formatted(name);
    Form byCell =
        new Form(
            text,
            (bytes, from, to, row, at) ->
                target.cells().accept(Arrays.copyOfRange(bytes, from, to)));
    if (!type.copy(true).equals(target.column().type().copy(true))
        || (target.deciding() && !type.is(LogicalTypeFamily.INTEGER_NUMERIC))) {
      return byCell;
    }
    return switch (type.getTypeRoot()) {
      case BOOLEAN ->
          as.apply("bool", (bytes, from, to, row, at) -> row.writeBoolean(at, bytes[from] != 0));
      case SMALLINT ->
          as.apply("int2", (bytes, from, to, row, at) -> row.writeShort(at, shortAt(bytes, from)));
      case INTEGER ->
          as.apply(
              "int4", (bytes, from, to, row, at) -> row.writeInt(at, ByteSink.intAt(bytes, from)));
      case BIGINT ->
          as.apply(
              "int8",
              (bytes, from, to, row, at) -> row.writeLong(at, ByteSink.longAt(bytes, from)));
      case FLOAT ->
          as.apply(
              "float4",
              (bytes, from, to, row, at) ->
                  row.writeFloat(at, Float.intBitsToFloat(ByteSink.intAt(bytes, from))));
      case DOUBLE ->
          as.apply(
              "float8",
              (bytes, from, to, row, at) ->
                  row.writeDouble(at, Double.longBitsToDouble(ByteSink.longAt(bytes, from))));
      case VARBINARY ->
          as.apply(
              "bytea",
              (bytes, from, to, row, at) ->
                  row.writeBinary(at, Arrays.copyOfRange(bytes, from, to)));
      case VARCHAR -> new Form(text, BinaryValues::text);
      case DATE -> as.apply("date", BinaryValues::date);
      case TIMESTAMP_WITHOUT_TIME_ZONE -> as.apply("timestamp", BinaryValues::timestamp);
      case TIMESTAMP_WITH_LOCAL_TIME_ZONE -> as.apply("timestamptz", BinaryValues::timestamp);
      case DECIMAL ->
          DecimalData.isCompact(((DecimalType) type).getPrecision())
              ? as.apply("numeric", numeric((DecimalType) type))
              : byCell;
      default -> byCell;
    };
  }

  /** A binary row holds a string just as it holds bytes. */
  private static void text(byte[] bytes, int from, int to, BinaryWriter row, int position) {
    requireFit(Utf8.isWellFormed(bytes, from, to - from));
    row.writeBinary(position, Arrays.copyOfRange(bytes, from, to));
  }

  /** The lowest and the highest number stand for infinity, as in a timestamp. */
  private static void date(byte[] bytes, int from, int to, BinaryWriter row, int position) {
    int day = ByteSink.intAt(bytes, from);
    requireFit(day != Integer.MIN_VALUE && day != Integer.MAX_VALUE);
    row.writeInt(position, day + EPOCH_DAY);
  }

  private static void timestamp(byte[] bytes, int from, int to, BinaryWriter row, int position) {
    long micros = ByteSink.longAt(bytes, from);
    requireFit(micros != Long.MIN_VALUE && micros < Long.MAX_VALUE - EPOCH_MICROS);
    row.writeTimestamp(
        position, Timestamps.fromUnits(micros + EPOCH_MICROS, Timestamps.MICROS_PER_MILLI), 6);
  }

  /**
   * Four shorts (a count, the first group's weight, the sign or NaN, a scale), then groups of four
   * digits.
   */
  private static Decoder numeric(DecimalType type) {
    int scale = type.getScale();
    int precision = type.getPrecision();
    return (bytes, from, to, row, position) -> {
      int sign = shortAt(bytes, from + 2 * Short.BYTES);
      requireFit(sign == 0 || sign == NUMERIC_NEGATIVE);
      int exponent = DIGITS_IN_A_GROUP * shortAt(bytes, from + Short.BYTES) + scale;
      long unscaled = 0;
      for (int at = from + NUMERIC_HEADER_BYTES;
          at < to;
          at += Short.BYTES, exponent -= DIGITS_IN_A_GROUP) {
        int group = shortAt(bytes, at);
        requireFit(
            exponent > -DIGITS_IN_A_GROUP
                && exponent < precision
                && (precision - exponent >= DIGITS_IN_A_GROUP
                    || group < powerOfTen(precision - exponent))
                && (exponent >= 0 || group % powerOfTen(-exponent) == 0));
        unscaled += exponent >= 0 ? group * powerOfTen(exponent) : group / powerOfTen(-exponent);
      }
      row.writeLong(position, sign == 0 ? unscaled : -unscaled);
    };
  }

  private static short shortAt(byte[] bytes, int at) {
    return (short) ((bytes[at] << Byte.SIZE) | (bytes[at + 1] & 0xFF));
  }

  private static void requireFit(boolean fits) {
    if (!fits) {
      throw new Unrescued();
    }
  }
}
