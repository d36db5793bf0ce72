package dev.lockstep.server.internal.types;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.lockstep.sql.internal.value.Casts;
import dev.lockstep.sql.internal.value.SqlError;
import dev.lockstep.sql.internal.value.Values;
import dev.lockstep.table.internal.schema.ColumnTypes;
import java.io.UncheckedIOException;
import java.math.BigDecimal;
import java.time.DateTimeException;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalTime;
import java.time.Period;
import java.time.ZoneId;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeFormatterBuilder;
import java.time.format.SignStyle;
import java.time.temporal.ChronoField;
import java.time.temporal.Temporal;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.calcite.avatica.util.ByteString;
import org.apache.flink.table.types.logical.BigIntType;
import org.apache.flink.table.types.logical.BooleanType;
import org.apache.flink.table.types.logical.DateType;
import org.apache.flink.table.types.logical.DoubleType;
import org.apache.flink.table.types.logical.FloatType;
import org.apache.flink.table.types.logical.LocalZonedTimestampType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.table.types.logical.TimestampType;
import org.jspecify.annotations.Nullable;

/** PostgreSQL's text form of {@link Values}, in its ISO date style. */
public final class TextForm {
  private static final ObjectMapper JSON =
      new ObjectMapper().enable(JsonGenerator.Feature.WRITE_BIGDECIMAL_AS_PLAIN);
  private static final DateTimeFormatter DATE =
      new DateTimeFormatterBuilder()
          .appendValue(ChronoField.YEAR_OF_ERA, 4, 9, SignStyle.NOT_NEGATIVE)
          .appendPattern("-MM-dd")
          .toFormatter(Locale.ROOT);
  private static final DateTimeFormatter OFFSET =
      new DateTimeFormatterBuilder().appendOffset("+HH:mm:ss", "+00").toFormatter(Locale.ROOT);
  private static final Pattern ELEMENT =
      Pattern.compile(
          "\\G\\s*+(?:\"((?:[^\"\\\\]|\\\\.)*+)\"\\s*+|([^\",{}]++))(?:,(?=.)|$)", Pattern.DOTALL);
  private static final Pattern DAYS_AND_SECONDS =
      Pattern.compile(
          "(?:(-?\\d{1,9}) days?,? ?)?(?:(\\d{1,9}):(\\d\\d):(\\d\\d(?:\\.\\d{1,9})?))?");
  private static final int LARGEST_SCALE = 1000;

  private TextForm() {}

