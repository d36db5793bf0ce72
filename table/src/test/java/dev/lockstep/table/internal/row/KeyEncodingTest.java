package dev.lockstep.table.internal.row;

import static dev.lockstep.table.testing.PlainRows.insert;
import static dev.lockstep.table.testing.RandomValues.type;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.HexFormat;
import java.util.stream.Stream;
import org.apache.flink.table.data.DecimalData;
import org.apache.flink.table.data.TimestampData;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** The encoding and the hash are frozen: a change here moves stored keys to other buckets. */
class KeyEncodingTest {
  static Stream<Arguments> frozen() {
    return Stream.of(
        Arguments.of("BOOLEAN", true, "01"),
        Arguments.of("TINYINT", (byte) -1, "7fffffffffffffff"),
        Arguments.of("BIGINT", 1L, "8000000000000001"),
        Arguments.of("DATE", 2, "8000000000000002"),
        Arguments.of("TIME(3)", 1, "80000000000003e8"),
        Arguments.of("FLOAT", 1.0f, "bff0000000000000"),
        Arguments.of("DOUBLE", -1.0, "400fffffffffffff"),
        Arguments.of("DOUBLE", -0.0, "8000000000000000"),
        Arguments.of("DOUBLE", Double.longBitsToDouble(0xfff8_0000_0000_0001L), "fff8000000000000"),
        Arguments.of("STRING", "a\0é", "6100ffc3a90000"),
        Arguments.of(
            "DECIMAL(5, 2)",
            DecimalData.fromUnscaledLong(-1, 5, 2),
            "7fffffffffffffffffffffffffffffff"),
        Arguments.of(
            "TIMESTAMP(9)", TimestampData.fromEpochMillis(1, 2), "800000000000000100000002"));
  }

  @ParameterizedTest
  @MethodSource("frozen")
  void valuesEncodeAsDocumented(String type, Object value, String hex) {
    ByteSink out = new ByteSink();
    ValueEncoder.of(type(type)).encode(insert(value), 0, out);

    assertThat(HexFormat.of().formatHex(out.toArray())).isEqualTo(hex);
    assertThat(ValueEncoder.lengthAt(type(type), out.array(), 0)).isEqualTo(out.length());
  }

  @Test
  void theBucketIsTheLowBitsOfStandardMurmur3() {
    ByteSink key = new ByteSink();
    key.put("hello".getBytes(UTF_8), 0, 5);

    assertThat(KeyEncoder.bucketOf(key, 65_536)).isEqualTo(0x248bfa47 & 0xffff);
  }
}
