package dev.lockstep.sql.internal.query;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import dev.lockstep.sql.internal.value.Casts;
import dev.lockstep.sql.internal.value.SqlError;
import dev.lockstep.sql.internal.value.Times;
import dev.lockstep.sql.internal.value.Values;
import java.text.ParseException;
import java.time.DateTimeException;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.time.temporal.Temporal;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.IntStream;
import org.apache.calcite.rel.type.RelDataType;
import org.apache.calcite.sql.SqlKind;
import org.apache.calcite.sql.SqlOperator;
import org.apache.calcite.sql.type.OperandTypes;
import org.apache.calcite.sql.type.ReturnTypes;
import org.apache.calcite.sql.type.SqlOperandCountRanges;
import org.apache.calcite.sql.type.SqlOperandTypeChecker;
import org.apache.calcite.sql.type.SqlReturnTypeInference;
import org.apache.calcite.sql.type.SqlTypeFamily;
import org.apache.calcite.sql.type.SqlTypeName;
import org.apache.calcite.sql.type.SqlTypeUtil;
import org.apache.calcite.util.format.postgresql.PostgresqlDateTimeFormatter;
import org.apache.flink.table.types.logical.DayTimeIntervalType;
import org.apache.flink.table.types.logical.LocalZonedTimestampType;
import org.apache.flink.table.types.logical.VarCharType;
import org.jspecify.annotations.Nullable;

/**
 * PostgreSQL's everyday functions on text and time. Calcite's libraries have most, but split
 * characters and keep only milliseconds, so just its date formats are used.
 */
final class PostgresFunctions {
  /** Calcite's parser has a rule of its own for the plain name, with other operands. */
  static final String DATE_TRUNC = "$DATE_TRUNC";

  private static final SqlReturnTypeInference TEXT = call -> Types.of(VarCharType.STRING_TYPE);
  private static final SqlReturnTypeInference DATE = ReturnTypes.DATE;
  private static final SqlOperandTypeChecker TEXT_AND_TIME =
      OperandTypes.family(SqlTypeFamily.CHARACTER, SqlTypeFamily.DATETIME);
  private static final SqlOperandTypeChecker PADDING =
      OperandTypes.family(
          List.of(SqlTypeFamily.CHARACTER, SqlTypeFamily.INTEGER, SqlTypeFamily.CHARACTER),
          operand -> operand == 2);

  /**
   * {@code time AT TIME ZONE zone} turns an instant into a local time, and a local time into an
   * instant.
   */
  static final NativeFunction TIMEZONE =
      NativeFunction.strict(
          "TIMEZONE",
          call ->
              timestamp(
                  isInstant(call.getOperandType(1))
                      ? SqlTypeName.TIMESTAMP
                      : SqlTypeName.TIMESTAMP_WITH_LOCAL_TIME_ZONE,
                  call.getOperandType(1)),
          TEXT_AND_TIME,
          (a, run) -> inZone(a[1], ZoneId.of((String) a[0])));

  static final List<SqlOperator> ALL =
      List.of(
          TIMEZONE,
          NativeFunction.strict(
              DATE_TRUNC,
              call ->
                  timestamp(
                      isInstant(call.getOperandType(1))
                          ? SqlTypeName.TIMESTAMP_WITH_LOCAL_TIME_ZONE
                          : SqlTypeName.TIMESTAMP,
                      call.getOperandType(1)),
              TEXT_AND_TIME,
              (a, run) ->
                  Times.floor(
                      unit((String) a[0]),
                      a[1] instanceof OffsetDateTime zoned ? zoned.toInstant() : point(a[1]),
                      run.zone())),
          NativeFunction.strict(
              "TO_CHAR",
              TEXT,
              OperandTypes.family(SqlTypeFamily.DATETIME, SqlTypeFamily.CHARACTER),
              (a, run) ->
                  PostgresqlDateTimeFormatter.compilePattern((String) a[1])
                      .formatDateTime(
                          a[0] instanceof Instant instant
                              ? instant.atZone(run.zone())
                              : Casts.local(point(a[0]), run.zone()).atZone(ZoneOffset.UTC),
                          Locale.US)),
          NativeFunction.strict(
              "TO_DATE",
              DATE,
              OperandTypes.CHARACTER_CHARACTER,
              (a, run) -> parse(a, run).toLocalDate()),
          NativeFunction.strict(
              "TO_TIMESTAMP",
              call -> Types.of(new LocalZonedTimestampType(6)),
              OperandTypes.CHARACTER_CHARACTER,
              (a, run) -> parse(a, run).toInstant()),
          NativeFunction.strict(
              "SUBSTR",
              TEXT,
              OperandTypes.family(
                  List.of(SqlTypeFamily.CHARACTER, SqlTypeFamily.INTEGER, SqlTypeFamily.INTEGER),
                  operand -> operand == 2),
              requireNonNull(TextCalls.ofStrings("SUBSTRING"))),
          NativeFunction.strict(
              "LEFT",
              TEXT,
              OperandTypes.family(SqlTypeFamily.CHARACTER, SqlTypeFamily.INTEGER),
              (a, run) -> TextCalls.substring(a[0], 1, kept(a))),
          NativeFunction.strict(
              "RIGHT",
              TEXT,
              OperandTypes.family(SqlTypeFamily.CHARACTER, SqlTypeFamily.INTEGER),
              (a, run) -> TextCalls.substring(a[0], TextCalls.length(a[0]) - kept(a) + 1, kept(a))),
          NativeFunction.strict("LPAD", TEXT, PADDING, (a, run) -> padding(a, run) + padded(a)),
          NativeFunction.strict("RPAD", TEXT, PADDING, (a, run) -> padded(a) + padding(a, run)),
          new NativeFunction(
              "CONCAT_WS",
              TEXT,
              OperandTypes.variadic(SqlOperandCountRanges.from(2)),
              PostgresFunctions::joinPresent));

