package dev.lockstep.server.internal.types;

import java.util.Optional;
import java.util.stream.Stream;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.utils.LogicalTypeChecks;

/**
 * The type of a column or a parameter on the wire.
 *
 * @param modifier PostgreSQL's encoding of a length or of digits, or -1
 */
public record PgColumnType(PgType element, boolean isArray, int modifier) {
  /** What a modifier adds to a length. */
  private static final int HEADER = 4;

  /** Rows, maps and arrays of anything nested are JSON. */
  public static PgColumnType of(LogicalType type) {
    return switch (type.getTypeRoot()) {
      case BOOLEAN -> plain(PgType.BOOL);
      case TINYINT, SMALLINT -> plain(PgType.INT2);
      case INTEGER -> plain(PgType.INT4);
      case BIGINT -> plain(PgType.INT8);
      case FLOAT -> plain(PgType.FLOAT4);
      case DOUBLE -> plain(PgType.FLOAT8);
      case DECIMAL ->
          new PgColumnType(
              PgType.NUMERIC,
              false,
              (LogicalTypeChecks.getPrecision(type) << Short.SIZE)
                  + LogicalTypeChecks.getScale(type)
                  + HEADER);
      case CHAR, VARCHAR ->
          LogicalTypeChecks.getLength(type) > Integer.MAX_VALUE - HEADER
              ? plain(PgType.TEXT)
              : new PgColumnType(PgType.VARCHAR, false, LogicalTypeChecks.getLength(type) + HEADER);
      case BINARY, VARBINARY -> plain(PgType.BYTEA);
      case DATE -> plain(PgType.DATE);
      case TIME_WITHOUT_TIME_ZONE -> plain(PgType.TIME);
      case TIMESTAMP_WITHOUT_TIME_ZONE -> plain(PgType.TIMESTAMP);
      case TIMESTAMP_WITH_LOCAL_TIME_ZONE -> plain(PgType.TIMESTAMPTZ);
      case INTERVAL_YEAR_MONTH, INTERVAL_DAY_TIME -> plain(PgType.INTERVAL);
      case ARRAY -> {
        PgColumnType inner = of(type.getChildren().get(0));
        yield inner.isArray || inner.element == PgType.JSON
            ? plain(PgType.JSON)
            : new PgColumnType(inner.element, true, inner.modifier);
      }
      default -> plain(PgType.JSON);
    };
  }

  public static Optional<PgColumnType> withOid(int oid) {
    return Stream.of(PgType.values())
        .filter(type -> type.oid == oid || type.arrayOid == oid)
        .findFirst()
        .map(type -> new PgColumnType(type, type.arrayOid == oid, -1));
  }

  public static PgColumnType plain(PgType type) {
    return new PgColumnType(type, false, -1);
  }

  public int oid() {
    return isArray ? element.arrayOid : element.oid;
  }

  public int size() {
    return isArray ? -1 : element.size;
  }

  public PgColumnType withModifier(int other) {
    return new PgColumnType(element, isArray, other);
  }

  /** As {@code format_type} spells it. */
  public String sqlName() {
    int size = modifier - HEADER;
    String digits =
        size < 0
            ? ""
            : element == PgType.NUMERIC
                ? "(%d,%d)".formatted(size >> Short.SIZE, (short) size)
                : "(" + size + ")";
    return element.sqlName + digits + (isArray ? "[]" : "");
  }
}
