package dev.lockstep.jobs.internal.postgres;

import dev.lockstep.table.internal.schema.ColumnTypes;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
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
import org.apache.flink.table.types.logical.SmallIntType;
import org.apache.flink.table.types.logical.TimeType;
import org.apache.flink.table.types.logical.TimestampType;
import org.apache.flink.table.types.logical.VarBinaryType;
import org.apache.flink.table.types.logical.VarCharType;
import org.jspecify.annotations.Nullable;

/** Which lake type holds every value of a PostgreSQL type exactly. */
final class TypeMapping {
  private static final LogicalType STRING = VarCharType.STRING_TYPE;
  private static final Set<String> KEPT_AS_TEXT =
      Set.of(
          "text",
          "varchar",
          "bpchar",
          "char",
          "name",
          "json",
          "jsonb",
          "xml",
          "uuid",
          "inet",
          "cidr",
          "macaddr",
          "macaddr8",
          "interval",
          "timetz",
          "bit",
          "varbit");

  /** PostgreSQL adds this to the modifiers of its variable-length types. */
  private static final int MODIFIER_HEADER = 4;

  private record Type(
      String name,
      boolean builtIn,
      char kind,
      long base,
      int baseModifier,
      long element,
      List<String> labels) {}

  private final Connection connection;
  private final Map<Long, Type> types = new HashMap<>();

  TypeMapping(Connection connection) {
    this.connection = connection;
  }

  /** Empty for a type that is not supported. */
  Optional<LogicalType> of(long oid, int modifier) throws SQLException {
    Type type = describe(oid);
    if (type.kind == 'd') {
      return of(type.base, type.baseModifier);
    }
    if (type.element != 0) {
      return of(type.element, modifier)
          .filter(element -> !ColumnTypes.isNested(element))
          .map(ArrayType::new);
    }
    if (type.kind == 'e') {
      return Optional.of(STRING);
    }
    return type.builtIn ? Optional.ofNullable(builtIn(type.name, modifier)) : Optional.empty();
  }

  /** The oid and text of each value, if the type is or holds an enum. */
  List<String> enumLabels(long oid) throws SQLException {
    Type type = describe(oid);
    long inner = type.kind == 'd' ? type.base : type.element;
    return inner != 0 ? enumLabels(inner) : type.labels;
  }

  private static @Nullable LogicalType builtIn(String name, int modifier) {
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
      default -> KEPT_AS_TEXT.contains(name) ? STRING : null;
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
          Sql.query(
                  connection,
                  """
                  SELECT t.typname, t.typnamespace = 'pg_catalog'::regnamespace, t.typtype, t.typbasetype,
                         t.typtypmod, coalesce(e.oid, 0),
                         ARRAY(SELECT oid || ' ' || enumlabel FROM pg_enum WHERE enumtypid = t.oid)
                  FROM pg_type t LEFT JOIN pg_type e ON e.oid = t.typelem AND e.typarray = t.oid
                  WHERE t.oid = ?::oid
                  """,
                  row ->
                      new Type(
                          row.getString(1),
                          row.getBoolean(2),
                          row.getString(3).charAt(0),
                          row.getLong(4),
                          row.getInt(5),
                          row.getLong(6),
                          List.of((String[]) row.getArray(7).getArray())),
                  oid)
              .get(0);
      types.put(oid, type);
    }
    return type;
  }
}
