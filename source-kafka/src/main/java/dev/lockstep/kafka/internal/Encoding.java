package dev.lockstep.kafka.internal;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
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

/** How JSON holds a column's values. It turns them into the cells that {@link Cells} parses. */
sealed interface Encoding {
  Encoding PLAIN = new Plain();

  /**
   * Takes the value at the parser's token, which is not null. One of an unexpected kind stays text.
   */
  String read(JsonParser json) throws IOException;

  /** Text, numbers and bytes in base64 stay as they are, and a structure stays JSON. */
  record Plain() implements Encoding {
    @Override
    public String read(JsonParser json) throws IOException {
      return json.currentToken().isScalarValue()
          ? json.getText()
          : Json.MAPPER.readTree(json).toString();
    }
  }

  /** A number, its unscaled bytes in base64, or a structure of those and their scale. */
  record Decimal(int scale) implements Encoding {
    @Override
    public String read(JsonParser json) throws IOException {
      if (json.hasToken(JsonToken.START_OBJECT)) {
        JsonNode struct = Json.MAPPER.readTree(json);
        return print(struct.path("value").asText(), struct.path("scale").asInt());
      }
      return json.hasToken(JsonToken.VALUE_STRING)
          ? print(json.getText(), scale)
          : PLAIN.read(json);
    }

    private static String print(String base64, int scale) {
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
    public String read(JsonParser json) throws IOException {
      String date =
          json.hasToken(JsonToken.VALUE_NUMBER_INT)
              ? TimeText.of(LocalDate.ofEpochDay(json.getIntValue()))
              : TimeText.ofIsoDate(PLAIN.read(json));
      return INFINITE.getOrDefault(date, date);
    }
  }

  /** A count since midnight, which in MySQL may be negative or more than a day, or ISO text. */
  record Time(TimeUnit unit) implements Encoding {
    @Override
    public String read(JsonParser json) throws IOException {
      return json.hasToken(JsonToken.VALUE_NUMBER_INT)
          ? TimeText.ofNanos(unit.toNanos(json.getLongValue()))
          : Strings.CS.removeEnd(PLAIN.read(json), "Z");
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
    public String read(JsonParser json) throws IOException {
      if (!json.hasToken(JsonToken.VALUE_NUMBER_INT)) {
        return TimeText.ofIsoTimestamp(PLAIN.read(json));
      }
      long count = json.getLongValue();
      String infinite = INFINITE.get(count);
      return infinite != null
          ? infinite
          : TimeText.of(
              LocalDateTime.ofInstant(
                  Instant.EPOCH.plus(count, unit.toChronoUnit()), ZoneOffset.UTC));
    }
  }

  /**
   * Bytes in base64 with the lowest first, which become zeros and ones.
   *
   * @param length 0 if it varies
   */
  record Bits(int length) implements Encoding {
    @Override
    public String read(JsonParser json) throws IOException {
      byte[] bytes = Base64.getDecoder().decode(json.getText());
      ArrayUtils.reverse(bytes);
      return StringUtils.leftPad(new BigInteger(1, bytes).toString(2), length, '0');
    }
  }

  /** It becomes a JSON array of its elements' cells. */
  record Array(Encoding element) implements Encoding {
    @Override
    public String read(JsonParser json) throws IOException {
      if (!json.hasToken(JsonToken.START_ARRAY)) {
        return PLAIN.read(json);
      }
      ArrayNode cells = Json.MAPPER.createArrayNode();
      while (json.nextToken() != JsonToken.END_ARRAY) {
        cells.add(json.hasToken(JsonToken.VALUE_NULL) ? null : element.read(json));
      }
      return cells.toString();
    }
  }
}
