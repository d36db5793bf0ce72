package dev.lockstep.postgres.internal;

import static java.util.stream.Collectors.toSet;

import dev.lockstep.source.internal.connector.SourceTable;
import dev.lockstep.source.internal.jdbc.Sql;
import dev.lockstep.table.internal.schema.ColumnTypes;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.flink.table.types.logical.ArrayType;
import org.apache.flink.table.types.logical.BigIntType;
import org.apache.flink.table.types.logical.BooleanType;
import org.apache.flink.table.types.logical.DateType;
import org.apache.flink.table.types.logical.DecimalType;
import org.apache.flink.table.types.logical.DoubleType;
import org.apache.flink.table.types.logical.FloatType;
import org.apache.flink.table.types.logical.IntType;
import org.apache.flink.table.types.logical.LocalZonedTimestampType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeRoot;
import org.apache.flink.table.types.logical.SmallIntType;
import org.apache.flink.table.types.logical.TimeType;
import org.apache.flink.table.types.logical.TimestampType;
import org.apache.flink.table.types.logical.VarBinaryType;
import org.apache.flink.table.types.logical.VarCharType;

/**
 * Which lake type holds a PostgreSQL type's values exactly. Where none does, their text is kept.
 */
final class TypeMapping {
  private static final LogicalType STRING = VarCharType.STRING_TYPE;
  private static final Set<Long> TEXT_AND_VARCHAR = Set.of(25L, 1043L);

  /** PostgreSQL adds this to the modifiers of its variable-length types. */
  private static final int MODIFIER_HEADER = 4;

  private static final String TYPE =
      """
      SELECT t.typname, t.typnamespace = 'pg_catalog'::regnamespace, t.typbasetype, t.typtypmod, e.oid,
        t.typdelim = ',',
        ARRAY(SELECT oid || ' ' || enumlabel FROM pg_enum WHERE enumtypid = t.oid ORDER BY oid)
          || ARRAY(SELECT current_setting('lc_monetary') WHERE t.typname = 'money')
          || ARRAY(SELECT current_setting('search_path') WHERE t.typname LIKE 'reg%' AND t.typinput::text LIKE 'reg%'),
        ARRAY(SELECT atttypid::int8 FROM pg_attribute WHERE attrelid = t.typrelid AND attnum > 0 ORDER BY attnum),
        t.typtype = 'e'
      FROM pg_type t LEFT JOIN pg_type e ON e.oid = t.typelem AND e.typarray = t.oid
      WHERE t.oid = ?::oid
      """;

  private record Type(
      String name,
      boolean builtIn,
      long base,
      int baseModifier,
      long element,
      boolean commas,
      List<String> labels,
      List<Long> fields,
      boolean isEnum) {
    /** A type that was dropped since its column was logged. */
    static final Type GONE = new Type("", false, 0, -1, 0, true, List.of(), List.of(), false);
  }

  private final Connection connection;
  private final Map<Long, Type> types = new HashMap<>();

  TypeMapping(Connection connection) {
    this.connection = connection;
  }

  /** The notation of {@link SourceTable.Column#declared}. */
  static String declared(long type, int modifier) {
    return type + " " + modifier;
  }

  /**
   * Whether values print as they did, if a column's type changed and the table was not rewritten.
   */
  static boolean printAlike(SourceTable.Column before, SourceTable.Column after) {
    List<Long> oids = Stream.of(before, after).map(TypeMapping::oidOf).distinct().toList();
    return oids.size() == 1 || TEXT_AND_VARCHAR.containsAll(oids);
  }

  static boolean isText(SourceTable.Column column) {
    return TEXT_AND_VARCHAR.contains(oidOf(column));
  }

  private static long oidOf(SourceTable.Column column) {
    return Long.parseLong(column.declared().split(" ", 0)[0]);
  }

