package dev.lockstep.kafka.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.google.common.primitives.Ints;
import com.google.common.primitives.Longs;
import java.io.IOException;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.util.Base64;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.apache.commons.lang3.ArrayUtils;
import org.apache.commons.lang3.StringUtils;
import org.apache.commons.lang3.Strings;

/**
 * How JSON holds a column's values. It turns them into the cells that {@link Cells} parses. A value
 * of an unexpected kind stays as it is.
 */
sealed interface Encoding {
  default byte[] ofText(byte[] text) {
    return text;
  }

  /** Also takes a truth value. */
  default byte[] ofNumber(byte[] number) {
    return number;
  }

  /** Takes the object or the array at the parser's token. */
  default String ofStructure(JsonParser json) throws IOException {
    return Json.MAPPER.readTree(json).toString();
  }

  /** Takes the value at the parser's token, which is not null. */
  default byte[] read(JsonParser json) throws IOException {
    if (json.currentToken().isStructStart()) {
      return bytesOf(ofStructure(json));
    }
    byte[] scalar = bytesOf(json.getText());
    return json.hasToken(JsonToken.VALUE_STRING) ? ofText(scalar) : ofNumber(scalar);
  }

  /** Text, numbers and bytes in base64 stay as they are, and a structure stays JSON. */
  record Plain() implements Encoding {}

  /** A number, its unscaled bytes in base64, or a structure of those and their scale. */
  record Decimal(int scale) implements Encoding {
    @Override
    public byte[] ofText(byte[] base64) {
      return bytesOf(print(base64, scale));
    }

    @Override
    public String ofStructure(JsonParser json) throws IOException {
      JsonNode struct = Json.MAPPER.readTree(json);
      return print(bytesOf(struct.path("value").asText()), struct.path("scale").asInt());
    }

    private static String print(byte[] base64, int scale) {
      return new BigDecimal(new BigInteger(Base64.getDecoder().decode(base64)), scale)
          .toPlainString();
    }
  }

  /** Days since 1970, or ISO text. */
  record Date() implements Encoding {
    /** Debezium's stand-ins, which lie beyond PostgreSQL's dates. */
    private static final Map<String, String> INFINITE =
        Map.of("5877611-06-21", "infinity", "5877612-06-22 BC", "-infinity");

    @Override
    public byte[] ofText(byte[] text) {
      return cellOf(TimeText.ofIsoDate(textOf(text)));
    }

    @Override
    public byte[] ofNumber(byte[] number) {
      Integer days = Ints.tryParse(textOf(number));
      return days == null ? number : cellOf(TimeText.of(LocalDate.ofEpochDay(days)));
    }

    private static byte[] cellOf(String date) {
      return bytesOf(INFINITE.getOrDefault(date, date));
    }
  }

  /** A count since midnight, which in MySQL may be negative or more than a day, or ISO text. */
  record Time(TimeUnit unit) implements Encoding {
    @Override
    public byte[] ofText(byte[] text) {
      return bytesOf(Strings.CS.removeEnd(textOf(text), "Z"));
    }

    @Override
    public byte[] ofNumber(byte[] number) {
      Long count = Longs.tryParse(textOf(number));
      return count == null ? number : bytesOf(TimeText.ofNanos(unit.toNanos(count)));
    }
  }

  /** A count since 1970, or ISO text. */
  record Timestamp(TimeUnit unit) implements Encoding {
    /** The stand-ins of Debezium, and of the driver that it uses. */
    private static final Map<Long, String> INFINITE =
        Map.of(
            Long.MAX_VALUE,
            "infinity",
            Long.MIN_VALUE,
            "-infinity",
            9_223_372_036_825_200_000L,
            "infinity",
            -9_223_372_036_832_400_000L,
            "-infinity");

    @Override
    public byte[] ofText(byte[] text) {
      return bytesOf(TimeText.ofIsoTimestamp(textOf(text)));
    }

    @Override
    public byte[] ofNumber(byte[] number) {
      Long count = Longs.tryParse(textOf(number));
      if (count == null) {
        return number;
      }
      String infinite = INFINITE.get(count);
      return bytesOf(
          infinite != null
              ? infinite
              : TimeText.of(
                  LocalDateTime.ofInstant(
                      Instant.EPOCH.plus(count, unit.toChronoUnit()), ZoneOffset.UTC)));
    }
  }

  /**
   * Bytes in base64 with the lowest first, which become zeros and ones.
   *
   * @param length 0 if it varies
   */
  record Bits(int length) implements Encoding {
    @Override
    public byte[] ofText(byte[] base64) {
      byte[] bytes = Base64.getDecoder().decode(base64);
      ArrayUtils.reverse(bytes);
      return bytesOf(StringUtils.leftPad(new BigInteger(1, bytes).toString(2), length, '0'));
    }
  }

  /** It becomes a JSON array of its elements' cells. */
  record Array(Encoding element) implements Encoding {
    @Override
    public String ofStructure(JsonParser json) throws IOException {
      if (!json.hasToken(JsonToken.START_ARRAY)) {
        return Encoding.super.ofStructure(json);
      }
      ArrayNode cells = Json.MAPPER.createArrayNode();
      while (json.nextToken() != JsonToken.END_ARRAY) {
        cells.add(json.hasToken(JsonToken.VALUE_NULL) ? null : textOf(element.read(json)));
      }
      return cells.toString();
    }
  }

  private static byte[] bytesOf(String text) {
    return text.getBytes(UTF_8);
  }

  private static String textOf(byte[] bytes) {
    return new String(bytes, UTF_8);
  }
}