  private static final NativeFunction PLUS_DAYS =
      NativeFunction.strict(
          "+",
          DATE,
          OperandTypes.ANY_ANY,
          (a, run) ->
              a[0] instanceof LocalDate date
                  ? date.plusDays((Long) a[1])
                  : ((LocalDate) a[1]).plusDays((Long) a[0]));
  private static final NativeFunction MINUS_DAYS =
      NativeFunction.strict(
          "-", DATE, OperandTypes.ANY_ANY, (a, run) -> ((LocalDate) a[0]).minusDays((Long) a[1]));
  private static final NativeFunction DAYS_BETWEEN =
      NativeFunction.strict(
          "-",
          ReturnTypes.BIGINT,
          OperandTypes.ANY_ANY,
          (a, run) -> Times.between("DAY", a[1], a[0], run.zone()));
  private static final NativeFunction TIME_BETWEEN =
      NativeFunction.strict(
          "-",
          call ->
              Types.of(
                  new DayTimeIntervalType(DayTimeIntervalType.DayTimeResolution.DAY_TO_SECOND)),
          OperandTypes.ANY_ANY,
          (a, run) -> Times.length(a[1], a[0], run.zone()));

  private PostgresFunctions() {}

  /**
   * The operator for a sum or a difference that Calcite lacks: of a date and days, or of two times.
   */
  static Optional<SqlOperator> arithmetic(SqlKind kind, RelDataType left, RelDataType right) {
    boolean dateAndDays = SqlTypeUtil.isDate(left) && SqlTypeUtil.isIntType(right);
    if (kind == SqlKind.PLUS) {
      return dateAndDays || (SqlTypeUtil.isIntType(left) && SqlTypeUtil.isDate(right))
          ? Optional.of(PLUS_DAYS)
          : Optional.empty();
    }
    if (TypeRules.isPoint(left) && TypeRules.isPoint(right)) {
      return Optional.of(
          SqlTypeUtil.isDate(left) && SqlTypeUtil.isDate(right) ? DAYS_BETWEEN : TIME_BETWEEN);
    }
    return dateAndDays ? Optional.of(MINUS_DAYS) : Optional.empty();
  }

  private static boolean isInstant(RelDataType type) {
    return type.getSqlTypeName() == SqlTypeName.TIMESTAMP_WITH_LOCAL_TIME_ZONE
        || type.getSqlTypeName() == SqlTypeName.TIMESTAMP_TZ;
  }

  private static RelDataType timestamp(SqlTypeName name, RelDataType digitsOf) {
    return Types.FACTORY.createSqlType(name, Math.max(0, digitsOf.getPrecision()));
  }

  private static Object point(Object time) {
    if (time instanceof LocalTime) {
      throw new DateTimeException("a time of day has no date");
    }
    return time;
  }

  private static Object inZone(Object time, ZoneId zone) {
    return time instanceof Instant || time instanceof OffsetDateTime
        ? LocalDateTime.ofInstant(Instant.from((Temporal) time), zone)
        : Casts.local(point(time), zone).atZone(zone).toInstant();
  }

  private static String unit(String typed) {
    return typed.toUpperCase(Locale.ROOT).replaceFirst("S$", "");
  }

  private static ZonedDateTime parse(Object[] textAndFormat, Execution run) {
    try {
      return PostgresqlDateTimeFormatter.compilePattern((String) textAndFormat[1])
          .parseDateTime((String) textAndFormat[0], run.zone(), Locale.US);
    } catch (ParseException
        | IllegalArgumentException
        | IndexOutOfBoundsException
        | DateTimeException e) {
      throw new SqlError(
          SqlError.BAD_CAST,
          "%s is no time of the format %s. Correct one of them."
              .formatted(Values.quote(textAndFormat[0]), Values.quote(textAndFormat[1])));
    }
  }

  /** A negative count keeps all characters but so many. */
  private static long kept(Object[] textAndCount) {
    long length = TextCalls.length(textAndCount[0]);
    long count = (Long) textAndCount[1];
    return count < 0 ? Math.max(0, length + count) : Math.min(length, count);
  }

  private static String padded(Object[] a) {
    return (String) TextCalls.substring(a[0], 1, Math.max(0, (Long) a[1]));
  }

  private static String padding(Object[] a, Execution run) {
    int[] filler = (a.length > 2 ? (String) a[2] : " ").codePoints().toArray();
    int missing =
        filler.length == 0 ? 0 : Math.toIntExact(Math.max(0, (Long) a[1] - TextCalls.length(a[0])));
    run.requireRoom(4L * missing);
    StringBuilder padding = new StringBuilder();
    IntStream.range(0, missing).forEach(at -> padding.appendCodePoint(filler[at % filler.length]));
    return padding.toString();
  }

  private static @Nullable Object joinPresent(@Nullable Object[] a, Execution run) {
    if (a[0] == null) {
      return null;
    }
    run.requireRoom(Values.bytes(a) + a.length * Values.bytes(a[0]));
    return Arrays.stream(a)
        .skip(1)
        .filter(Objects::nonNull)
        .map(part -> Values.text(part, run.zone()))
        .collect(joining(Values.text(a[0], run.zone())));
  }
}
