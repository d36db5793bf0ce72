package dev.lockstep.table.internal.schema;

import java.util.List;
import org.apache.flink.table.types.logical.IntType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeFamily;
import org.apache.flink.table.types.logical.LogicalTypeRoot;
import org.apache.flink.table.types.logical.MultisetType;
import org.apache.flink.table.types.logical.VarBinaryType;
import org.apache.flink.table.types.logical.VarCharType;
import org.apache.flink.table.types.logical.utils.LogicalTypeChecks;
import org.apache.flink.table.types.logical.utils.LogicalTypeParser;

/** Which of Flink's types a column may have, and which of them can stand in for one another. */
public final class ColumnTypes {
  /** The finest timestamp precision that is stored as microseconds; finer ones are nanoseconds. */
  private static final int MICROS = 6;

  private static final List<LogicalTypeRoot> NUMBERS_BY_WIDTH =
      List.of(
          LogicalTypeRoot.TINYINT,
          LogicalTypeRoot.SMALLINT,
          LogicalTypeRoot.INTEGER,
          LogicalTypeRoot.BIGINT,
          LogicalTypeRoot.FLOAT,
          LogicalTypeRoot.DOUBLE);

  private ColumnTypes() {}

  public static boolean isSupported(LogicalType type) {
    return switch (type.getTypeRoot()) {
      case BOOLEAN,
          TINYINT,
          SMALLINT,
          INTEGER,
          BIGINT,
          FLOAT,
          DOUBLE,
          DECIMAL,
          DATE,
          TIME_WITHOUT_TIME_ZONE,
          TIMESTAMP_WITHOUT_TIME_ZONE,
          TIMESTAMP_WITH_LOCAL_TIME_ZONE,
          INTERVAL_YEAR_MONTH,
          INTERVAL_DAY_TIME ->
          true;
      case CHAR, VARCHAR, BINARY, VARBINARY -> LogicalTypeChecks.getLength(type) > 0;
      case ARRAY, MAP, MULTISET, ROW ->
          !type.getChildren().isEmpty()
              && type.getChildren().stream().allMatch(ColumnTypes::isSupported);
      default -> false;
    };
  }

  /** The type as it reads back from storage, without what only a planner cares for. */
  public static LogicalType normalize(LogicalType type) {
    return LogicalTypeParser.parse(type.asSerializableString(), ColumnTypes.class.getClassLoader());
  }

  public static boolean isNested(LogicalType type) {
    return !type.getChildren().isEmpty();
  }

  /** An array's element, a map's key and value, or a row's fields. A multiset maps to counts. */
  public static List<LogicalType> children(LogicalType type) {
    return type instanceof MultisetType multiset
        ? List.of(multiset.getElementType(), new IntType(false))
        : type.getChildren();
  }

  /** How many fields lie inside a type, at any depth. */
  static int descendants(LogicalType type) {
    return children(type).stream().mapToInt(child -> 1 + descendants(child)).sum();
  }

  public static boolean isStoredAsNanos(LogicalType timestamp) {
    return LogicalTypeChecks.getPrecision(timestamp) > MICROS;
  }

  /** Whether one type widens to the other: old files stay readable and keys encode the same. */
  public static boolean sameFamily(LogicalType a, LogicalType b) {
    return family(a).equals(family(b));
  }

  /** Whether the files of one type read right as another. */
  public static boolean holds(LogicalType wide, LogicalType narrow) {
    return sameFamily(wide, narrow) && wider(wide, narrow).equals(wide);
  }

  /** Whether a type is a string or bytes with a limit to its length. */
  public static boolean hasLength(LogicalType type) {
    return type.isAnyOf(LogicalTypeFamily.CHARACTER_STRING, LogicalTypeFamily.BINARY_STRING)
        && width(type) < Integer.MAX_VALUE;
  }

  /**
   * Whether, of two types of one family, the first takes values that are too long for the other.
   */
  static boolean isLonger(LogicalType type, LogicalType other) {
    return hasLength(other) && width(type) > width(other);
  }

  /** The narrowest type that holds every value of two types of one family. */
  public static LogicalType wider(LogicalType a, LogicalType b) {
    LogicalType wider = width(b) > width(a) ? b : a;
    if (!a.copy(true).equals(b.copy(true))) {
      if (wider.is(LogicalTypeFamily.CHARACTER_STRING)) {
        wider = new VarCharType(width(wider));
      } else if (wider.is(LogicalTypeFamily.BINARY_STRING)) {
        wider = new VarBinaryType(width(wider));
      }
    }
    return wider.copy(a.isNullable() || b.isNullable());
  }

  private static String family(LogicalType type) {
    return switch (type.getTypeRoot()) {
      case TINYINT, SMALLINT, INTEGER, BIGINT -> "integer";
      case FLOAT, DOUBLE -> "float";
      case CHAR, VARCHAR -> "string";
      case BINARY, VARBINARY -> "bytes";
      case DECIMAL -> "decimal of scale " + LogicalTypeChecks.getScale(type);
      case TIME_WITHOUT_TIME_ZONE -> "time";
      case TIMESTAMP_WITHOUT_TIME_ZONE, TIMESTAMP_WITH_LOCAL_TIME_ZONE ->
          type.getTypeRoot() + (isStoredAsNanos(type) ? " in nanos" : " in micros");
      default -> type.copy(true).asSerializableString();
    };
  }

  private static int width(LogicalType type) {
    return switch (type.getTypeRoot()) {
      case CHAR, VARCHAR, BINARY, VARBINARY -> LogicalTypeChecks.getLength(type);
      case DECIMAL,
          TIME_WITHOUT_TIME_ZONE,
          TIMESTAMP_WITHOUT_TIME_ZONE,
          TIMESTAMP_WITH_LOCAL_TIME_ZONE ->
          LogicalTypeChecks.getPrecision(type);
      default -> NUMBERS_BY_WIDTH.indexOf(type.getTypeRoot());
    };
  }
}
