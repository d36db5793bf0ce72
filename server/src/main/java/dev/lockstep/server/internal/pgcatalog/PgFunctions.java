package dev.lockstep.server.internal.pgcatalog;

import static java.util.stream.Collectors.joining;

import com.google.common.base.Suppliers;
import dev.lockstep.server.internal.types.PgColumnType;
import dev.lockstep.server.internal.types.PgType;
import dev.lockstep.sql.internal.catalog.Catalog;
import dev.lockstep.sql.internal.catalog.InformationSchema;
import dev.lockstep.sql.internal.catalog.Relation;
import dev.lockstep.sql.internal.query.NativeFunction;
import dev.lockstep.sql.internal.text.Lexer;
import dev.lockstep.sql.internal.text.Token;
import dev.lockstep.sql.internal.value.SqlError;
import dev.lockstep.table.TableName;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.apache.calcite.sql.SqlOperator;
import org.apache.commons.lang3.math.NumberUtils;
import org.apache.flink.table.types.logical.ArrayType;
import org.apache.flink.table.types.logical.BooleanType;
import org.apache.flink.table.types.logical.IntType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.VarCharType;
import org.jspecify.annotations.Nullable;

/** The functions that clients call to learn of the server and its catalog. */
public final class PgFunctions {
  private static final LogicalType TEXT = VarCharType.STRING_TYPE;

  private final Catalog catalog;
  private final String schema;
  private final Supplier<Oids> oids;

  private PgFunctions(Catalog catalog, String schema) {
    this.catalog = catalog;
    this.schema = schema;
    oids = Suppliers.memoize(() -> new Oids(catalog));
  }

  /** For a session in a {@code schema}, whose {@code settings} are by their lower-case names. */
  public static List<SqlOperator> of(
      Catalog catalog, String schema, UnaryOperator<String> settings) {
    PgFunctions on = new PgFunctions(catalog, schema);
    return List.of(
        function("VERSION", TEXT, a -> "PostgreSQL " + settings.apply("server_version")),
        function(
            "CURRENT_SETTING",
            TEXT,
            a -> settings.apply(String.valueOf(a[0]).toLowerCase(Locale.ROOT))),
        function("PG_CURRENT_SCHEMA", TEXT, a -> schema),
        function(
            "CURRENT_SCHEMAS",
            new ArrayType(TEXT),
            a -> Boolean.TRUE.equals(a[0]) ? List.of("pg_catalog", schema) : List.of(schema)),
        function("CURRENT_DATABASE", TEXT, a -> InformationSchema.CATALOG),
        function("PG_CURRENT_USER", TEXT, a -> settings.apply("session_authorization")),
        function("PG_GET_USERBYID", TEXT, a -> InformationSchema.CATALOG),
        function("PG_CLIENT_ENCODING", TEXT, a -> settings.apply("client_encoding")),
        function(
            "PG_TABLE_IS_VISIBLE",
            new BooleanType(),
            a ->
                on.oids.get().table(a[0]).map(name -> name.database().equals(schema)).orElse(null)),
        function("PG_TYPE_IS_VISIBLE", new BooleanType(), a -> true),
        function("PG_GET_EXPR", TEXT, a -> a[0]),
        function("PG_GET_VIEWDEF", TEXT, a -> on.relation(a[0]).map(Relation::query).orElse(null)),
        function(
            "PG_GET_CONSTRAINTDEF",
            TEXT,
            a -> on.relation(a[0]).map(table -> "PRIMARY KEY " + keyOf(table)).orElse(null)),
        function(
            "PG_GET_INDEXDEF",
            TEXT,
            a ->
                on.relation(a[0])
                    .map(
                        table ->
                            a.length > 1
                                    && a[1] instanceof Long column
                                    && column > 0
                                    && column <= table.key().size()
                                ? table.key().get(column.intValue() - 1)
                                : "CREATE UNIQUE INDEX %s ON %s USING btree %s"
                                    .formatted(table.keyName(), table.name(), keyOf(table)))
                    .orElse(null)),
        function(
            "OBJ_DESCRIPTION", TEXT, a -> on.relation(a[0]).map(Relation::comment).orElse(null)),
        function(
            "COL_DESCRIPTION",
            TEXT,
            a ->
                on.relation(a[0])
                    .flatMap(
                        table ->
                            table.columns().stream()
                                .filter(column -> Objects.equals(column.position(), a[1]))
                                .findFirst())
                    .map(Relation.Column::comment)
                    .orElse(null)),
        function(
            "FORMAT_TYPE",
            TEXT,
            a ->
                a[0] instanceof Long oid
                    ? PgColumnType.withOid(oid.intValue())
                        .map(
                            type ->
                                type.withModifier(
                                        a[1] instanceof Long modifier ? modifier.intValue() : -1)
                                    .sqlName())
                        .orElse("???")
                    : null),
        function(
            "TO_REGTYPE",
            new IntType(),
            a ->
                Stream.of(PgType.values())
                    .filter(type -> type.catalogName().equals(a[0]) || type.sqlName.equals(a[0]))
                    .findFirst()
                    .map(type -> (long) type.oid)
                    .orElse(null)),
        function(
            "TO_REGCLASS", new IntType(), a -> a[0] == null ? null : on.numberOf(a[0].toString())),
        function("PG_PARTITION_ANCESTORS", new IntType(), a -> null),
        function(
            "ARRAY_TO_STRING",
            TEXT,
            a ->
                a[0] instanceof List<?> parts
                    ? parts.stream()
                        .filter(Objects::nonNull)
                        .map(Object::toString)
                        .collect(joining(String.valueOf(a[1])))
                    : null));
  }

  private static SqlOperator function(
      String name, LogicalType result, Function<@Nullable Object[], @Nullable Object> body) {
    return NativeFunction.of(
        name,
        result,
        (arguments, run) -> {
          try {
            return body.apply(arguments);
          } catch (ArrayIndexOutOfBoundsException e) {
            throw new SqlError(SqlError.INVALID, "%s takes more arguments.".formatted(name));
          }
        });
  }

  private Optional<Relation> relation(@Nullable Object oid) {
    return oids.get().table(oid).map(catalog::relation);
  }

  private @Nullable Long numberOf(String typed) {
    List<String> parts =
        Lexer.tokens(typed).stream().filter(token -> !token.is(".")).map(Token::text).toList();
    if (parts.isEmpty() || NumberUtils.isDigits(typed)) {
      return parts.isEmpty() ? null : NumberUtils.toLong(typed);
    }
    TableName name =
        new TableName(parts.size() > 1 ? parts.get(0) : schema, parts.get(parts.size() - 1));
    if (name.table().equals("pg_class")) {
      return PgTables.PG_CLASS;
    }
    return catalog.kindOf(name).map(kind -> oids.get().of(name)).orElse(null);
  }

  private static String keyOf(Relation table) {
    return "(" + String.join(", ", table.key()) + ")";
  }
}
