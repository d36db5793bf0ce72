package dev.lockstep.bench.speed;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.Stream;
import org.apache.flink.table.data.DecimalData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.data.TimestampData;

/** A column of an order: how its values are made, and how they are summed up to check them. */
enum Cell {
  CUSTOMER("BIGINT", "SUM(%s)"),
  PRODUCT("BIGINT", "SUM(%s)"),
  STATUS("STRING", "SUM(CAST(CHAR_LENGTH(%s) AS BIGINT))"),
  AMOUNT("DECIMAL(12, 2)", "CAST(SUM(%s) * 100 AS BIGINT)"),
  QUANTITY("INT", "SUM(CAST(%s AS BIGINT))"),
  NOTE("STRING", "SUM(CAST(CHAR_LENGTH(%s) AS BIGINT))"),
  UPDATED("TIMESTAMP(3)", "SUM(EXTRACT(SECOND FROM %s))");

  private static final List<byte[]> STATUSES =
      Stream.of("new", "paid", "packed", "shipped", "returned")
          .map(s -> s.getBytes(UTF_8))
          .toList();

  final String type;
  final String aggregate;

  Cell(String type, String aggregate) {
    this.type = type;
    this.aggregate = aggregate;
  }

  Object generate(SplittableRandom random, long change) {
    return switch (this) {
      case CUSTOMER -> random.nextLong(1_000_000);
      case PRODUCT -> random.nextLong(50_000);
      case STATUS -> StringData.fromBytes(STATUSES.get(random.nextInt(STATUSES.size())));
      case AMOUNT -> DecimalData.fromUnscaledLong(random.nextLong(1_000_000), 12, 2);
      case QUANTITY -> random.nextInt(10);
      case NOTE -> StringData.fromBytes(letters(random));
      case UPDATED -> TimestampData.fromEpochMillis(1_700_000_000_000L + change);
    };
  }

  long summand(RowData row, int position) {
    return switch (this) {
      case CUSTOMER, PRODUCT -> row.getLong(position);
      case STATUS, NOTE -> row.getString(position).toBytes().length;
      case AMOUNT -> row.getDecimal(position, 12, 2).toUnscaledLong();
      case QUANTITY -> row.getInt(position);
      case UPDATED -> row.getTimestamp(position, 3).getMillisecond() / 1000 % 60;
    };
  }

  private static byte[] letters(SplittableRandom random) {
    byte[] letters = new byte[32 + random.nextInt(17)];
    long bits = 0;
    for (int i = 0; i < letters.length; i++) {
      bits = i % Long.BYTES == 0 ? random.nextLong() : bits >>> Byte.SIZE;
      letters[i] = (byte) ('a' + (((bits & 0xFF) * 26) >>> Byte.SIZE));
    }
    return letters;
  }
}
