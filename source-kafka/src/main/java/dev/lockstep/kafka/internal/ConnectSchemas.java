package dev.lockstep.kafka.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.MissingNode;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.apache.flink.table.api.DataTypes;
import org.apache.flink.table.types.DataType;
import org.apache.flink.table.types.logical.DecimalType;

/** Reads the schemas that Connect's JSON converter writes, with Debezium's logical types. */
final class ConnectSchemas {
  private static final String CONNECT = "org.apache.kafka.connect.data.";
  private static final String TIME = "io.debezium.time.";
  private static final String DATA = "io.debezium.data.";

  private record Mapping(DataType type, Encoding encoding) {
    static Mapping plain(DataType type) {
      return new Mapping(type, new Encoding.Plain());
    }

    static Mapping text(Encoding encoding) {
      return new Mapping(DataTypes.STRING(), encoding);
    }
  }

  /** How many digits a second has where only text is sent. */
  private final int precision;

  ConnectSchemas(String connector) {
    precision = connector.equals(Layout.POSTGRES) || Layout.MYSQL.contains(connector) ? 6 : 9;
  }

  /** Those of an envelope's rows. */
  List<Layout.Field> fieldsOf(JsonNode envelope) throws IOException {
    List<Layout.Field> fields = new ArrayList<>();
    for (JsonNode part : envelope.path("fields")) {
      for (JsonNode field :
          part.path("field").asText().equals("after")
              ? part.path("fields")
              : MissingNode.getInstance()) {
        Mapping mapping = map(field);
        fields.add(
            new Layout.Field(
                field.path("field").asText(),
                field.path("name").asText(field.path("type").asText()),
                mapping.type.getLogicalType(),
                mapping.encoding,
                field.path("optional").asBoolean(),
                field.hasNonNull("default") ? read(mapping.encoding, field.get("default")) : null));
      }
    }
    return fields;
  }

  private static String read(Encoding encoding, JsonNode value) throws IOException {
    try (JsonParser json = Json.MAPPER.treeAsTokens(value)) {
      json.nextToken();
      return new String(encoding.read(json), UTF_8);
    }
  }

  private Mapping map(JsonNode schema) {
    JsonNode parameters = schema.path("parameters");
    return switch (schema.path("name").asText()) {
      case CONNECT + "Decimal" ->
          decimal(
              parameters.path("connect.decimal.precision").asInt(),
              parameters.path("scale").asInt());
      case DATA + "VariableScaleDecimal" -> Mapping.text(new Encoding.Decimal(0));
      case DATA + "Bits" -> Mapping.text(bits(parameters.path("length").asInt()));
      case CONNECT + "Date", TIME + "Date", TIME + "IsoDate" ->
          new Mapping(DataTypes.DATE(), new Encoding.Date());
      case CONNECT + "Time", TIME + "Time" ->
          new Mapping(DataTypes.TIME(3), new Encoding.Time(TimeUnit.MILLISECONDS));
      // The lake's TIME ends at milliseconds.
      case TIME + "MicroTime", TIME + "IsoTime" ->
          Mapping.text(new Encoding.Time(TimeUnit.MICROSECONDS));
      case TIME + "NanoTime" -> Mapping.text(new Encoding.Time(TimeUnit.NANOSECONDS));
      case CONNECT + "Timestamp", TIME + "Timestamp" ->
          timestamp(DataTypes.TIMESTAMP(3), TimeUnit.MILLISECONDS);
      case TIME + "MicroTimestamp" -> timestamp(DataTypes.TIMESTAMP(6), TimeUnit.MICROSECONDS);
      case TIME + "NanoTimestamp" -> timestamp(DataTypes.TIMESTAMP(9), TimeUnit.NANOSECONDS);
      case TIME + "IsoTimestamp" ->
          timestamp(DataTypes.TIMESTAMP(precision), TimeUnit.MICROSECONDS);
      case TIME + "ZonedTimestamp" ->
          timestamp(DataTypes.TIMESTAMP_LTZ(precision), TimeUnit.MICROSECONDS);
      default -> physical(schema);
    };
  }

  private Mapping physical(JsonNode schema) {
    return switch (schema.path("type").asText()) {
      case "boolean" -> Mapping.plain(DataTypes.BOOLEAN());
      case "int8" -> Mapping.plain(DataTypes.TINYINT());
      case "int16" -> Mapping.plain(DataTypes.SMALLINT());
      case "int32" -> Mapping.plain(DataTypes.INT());
      case "int64" -> Mapping.plain(DataTypes.BIGINT());
      case "float" -> Mapping.plain(DataTypes.FLOAT());
      case "double" -> Mapping.plain(DataTypes.DOUBLE());
      case "bytes" -> Mapping.plain(DataTypes.BYTES());
      case "array" -> {
        Mapping element = map(schema.path("items"));
        yield new Mapping(DataTypes.ARRAY(element.type), new Encoding.Array(element.encoding));
      }
      default -> Mapping.text(new Encoding.Plain());
    };
  }

  private static Encoding bits(int length) {
    return new Encoding.Bits(length == Integer.MAX_VALUE ? 0 : length);
  }

  /** A negative scale rounds to tens or more. A number that no DECIMAL holds is text. */
  private static Mapping decimal(int precision, int scale) {
    int digits = scale < 0 ? precision - scale : Math.max(precision, scale);
    Encoding encoding = new Encoding.Decimal(scale);
    return precision == 0 || digits > DecimalType.MAX_PRECISION
        ? Mapping.text(encoding)
        : new Mapping(DataTypes.DECIMAL(digits, Math.max(scale, 0)), encoding);
  }

  private static Mapping timestamp(DataType type, TimeUnit unit) {
    return new Mapping(type, new Encoding.Timestamp(unit));
  }
}
