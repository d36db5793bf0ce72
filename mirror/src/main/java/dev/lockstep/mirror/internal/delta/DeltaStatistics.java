package dev.lockstep.mirror.internal.delta;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.LongNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.node.TextNode;
import com.fasterxml.jackson.databind.util.RawValue;
import dev.lockstep.mirror.internal.image.Image;
import dev.lockstep.mirror.internal.image.LiveFile;
import dev.lockstep.table.internal.parquet.FileProfile;
import java.math.BigDecimal;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.format.DateTimeFormatter;
import java.util.Locale;
import org.apache.flink.table.data.DecimalData;
import org.apache.flink.table.data.TimestampData;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeRoot;
import org.jspecify.annotations.Nullable;

/** A data file's statistics as Delta's log has them. They take in its masked rows too. */
final class DeltaStatistics {
  private static final DateTimeFormatter MILLISECONDS =
      DateTimeFormatter.ofPattern("uuuu-MM-dd'T'HH:mm:ss.SSS", Locale.ROOT);

  /** Some readers take a number in JSON for a double. */
  private static final int EXACT_DIGITS = 15;

  private DeltaStatistics() {}

  static String of(Image image, LiveFile file, FileProfile profile) {
    ObjectNode statistics =
        JsonNodeFactory.instance
            .objectNode()
            .put("numRecords", file.file().rows())
            .put("tightBounds", false);
    image.statistics(
        profile,
        (field, column) -> {
          statistics.withObjectProperty("nullCount").put(field.physicalName(), column.nulls());
          JsonNode lower = bound(column.lower(), field.type(), false);
          JsonNode upper = bound(column.upper(), field.type(), true);
          if (lower != null && upper != null) {
            statistics.withObjectProperty("minValues").set(field.physicalName(), lower);
            statistics.withObjectProperty("maxValues").set(field.physicalName(), upper);
          }
        });
    return statistics.toString();
  }

  private static @Nullable JsonNode bound(@Nullable Object value, LogicalType type, boolean upper) {
    if (value == null) {
      return null;
    }
    return switch (type.getTypeRoot()) {
      case TINYINT, SMALLINT, INTEGER, BIGINT, INTERVAL_YEAR_MONTH, INTERVAL_DAY_TIME ->
          LongNode.valueOf(((Number) value).longValue());
      case DECIMAL -> {
        BigDecimal number = ((DecimalData) value).toBigDecimal();
        yield number.precision() <= EXACT_DIGITS
            ? JsonNodeFactory.instance.rawValueNode(new RawValue(number.toPlainString()))
            : null;
      }
      case CHAR, VARCHAR ->
          value.toString().contains("\uFFFD") ? null : TextNode.valueOf(value.toString());
      case DATE -> {
        LocalDate date = LocalDate.ofEpochDay((int) value);
        yield hasFourDigitYear(date) ? TextNode.valueOf(date.toString()) : null;
      }
      case TIMESTAMP_WITHOUT_TIME_ZONE, TIMESTAMP_WITH_LOCAL_TIME_ZONE -> {
        TimestampData time = (TimestampData) value;
        LocalDateTime rounded =
            TimestampData.fromEpochMillis(
                    time.getMillisecond() + (upper && time.getNanoOfMillisecond() > 0 ? 1 : 0))
                .toLocalDateTime();
        yield hasFourDigitYear(rounded.toLocalDate())
            ? TextNode.valueOf(
                MILLISECONDS.format(rounded)
                    + (type.is(LogicalTypeRoot.TIMESTAMP_WITHOUT_TIME_ZONE) ? "" : "Z"))
            : null;
      }
      default -> null;
    };
  }

  private static boolean hasFourDigitYear(LocalDate date) {
    return date.getYear() >= 1 && date.getYear() <= 9999;
  }
}