  SourceTable.Column column(TableRows.Attribute attribute, boolean logged) throws SQLException {
    SourceTable.Column plain =
        column(attribute.number(), attribute.name(), attribute.type(), attribute.modifier());
    LogicalType type = plain.type();
    for (int left = attribute.dimensions(); left > 1 && type.is(LogicalTypeRoot.ARRAY); left--) {
      type = new ArrayType(type);
    }
    return new SourceTable.Column(
        plain.number(),
        plain.name(),
        plain.declared(),
        type,
        logged ? null : "is generated, and not in the log",
        !attribute.generated().isEmpty());
  }

  /** A column of which only the log tells. */
  SourceTable.Column column(int number, String name, long type, int modifier) throws SQLException {
    return new SourceTable.Column(
        number,
        name,
        declared(type, modifier),
        ColumnTypes.normalize(of(type, modifier)),
        null,
        false);
  }

  /** All that the text of a type's values depends on, besides the values. */
  List<String> spelling(long oid) throws SQLException {
    Type type = oid == 0 ? Type.GONE : describe(oid);
    List<String> found = new ArrayList<>(type.labels);
    if (!type.fields.isEmpty()) {
      found.add(oid + " " + type.fields);
    }
    for (long inner :
        Stream.concat(Stream.of(type.base, type.element), type.fields.stream()).toList()) {
      if (inner != 0) {
        found.addAll(spelling(inner));
      }
    }
    return found;
  }

  /** The labels of an enum, also below a domain or in an ARRAY. Other types have none. */
  Set<String> labels(long oid) throws SQLException {
    Type type = describe(oid);
    if (type.base != 0) {
      return labels(type.base);
    }
    if (type.element != 0) {
      return ColumnTypes.isNested(of(oid, -1)) ? labels(type.element) : Set.of();
    }
    return type.isEnum
        ? type.labels.stream().map(label -> label.split(" ", 2)[1]).collect(toSet())
        : Set.of();
  }

  private LogicalType of(long oid, int modifier) throws SQLException {
    Type type = describe(oid);
    if (type.base != 0) {
      return of(type.base, type.baseModifier);
    }
    if (type.element != 0) {
      LogicalType element = of(type.element, modifier);
      return type.commas && !ColumnTypes.isNested(element) ? new ArrayType(element) : STRING;
    }
    return type.builtIn ? builtIn(type.name, modifier) : STRING;
  }

  private static LogicalType builtIn(String name, int modifier) {
    return switch (name) {
      case "bool" -> new BooleanType();
      case "int2" -> new SmallIntType();
      case "int4" -> new IntType();
      case "int8", "oid" -> new BigIntType();
      case "float4" -> new FloatType();
      case "float8" -> new DoubleType();
      case "numeric" -> numeric(modifier - MODIFIER_HEADER);
      case "bytea" -> new VarBinaryType(VarBinaryType.MAX_LENGTH);
      case "date" -> new DateType();
      // Flink's TIME holds milliseconds.
      case "time" -> modifier >= 0 && modifier <= 3 ? new TimeType(3) : STRING;
      case "timestamp" -> new TimestampType(6);
      case "timestamptz" -> new LocalZonedTimestampType(6);
      default -> STRING;
    };
  }

  private static LogicalType numeric(int packed) {
    int precision = packed >> 16;
    int scale = packed & 0xffff;
    return packed >= 0 && precision <= DecimalType.MAX_PRECISION && scale <= precision
        ? new DecimalType(precision, scale)
        : STRING;
  }

  private Type describe(long oid) throws SQLException {
    Type type = types.get(oid);
    if (type == null) {
      type =
          Sql.query(connection, TYPE, TypeMapping::type, oid).stream()
              .findFirst()
              .orElse(Type.GONE);
      types.put(oid, type);
    }
    return type;
  }

  private static Type type(ResultSet row) throws SQLException {
    return new Type(
        row.getString(1),
        row.getBoolean(2),
        row.getLong(3),
        row.getInt(4),
        row.getLong(5),
        row.getBoolean(6),
        List.of((String[]) row.getArray(7).getArray()),
        List.of((Long[]) row.getArray(8).getArray()),
        row.getBoolean(9));
  }
}
