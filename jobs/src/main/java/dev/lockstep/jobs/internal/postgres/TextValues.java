package dev.lockstep.jobs.internal.postgres;

import static java.util.Objects.requireNonNull;

import dev.lockstep.table.internal.row.ByteSink;
import java.math.BigDecimal;
import java.nio.charset.StandardCharsets;
import java.time.DateTimeException;
import java.time.LocalDate;
import java.time.LocalTime;
import java.time.temporal.ChronoField;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import org.apache.flink.table.data.DecimalData;
import org.apache.flink.table.data.GenericArrayData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.data.TimestampData;
import org.apache.flink.table.types.logical.DecimalType;
import org.apache.flink.table.types.logical.LogicalType;
import org.jspecify.annotations.Nullable;

/**
 * Parses PostgreSQL's text form of values into Flink's internal form. Tables and the log both come
 * as that text, so a value cannot differ between the two.
 */
final class TextValues {
  /**
   * Throws {@link IllegalArgumentException} or {@link DateTimeException} if the type cannot hold
   * it.
   */
  interface Parser {
    Object parse(byte[] text);
  }

  private TextValues() {}

  static Parser parser(LogicalType type) {
    return switch (type.getTypeRoot()) {
      case VARCHAR -> StringData::fromBytes;
      case BOOLEAN -> text -> text[0] == 't';
      case SMALLINT -> text -> Short.valueOf(ascii(text));
      case INTEGER -> text -> Integer.valueOf(ascii(text));
      case BIGINT -> text -> Long.valueOf(ascii(text));
      case FLOAT -> text -> Float.valueOf(ascii(text));
      case DOUBLE -> text -> Double.valueOf(ascii(text));
      case DECIMAL -> text -> decimal(ascii(text), (DecimalType) type);
      case VARBINARY -> text -> HexFormat.of().parseHex(ascii(text), 2, text.length);
      case DATE -> text -> Math.toIntExact(date(ascii(text)).toEpochDay());
      case TIME_WITHOUT_TIME_ZONE ->
          text -> LocalTime.parse(ascii(text)).get(ChronoField.MILLI_OF_DAY);
      case TIMESTAMP_WITHOUT_TIME_ZONE, TIMESTAMP_WITH_LOCAL_TIME_ZONE ->
          text -> timestamp(ascii(text));
      case ARRAY -> {
        Parser element = parser(type.getChildren().get(0));
        yield text -> array(text, element);
      }
      default -> throw new IllegalArgumentException("No source type maps to " + type);
    };
  }

  private static String ascii(byte[] text) {
    return new String(text, StandardCharsets.ISO_8859_1);
  }

  private static DecimalData decimal(String text, DecimalType type) {
    return requireNonNull(
        DecimalData.fromBigDecimal(new BigDecimal(text), type.getPrecision(), type.getScale()));
  }

  /** The start of {@code 2024-02-29 …}. The year may be longer, and the whole may end in BC. */
  private static LocalDate date(String text) {
    int dash = text.indexOf('-', 1);
    if (dash < 0) {
      throw new DateTimeException("infinite");
    }
    int year = Integer.parseInt(text, 0, dash, 10);
    return LocalDate.of(
        text.endsWith("BC") ? 1 - year : year,
        twoDigits(text, dash + 1),
        twoDigits(text, dash + 4));
  }

  /** {@code 2024-02-29 13:14:15.5}, which sessions at UTC end in +00 if it has a zone. */
  private static TimestampData timestamp(String text) {
    LocalDate date = date(text);
    int time = text.indexOf(' ') + 1;
    int nanos = 0;
    if (text.startsWith(".", time + 8)) {
      for (int i = time + 9, unit = 100_000_000;
          i < text.length() && Character.isDigit(text.charAt(i));
          i++, unit /= 10) {
        nanos += (text.charAt(i) - '0') * unit;
      }
    }
    return TimestampData.fromLocalDateTime(
        date.atTime(
            twoDigits(text, time), twoDigits(text, time + 3), twoDigits(text, time + 6), nanos));
  }

  private static int twoDigits(String text, int at) {
    return Integer.parseInt(text, at, at + 2, 10);
  }

  /** <code>{1,NULL,"a \"b\""}</code>. More dimensions or other bounds have no place in an ARRAY. */
  private static GenericArrayData array(byte[] text, Parser parser) {
    if (text[0] != '{' || text[1] == '{') {
      throw new IllegalArgumentException("not a plain array");
    }
    List<@Nullable Object> elements = new ArrayList<>();
    ByteSink element = new ByteSink();
    for (int at = 1; at < text.length - 1; at++) {
      boolean quoted = text[at] == '"';
      element.clear();
      if (quoted) {
        for (at++; text[at] != '"'; at++) {
          element.putByte(text[text[at] == '\\' ? ++at : at]);
        }
        at++;
      } else {
        for (; text[at] != ',' && text[at] != '}'; at++) {
          element.putByte(text[at]);
        }
      }
      byte[] value = element.toArray();
      elements.add(!quoted && ascii(value).equals("NULL") ? null : parser.parse(value));
    }
    return new GenericArrayData(elements.toArray());
  }
}
