package dev.lockstep.source.internal.connector;

import com.fasterxml.jackson.core.io.NumberInput;
import dev.lockstep.table.LockstepException;
import dev.lockstep.table.internal.schema.InitialValues;
import java.math.BigDecimal;
import java.nio.charset.StandardCharsets;
import java.time.DateTimeException;
import java.time.LocalDate;
import java.time.LocalTime;
import java.time.temporal.ChronoField;
import java.util.HexFormat;
import java.util.stream.LongStream;
import org.apache.commons.lang3.ArrayUtils;
import org.apache.flink.shaded.guava33.com.google.common.base.Utf8;
import org.apache.flink.table.data.DecimalData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.data.TimestampData;
import org.apache.flink.table.types.logical.DecimalType;
import org.apache.flink.table.types.logical.LogicalType;
import org.jspecify.annotations.Nullable;

/** Parses the text that both databases print into Flink's internal form. */
public final class TextValues {
  /**
   * Throws {@link IllegalArgumentException}, {@link ArithmeticException} or {@link
   * DateTimeException} if the type cannot hold it.
   */
  public interface Parser {
    @Nullable Object parse(byte[] cell);
  }

  private static final int DIGITS_IN_A_LONG = 18;
  private static final long SECONDS_PER_DAY = 86_400;
  private static final long[] POWERS_OF_TEN =
      LongStream.iterate(1, power -> 10 * power).limit(DIGITS_IN_A_LONG + 1).toArray();

  private TextValues() {}

  /** For text, numbers, dates and timestamps. */
  public static Parser parser(LogicalType type) {
    return switch (type.getTypeRoot()) {
      case CHAR, VARCHAR -> TextValues::utf8;
      case TINYINT -> text -> Byte.valueOf(ascii(text));
      case SMALLINT -> text -> Short.valueOf(ascii(text));
      case INTEGER -> text -> Math.toIntExact(integer(text));
      case BIGINT -> TextValues::integer;
      case FLOAT -> text -> NumberInput.parseFloat(ascii(text), /* useFastParser= */ true);
      case DOUBLE -> text -> NumberInput.parseDouble(ascii(text), /* useFastParser= */ true);
      case DECIMAL -> text -> decimal(text, (DecimalType) type);
      case DATE -> text -> Math.toIntExact(epochDay(text));
      case TIME_WITHOUT_TIME_ZONE ->
          text -> LocalTime.parse(ascii(text)).get(ChronoField.MILLI_OF_DAY);
      case TIMESTAMP_WITHOUT_TIME_ZONE, TIMESTAMP_WITH_LOCAL_TIME_ZONE -> TextValues::timestamp;
      default ->
          throw new LockstepException(
              "A source column cannot be read as %s. Reload its table."
                  .formatted(type.asSummaryString()));
    };
  }

  /** For an exponent from 0 to 18. */
  public static long powerOfTen(int exponent) {
    return POWERS_OF_TEN[exponent];
  }

  public static String ascii(byte[] text) {
    return new String(text, StandardCharsets.ISO_8859_1);
  }

  /** Throws {@link IllegalArgumentException} for bytes that are not UTF-8. */
  public static StringData utf8(byte[] text) {
    if (!Utf8.isWellFormed(text)) {
      throw new IllegalArgumentException("not text");
    }
    return StringData.fromBytes(text);
  }

  /** Bytes that are not text, with {@code \xNN} for the backslash and all that is not ASCII. */
  public static String escaped(byte[] bytes) {
    StringBuilder text = new StringBuilder();
    for (byte letter : bytes) {
      text.append(
          letter < 0 || letter == '\\'
              ? "\\x" + HexFormat.of().toHexDigits(letter)
              : Character.toString(letter));
    }
    return text.toString();
  }

  /**
   * A scalar as both databases read it in a session at UTC. Bytes are in hexadecimal, after {@code
   * \x}.
   */
  public static String print(Object value, LogicalType type) {
    return switch (type.getTypeRoot()) {
      case DATE -> LocalDate.ofEpochDay((int) value).toString();
      case TIME_WITHOUT_TIME_ZONE -> LocalTime.ofNanoOfDay((int) value * 1_000_000L).toString();
      case BINARY, VARBINARY -> "\\x" + InitialValues.textOf(value, type);
      default -> InitialValues.textOf(value, type);
    };
  }

  private static long integer(byte[] text) {
    int sign = text.length > 0 && text[0] == '-' ? 1 : 0;
    return text.length - sign > DIGITS_IN_A_LONG
        ? Long.parseLong(ascii(text))
        : (1 - 2 * sign) * digits(text, sign, text.length);
  }

  private static DecimalData decimal(byte[] text, DecimalType type) {
    int sign = text.length > 0 && text[0] == '-' ? 1 : 0;
    int point = text.length - type.getScale() - 1;
    // This is how both databases print a value of that type.
    if (DecimalData.isCompact(type.getPrecision())
        && type.getScale() > 0
        && point > sign
        && point - sign <= type.getPrecision() - type.getScale()
        && text[point] == '.') {
      long unscaled =
          digits(text, sign, point) * POWERS_OF_TEN[type.getScale()]
              + digits(text, point + 1, text.length);
      return DecimalData.fromUnscaledLong(
          (1 - 2 * sign) * unscaled, type.getPrecision(), type.getScale());
    }
    BigDecimal exact = new BigDecimal(ascii(text));
    DecimalData value = DecimalData.fromBigDecimal(exact, type.getPrecision(), type.getScale());
    if (value == null
        || (exact.scale() > type.getScale() && value.toBigDecimal().compareTo(exact) != 0)) {
      throw new IllegalArgumentException("too many digits");
    }
    return value;
  }

  /** The start of {@code 2024-02-29 …}. The year may be longer, and the whole may end in BC. */
  private static long epochDay(byte[] text) {
    int dash = ArrayUtils.indexOf(text, (byte) '-', 1);
    int year = Math.toIntExact(digits(text, 0, dash));
    return LocalDate.of(
            text[text.length - 1] == 'C' ? 1 - year : year,
            twoDigits(text, dash + 1),
            twoDigits(text, dash + 4))
        .toEpochDay();
  }

  /** {@code 2024-02-29 13:14:15.5}, which sessions at UTC may end in +00. */
  private static TimestampData timestamp(byte[] text) {
    long day = epochDay(text);
    int time = ArrayUtils.indexOf(text, (byte) ' ') + 1;
    int nanos = 0;
    if (time + 8 < text.length && text[time + 8] == '.') {
      for (int i = time + 9, unit = 100_000_000;
          i < text.length && text[i] >= '0' && text[i] <= '9';
          i++, unit /= 10) {
        nanos += (text[i] - '0') * unit;
      }
    }
    int second =
        LocalTime.of(twoDigits(text, time), twoDigits(text, time + 3), twoDigits(text, time + 6))
            .toSecondOfDay();
    return TimestampData.fromEpochMillis(
        (day * SECONDS_PER_DAY + second) * 1000 + nanos / 1_000_000, nanos % 1_000_000);
  }

  private static int twoDigits(byte[] text, int at) {
    return (int) digits(text, at, at + 2);
  }

  /** One to 18 of them. */
  private static long digits(byte[] text, int from, int to) {
    if (from >= to || to > text.length || to - from > DIGITS_IN_A_LONG) {
      throw new NumberFormatException("no number");
    }
    long number = 0;
    for (int i = from; i < to; i++) {
      if (text[i] < '0' || text[i] > '9') {
        throw new NumberFormatException("no digit");
      }
      number = 10 * number + (text[i] - '0');
    }
    return number;
  }
}
