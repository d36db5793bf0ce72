package dev.lockstep.mysql.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.io.NumberInput;
import dev.lockstep.source.internal.connector.TextValues;
import java.math.BigDecimal;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeRoot;

/** Parses what is MySQL's own in a cell. */
final class MySqlValues {
  private MySqlValues() {}

  /** {@code charsets} gives each one's way into UTF-8. */
  static TextValues.Parser parser(
      ColumnType source, LogicalType type, Function<String, UnaryOperator<byte[]>> charsets) {
    return switch (type.getTypeRoot()) {
      case BOOLEAN -> cell -> cell[0] != 0;
      case BINARY, VARBINARY -> cell -> cell;
      case FLOAT, DOUBLE -> {
        boolean single = source.name().equals("float");
        boolean wide = type.is(LogicalTypeRoot.DOUBLE);
        yield cell -> {
          double value = NumberInput.parseDouble(TextValues.ascii(cell), /* useFastParser= */ true);
          return wide ? (Object) (single ? (double) (float) value : value) : (Object) (float) value;
        };
      }
      case CHAR, VARCHAR -> text(source, charsets);
      default -> TextValues.parser(type);
    };
  }

  private static TextValues.Parser text(
      ColumnType source, Function<String, UnaryOperator<byte[]>> charsets) {
    return switch (source.family()) {
      case TEXT -> {
        UnaryOperator<byte[]> toUtf8 = charsets.apply(source.charset());
        yield cell -> TextValues.utf8(toUtf8.apply(cell));
      }
      // Without the zeros of ZEROFILL.
      case DECIMAL, INTEGER ->
          cell ->
              StringData.fromBytes(
                  new BigDecimal(TextValues.ascii(cell)).toPlainString().getBytes(UTF_8));
      default -> StringData::fromBytes;
    };
  }
}