  public static String write(Object value, LogicalType type, ZoneId zone) {
    PgColumnType wire = PgColumnType.of(type);
    if (wire.isArray()) {
      return ((List<?>) value)
          .stream()
              .map(element -> element == null ? "NULL" : quoted(scalar(element, zone)))
              .collect(joining(",", "{", "}"));
    }
    try {
      return wire.element() == PgType.JSON
          ? JSON.writeValueAsString(json(value, type, zone))
          : scalar(value, zone);
    } catch (JsonProcessingException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Reads a parameter. One of a type that Lockstep lacks stays text. */
  public static Object read(String text, PgColumnType type, ZoneId zone) {
    if (type.isArray()) {
      return readArray(text, type.element(), zone);
    }
    try {
      return switch (type.element()) {
        case BOOL -> cast(text, new BooleanType(), zone);
        case INT2, INT4, INT8, OID -> cast(text, new BigIntType(), zone);
        case FLOAT4 -> cast(infinity(text), new FloatType(), zone);
        case FLOAT8 -> cast(infinity(text), new DoubleType(), zone);
        case NUMERIC -> decimal(new BigDecimal(text.length() > LARGEST_SCALE ? "" : text.strip()));
        case BYTEA -> bytes(text);
        // The Java driver sends a date with its zone.
        case DATE -> cast(text.replaceFirst(" [+-][\\d:]+$", ""), new DateType(), zone);
        case TIME -> LocalTime.parse(text.strip());
        case TIMESTAMP -> cast(text, new TimestampType(9), zone);
        case TIMESTAMPTZ ->
            ((Instant) cast(text, new LocalZonedTimestampType(9), zone))
                .atZone(zone)
                .toOffsetDateTime();
        case INTERVAL -> length(text);
        case TEXT, BPCHAR, VARCHAR, JSON, UUID -> text;
      };
    } catch (IllegalArgumentException | DateTimeException e) {
      throw malformed(text, type);
    }
  }

  /** Text that starts with {@code \\x} is hexadecimal. */
  public static ByteString bytes(String text) {
    if (!text.startsWith("\\x") && text.contains("\\")) {
      throw malformed(text, PgColumnType.plain(PgType.BYTEA));
    }
    try {
      return new ByteString(
          text.startsWith("\\x")
              ? HexFormat.of().parseHex(text, 2, text.length())
              : text.getBytes(UTF_8));
    } catch (IllegalArgumentException e) {
      throw malformed(text, PgColumnType.plain(PgType.BYTEA));
    }
  }

  /** Refuses a number whose exponent would cost time and memory. */
  static BigDecimal decimal(BigDecimal number) {
    if (Math.abs((long) number.scale()) > LARGEST_SCALE || number.precision() > LARGEST_SCALE) {
      throw new SqlError(SqlError.OUT_OF_RANGE, "A parameter has more digits than any type holds.");
    }
    return number;
  }

  private static List<@Nullable Object> readArray(String text, PgType element, ZoneId zone) {
    String array = text.strip();
    String inner =
        array.startsWith("{") && array.endsWith("}") ? array.substring(1, array.length() - 1) : "{";
    List<@Nullable Object> elements = new ArrayList<>();
    int end = 0;
    for (Matcher next = ELEMENT.matcher(inner); next.find(); end = next.end()) {
      String item =
          next.group(1) == null
              ? next.group(2).strip()
              : next.group(1).replaceAll("(?s)\\\\(.)", "$1");
      elements.add(
          next.group(1) == null && item.equalsIgnoreCase("NULL")
              ? null
              : read(item, PgColumnType.plain(element), zone));
    }
    if (end < inner.length()) {
      throw malformed(text, new PgColumnType(element, true, -1));
    }
    return elements;
  }

  private static String scalar(Object value, ZoneId zone) {
    if (value instanceof Boolean truth) {
      return truth ? "t" : "f";
    }
    if (value instanceof ByteString bytes) {
      return "\\x" + bytes;
    }
    if (value instanceof Period months) {
      return months.toTotalMonths() + " mons";
    }
    if (value instanceof Duration length) {
      Duration size = length.abs();
      return "%s%02d:%s"
          .formatted(
              length.isNegative() ? "-" : "",
              size.toHours(),
              Values.text(LocalTime.MIDNIGHT.plus(size), zone).substring("00:".length()));
    }
    Object local = value instanceof Instant instant ? instant.atZone(zone) : value;
    if (!(local instanceof Temporal time) || value instanceof LocalTime) {
      return Values.text(value, zone);
    }
    return DATE.format(time)
        + (value instanceof LocalDate ? "" : " " + DateTimeFormatter.ISO_LOCAL_TIME.format(time))
        + (time.isSupported(ChronoField.OFFSET_SECONDS) ? OFFSET.format(time) : "")
        + (time.get(ChronoField.YEAR) < 1 ? " BC" : "");
  }

  private static @Nullable Object json(@Nullable Object value, LogicalType type, ZoneId zone) {
    List<LogicalType> inner = ColumnTypes.children(type);
    Map<String, @Nullable Object> members = new LinkedHashMap<>();
    if (value instanceof Map<?, ?> map) {
      map.forEach(
          (key, mapped) ->
              members.put(
                  key == null ? "null" : write(key, inner.get(0), zone),
                  json(mapped, inner.get(1), zone)));
      return members;
    }
    if (value instanceof List<?> fields && type instanceof RowType row) {
      row.getFieldNames()
          .forEach(
              name ->
                  members.put(
                      name, json(fields.get(members.size()), inner.get(members.size()), zone)));
      return members;
    }
    if (value instanceof List<?> elements) {
      return elements.stream().map(element -> json(element, inner.get(0), zone)).toList();
    }
    return value == null || value instanceof Number || value instanceof Boolean
        ? value
        : scalar(value, zone);
  }

  private static String quoted(String element) {
    return element.matches("(?i)(?!null$)[\\w.:+-]+")
        ? element
        : '"' + element.replace("\\", "\\\\").replace("\"", "\\\"") + '"';
  }

  private static Object cast(String text, LogicalType type, ZoneId zone) {
    return requireNonNull(Casts.cast(text, type, zone));
  }

  /** As Python spells what is no finite number. */
  private static String infinity(String text) {
    return text.replaceFirst("(?i)inf$", "Infinity").replaceFirst("(?i)^nan$", "NaN");
  }

  private static Duration length(String text) {
    Matcher parts = DAYS_AND_SECONDS.matcher(text.strip());
    if (text.isBlank() || !parts.matches()) {
      throw new IllegalArgumentException();
    }
    return Duration.ofDays(Long.parseLong(requireNonNullElse(parts.group(1), "0")))
        .plus(
            parts.group(2) == null
                ? Duration.ZERO
                : Duration.parse(
                    "PT%sH%sM%sS".formatted(parts.group(2), parts.group(3), parts.group(4))));
  }

  private static SqlError malformed(String text, PgColumnType type) {
    return new SqlError(
        SqlError.BAD_CAST,
        "%s is no value of type %s that Lockstep takes."
            .formatted(Values.quote(text), type.sqlName()));
  }
}
