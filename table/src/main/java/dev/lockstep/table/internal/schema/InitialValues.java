package dev.lockstep.table.internal.schema;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ArrayNode;
import java.math.BigDecimal;
import java.time.LocalDateTime;
import java.util.Arrays;
import java.util.HexFormat;
import org.apache.flink.table.data.ArrayData;
import org.apache.flink.table.data.DecimalData;
import org.apache.flink.table.data.GenericArrayData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.data.TimestampData;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.utils.LogicalTypeChecks;

/**
 * The stored text of a field's initial value. It reads the same after the type has widened. An
 * array is a JSON list of its elements' texts.
 */
public final class InitialValues {
  private static final ObjectMapper JSON = new ObjectMapper();

  private InitialValues() {}

  /** Takes a scalar or an array in Flink's internal form. */
  public static String textOf(Object value, LogicalType type) {
    return switch (type.getTypeRoot()) {
      case FLOAT -> Double.toString((float) value);
      case DECIMAL -> ((DecimalData) value).toBigDecimal().toPlainString();
      case BINARY, VARBINARY -> HexFormat.of().formatHex((byte[]) value);
      case TIMESTAMP_WITHOUT_TIME_ZONE, TIMESTAMP_WITH_LOCAL_TIME_ZONE ->
          ((TimestampData) value).toLocalDateTime().toString();
      case ARRAY -> textOf((ArrayData) value, type.getChildren().get(0));
      case MAP, MULTISET, ROW -> throw new IllegalArgumentException("No initial value: " + type);
      default -> value.toString();
    };
  }

  public static Object parse(String text, LogicalType type) {
    return switch (type.getTypeRoot()) {
      case BOOLEAN -> Boolean.valueOf(text);
      case TINYINT -> Byte.valueOf(text);
      case SMALLINT -> Short.valueOf(text);
      case BIGINT, INTERVAL_DAY_TIME -> Long.valueOf(text);
      case FLOAT -> Float.valueOf((float) Double.parseDouble(text));
      case DOUBLE -> Double.valueOf(text);
      case DECIMAL ->
          requireNonNull(
              DecimalData.fromBigDecimal(
                  new BigDecimal(text),
                  LogicalTypeChecks.getPrecision(type),
                  LogicalTypeChecks.getScale(type)));
      case CHAR, VARCHAR -> StringData.fromBytes(text.getBytes(UTF_8));
      case BINARY, VARBINARY -> HexFormat.of().parseHex(text);
      case TIMESTAMP_WITHOUT_TIME_ZONE, TIMESTAMP_WITH_LOCAL_TIME_ZONE ->
          TimestampData.fromLocalDateTime(LocalDateTime.parse(text));
      case ARRAY -> parseArray(text, type.getChildren().get(0));
      default -> Integer.valueOf(text);
    };
  }

  private static String textOf(ArrayData array, LogicalType element) {
    ArrayData.ElementGetter getter = ArrayData.createElementGetter(element);
    ArrayNode texts = JSON.createArrayNode();
    for (int i = 0; i < array.size(); i++) {
      Object value = getter.getElementOrNull(array, i);
      texts.add(value == null ? null : textOf(value, element));
    }
    return texts.toString();
  }

  private static ArrayData parseArray(String text, LogicalType element) {
    try {
      return new GenericArrayData(
          Arrays.stream(JSON.readValue(text, String[].class))
              .map(each -> each == null ? null : parse(each, element))
              .toArray());
    } catch (JsonProcessingException e) {
      throw new IllegalArgumentException(e);
    }
  }
}
