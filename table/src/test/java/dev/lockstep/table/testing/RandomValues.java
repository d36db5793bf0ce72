package dev.lockstep.table.testing;

import dev.lockstep.table.internal.schema.ColumnTypes;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.charset.StandardCharsets;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Stream;
import org.apache.flink.table.data.DecimalData;
import org.apache.flink.table.data.GenericArrayData;
import org.apache.flink.table.data.GenericMapData;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.data.TimestampData;
import org.apache.flink.table.types.logical.DecimalType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.utils.LogicalTypeChecks;
import org.apache.flink.table.types.logical.utils.LogicalTypeParser;

/** Random types, and values in Flink's internal form that lean to the edges of their types. */
public final class RandomValues {
  public static final List<LogicalType> SCALARS =
      Stream.of(
              "BOOLEAN",
              "TINYINT",
              "SMALLINT",
              "INT",
              "BIGINT",
              "FLOAT",
              "DOUBLE",
              "CHAR(3)",
              "STRING",
              "BINARY(3)",
              "BYTES",
              "DECIMAL(1, 0)",
              "DECIMAL(9, 2)",
              "DECIMAL(10, 10)",
              "DECIMAL(18, 4)",
              "DECIMAL(19, 0)",
              "DECIMAL(38, 10)",
              "DATE",
              "TIME(3)",
              "TIMESTAMP(3)",
              "TIMESTAMP(6)",
              "TIMESTAMP(9)",
              "TIMESTAMP_LTZ(3)",
              "TIMESTAMP_LTZ(6)",
              "INTERVAL YEAR TO MONTH",
              "INTERVAL DAY TO SECOND(3)",
              "TIMESTAMP_LTZ(9)")
          .map(RandomValues::type)
          .toList();

  public static final List<LogicalType> NESTED =
      Stream.of(
              "ARRAY<STRING>",
              "ARRAY<ARRAY<INT NOT NULL>>",
              "MAP<STRING, DECIMAL(20, 2)>",
              "MULTISET<INT>",
              "ROW<a INT, `b c` ROW<d TIMESTAMP(6), e BYTES>>",
              "ARRAY<ROW<tags MAP<INT, ARRAY<DOUBLE>>, `on` DATE>>")
          .map(RandomValues::type)
          .toList();

  private static final List<String> LETTERS =
      List.of("a", "b", "\0", "\u00ff", "\uffee", "😀", "'", " ");

  private final Random random;

  public RandomValues(Random random) {
    this.random = random;
  }

  public static LogicalType type(String sql) {
    return LogicalTypeParser.parse(sql, RandomValues.class.getClassLoader());
  }

  public <T> T pick(List<T> choices) {
    return choices.get(random.nextInt(choices.size()));
  }

  public Object value(LogicalType type) {
    if (type.isNullable() && random.nextInt(6) == 0) {
      return null;
    }
    List<LogicalType> inner = ColumnTypes.children(type);
    return switch (type.getTypeRoot()) {
      case BOOLEAN -> random.nextBoolean();
      case TINYINT -> (byte) between(Byte.MIN_VALUE, Byte.MAX_VALUE);
      case SMALLINT -> (short) between(Short.MIN_VALUE, Short.MAX_VALUE);
      case INTEGER, INTERVAL_YEAR_MONTH -> (int) between(Integer.MIN_VALUE, Integer.MAX_VALUE);
      case BIGINT, INTERVAL_DAY_TIME -> between(Long.MIN_VALUE, Long.MAX_VALUE);
      case FLOAT -> (float) floating();
      case DOUBLE -> floating();
      case CHAR, VARCHAR -> StringData.fromString(text());
      case BINARY, VARBINARY -> text().getBytes(StandardCharsets.ISO_8859_1);
      case DECIMAL -> decimal((DecimalType) type);
      case DATE -> (int) between(-719_162, 2_932_896);
      case TIME_WITHOUT_TIME_ZONE -> (int) between(0, 86_399_999);
      case TIMESTAMP_WITHOUT_TIME_ZONE, TIMESTAMP_WITH_LOCAL_TIME_ZONE ->
          timestamp(LogicalTypeChecks.getPrecision(type));
      case ARRAY ->
          new GenericArrayData(
              Stream.generate(() -> inner.get(0))
                  .limit(random.nextInt(4))
                  .map(this::value)
                  .toArray());
      case MAP, MULTISET -> {
        Map<Object, Object> map = new LinkedHashMap<>();
        for (int left = random.nextInt(4); left > 0; left--) {
          map.put(value(inner.get(0).copy(false)), value(inner.get(1)));
        }
        yield new GenericMapData(map);
      }
      case ROW -> GenericRowData.of(inner.stream().map(this::value).toArray());
      default -> throw new IllegalArgumentException(type.toString());
    };
  }

  private long between(long min, long max) {
    return switch (random.nextInt(8)) {
      case 0 -> min;
      case 1 -> max;
      case 2, 3 -> Math.max(min, random.nextInt(-3, 4));
      default -> random.nextLong(min, max);
    };
  }

  private double floating() {
    return random.nextBoolean()
        ? random.nextGaussian() * 1e6
        : pick(
            List.of(
                0.0,
                -0.0,
                Double.NaN,
                Double.POSITIVE_INFINITY,
                Double.NEGATIVE_INFINITY,
                Double.MIN_VALUE,
                -Double.MAX_VALUE));
  }

  /** Often with a long shared start, which the sorter and the key bounds must see past. */
  private String text() {
    StringBuilder text = new StringBuilder(random.nextInt(3) == 0 ? "customer-".repeat(9) : "");
    for (int left = random.nextInt(10); left > 0; left--) {
      text.append(pick(LETTERS));
    }
    return text.toString();
  }

  private DecimalData decimal(DecimalType type) {
    BigInteger limit = BigInteger.TEN.pow(type.getPrecision());
    BigInteger unscaled =
        random.nextInt(4) == 0
            ? limit.subtract(BigInteger.ONE)
            : new BigInteger(random.nextInt(130), random).mod(limit);
    return DecimalData.fromBigDecimal(
        new BigDecimal(random.nextBoolean() ? unscaled : unscaled.negate(), type.getScale()),
        type.getPrecision(),
        type.getScale());
  }

  private TimestampData timestamp(int precision) {
    if (precision > 6) {
      return TimestampData.fromEpochMillis(
          between(-9_223_372_036_000L, 9_223_372_036_000L), random.nextInt(1_000_000));
    }
    return TimestampData.fromEpochMillis(
        between(-62_135_596_800_000L, 253_402_300_799_999L),
        precision > 3 ? random.nextInt(1000) * 1000 : 0);
  }
}
