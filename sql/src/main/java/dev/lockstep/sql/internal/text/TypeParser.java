package dev.lockstep.sql.internal.text;

import java.util.List;
import java.util.Locale;
import java.util.function.Supplier;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.table.types.logical.ArrayType;
import org.apache.flink.table.types.logical.BigIntType;
import org.apache.flink.table.types.logical.BinaryType;
import org.apache.flink.table.types.logical.BooleanType;
import org.apache.flink.table.types.logical.CharType;
import org.apache.flink.table.types.logical.DateType;
import org.apache.flink.table.types.logical.DecimalType;
import org.apache.flink.table.types.logical.DoubleType;
import org.apache.flink.table.types.logical.FloatType;
import org.apache.flink.table.types.logical.IntType;
import org.apache.flink.table.types.logical.LocalZonedTimestampType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.MapType;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.table.types.logical.SmallIntType;
import org.apache.flink.table.types.logical.TimeType;
import org.apache.flink.table.types.logical.TimestampType;
import org.apache.flink.table.types.logical.TinyIntType;
import org.apache.flink.table.types.logical.VarBinaryType;
import org.apache.flink.table.types.logical.VarCharType;

/**
 * Parses a column's type. Flink's parser is not used, since it loads the class that a type names.
 */
record TypeParser(Words words) {
  /** Those of its mantissa, which {@code FLOAT(n)} asks for. */
  private static final int FLOAT_BITS = 24;

  LogicalType parse() {
    Token name = words.word();
    try {
      return parse(name);
    } catch (ValidationException | NumberFormatException e) {
      throw name.error("This type cannot be: " + e.getMessage());
    }
  }

  private LogicalType parse(Token name) {
    return switch (name.text().toUpperCase(Locale.ROOT)) {
      case "BOOLEAN", "BOOL" -> new BooleanType();
      case "TINYINT" -> new TinyIntType();
      case "SMALLINT", "INT2" -> new SmallIntType();
      case "INT", "INTEGER", "INT4" -> new IntType();
      case "BIGINT", "INT8" -> new BigIntType();
      case "FLOAT" -> size(FLOAT_BITS) > FLOAT_BITS ? new DoubleType() : new FloatType();
      case "REAL", "FLOAT4" -> new FloatType();
      case "DOUBLE", "FLOAT8" -> {
        words.accept("PRECISION");
        yield new DoubleType();
      }
      case "DECIMAL", "NUMERIC", "DEC" -> {
        List<Integer> digits =
            words.sees("(")
                ? words.inParentheses(this::number)
                : List.of(DecimalType.MAX_PRECISION);
        yield new DecimalType(digits.get(0), digits.size() > 1 ? digits.get(1) : 0);
      }
      case "STRING", "TEXT", "VARCHAR" -> new VarCharType(size(VarCharType.MAX_LENGTH));
      case "CHAR", "CHARACTER" ->
          words.accept("VARYING")
              ? new VarCharType(size(VarCharType.MAX_LENGTH))
              : new CharType(size(1));
      case "BYTES", "VARBINARY", "BYTEA" -> new VarBinaryType(size(VarBinaryType.MAX_LENGTH));
      case "BINARY" ->
          words.sees("(") ? new BinaryType(size(1)) : new VarBinaryType(VarBinaryType.MAX_LENGTH);
      case "DATE" -> new DateType();
      case "TIME" -> {
        int precision = size(3);
        words.accept("WITHOUT TIME ZONE");
        yield new TimeType(precision);
      }
      case "TIMESTAMP_LTZ", "TIMESTAMPTZ" -> new LocalZonedTimestampType(size(6));
      case "TIMESTAMP" -> {
        int precision = size(6);
        yield !words.accept("WITHOUT TIME ZONE")
                && words.accept("WITH LOCAL TIME ZONE", "WITH TIME ZONE")
            ? new LocalZonedTimestampType(precision)
            : new TimestampType(precision);
      }
      case "ARRAY" -> inAngles(() -> new ArrayType(parse()));
      case "MAP" ->
          inAngles(
              () -> {
                LogicalType key = parse();
                words.expect(",");
                return new MapType(key, parse());
              });
      case "ROW" ->
          inAngles(
              () ->
                  new RowType(
                      words.list(() -> new RowType.RowField(words.word().text(), parse()))));
      default ->
          throw name.error(
              "There is no type '%s'. Use one such as BIGINT, DECIMAL(12, 2), STRING or TIMESTAMP."
                  .formatted(name.text()));
    };
  }

  private LogicalType inAngles(Supplier<LogicalType> inner) {
    words.expect("<");
    LogicalType type = inner.get();
    words.expect(">");
    return type;
  }

  private int size(int fallback) {
    if (!words.accept("(")) {
      return fallback;
    }
    int size = number();
    words.expect(")");
    return size;
  }

  private int number() {
    return Integer.parseInt(Token.sql(words.until(",")));
  }
}
