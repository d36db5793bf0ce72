package dev.lockstep.server.internal.pgcatalog;

import com.google.common.collect.ObjectArrays;
import dev.lockstep.server.internal.types.PgColumnType;
import dev.lockstep.server.internal.types.PgType;
import dev.lockstep.sql.internal.catalog.Catalog;
import dev.lockstep.sql.internal.catalog.CatalogView;
import dev.lockstep.sql.internal.catalog.InformationSchema;
import dev.lockstep.sql.internal.catalog.Relation;
import dev.lockstep.table.TableName;
import java.util.List;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The tables of {@code pg_catalog} that have rows, with the columns that clients ask for. */
public final class PgTables {
  private static final long HEAP = 2;
  private static final long BTREE = 403;

  /** The number of {@code pg_class} itself. */
  static final long PG_CLASS = 1259;

  public static final List<CatalogView> ALL =
      List.of(
          view(
              "pg_namespace",
              "#oid nspname #nspowner *nspacl",
              catalog -> {
                Oids oids = new Oids(catalog);
                return Stream.concat(
                    Stream.<Object[]>of(row(Oids.PG_CATALOG, "pg_catalog", Oids.OWNER)),
                    catalog.schemas().stream()
                        .map(schema -> row(oids.of(schema), schema, Oids.OWNER)));
              }),
          ofTables(
              "pg_class",
              """
              #oid relname #relnamespace relkind #relam ?relhasindex #relnatts #relowner relpersistence relreplident #reltuples #relpages #relchecks
              #reltablespace #reloftype #reltoastrelid ?relhasrules ?relhastriggers ?relhassubclass ?relrowsecurity ?relforcerowsecurity ?relispartition
              *reloptions *relacl relpartbound\
              """,
              PgTables::classes),
          ofTables(
              "pg_attribute",
              """
              #attrelid attname #attnum #atttypid #atttypmod #attlen ?attnotnull ?atthasdef ?attisdropped attidentity attgenerated #attcollation *attacl\
              """,
              (table, oids) ->
                  Stream.concat(
                      table.columns().stream()
                          .map(
                              column ->
                                  attribute(oids.of(table.name()), column, column.position())),
                      keyColumns(table)
                          .map(
                              column ->
                                  attribute(
                                      Oids.ofKey(oids.of(table.name())),
                                      column,
                                      table.key().indexOf(column.name()) + 1L)))),
          ofTables(
              "pg_attrdef",
              "#adrelid #adnum adbin",
              (table, oids) ->
                  table.columns().stream()
                      .filter(column -> column.fallback() != null)
                      .map(
                          column ->
                              row(oids.of(table.name()), column.position(), column.fallback()))),
          ofTables(
              "pg_description",
              "#objoid #classoid #objsubid description",
              (table, oids) ->
                  Stream.concat(
                      Stream.ofNullable(table.comment())
                          .map(comment -> row(oids.of(table.name()), PG_CLASS, 0L, comment)),
                      table.columns().stream()
                          .filter(column -> column.comment() != null)
                          .map(
                              column ->
                                  row(
                                      oids.of(table.name()),
                                      PG_CLASS,
                                      column.position(),
                                      column.comment())))),
          ofKeys(
              "pg_index",
              "#indrelid #indexrelid *#indkey #indnatts #indnkeyatts ?indisprimary ?indisunique"
                  + " ?indisvalid ?indisclustered ?indisreplident ?indnullsnotdistinct indexprs"
                  + " indpred *#indclass *#indoption",
              (table, oids) ->
                  row(
                      oids.of(table.name()),
                      Oids.ofKey(oids.of(table.name())),
                      keyPositions(table),
                      (long) table.key().size(),
                      (long) table.key().size(),
                      true,
                      true,
                      true,
                      false,
                      false,
                      false)),
          ofKeys(
              "pg_constraint",
              "#oid #conindid conname #connamespace #conrelid contype *#conkey ?condeferrable"
                  + " ?condeferred ?convalidated #confrelid #contypid #conparentid",
              (table, oids) ->
                  row(
                      Oids.ofKey(oids.of(table.name())),
                      Oids.ofKey(oids.of(table.name())),
                      table.keyName(),
                      oids.of(table.name().database()),
                      oids.of(table.name()),
                      "p",
                      keyPositions(table),
                      false,
                      false,
                      true,
                      0L,
                      0L,
                      0L)),
          view(
              "pg_type",
              "#oid typname #typlen #typelem #typarray typinput #typnamespace typtype #typbasetype"
                  + " #typtypmod ?typnotnull typdelim #typcollation #typrelid typdefault",
              catalog ->
                  Stream.of(PgType.values())
                      .flatMap(
                          type ->
                              Stream.of(
                                  type(
                                      type.oid,
                                      type.catalogName(),
                                      type.size,
                                      0,
                                      type.arrayOid,
                                      type.catalogName() + "in"),
                                  type(
                                      type.arrayOid,
                                      "_" + type.catalogName(),
                                      -1,
                                      type.oid,
                                      0,
                                      "array_in")))),
          view(
              "pg_am", "#oid amname", catalog -> Stream.of(row(HEAP, "heap"), row(BTREE, "btree"))),
          view("pg_tablespace", "#oid spcname", catalog -> Stream.empty()),
          view(
              "pg_database",
              "#oid datname ?datallowconn ?datistemplate",
              catalog -> Stream.<Object[]>of(row(1L, InformationSchema.CATALOG, true, false))),
          view(
              "pg_settings",
              "name setting",
              catalog ->
                  Stream.of(
                      row("max_index_keys", "32"),
                      row("default_transaction_isolation", "serializable"))),
          view(
              "pg_tables",
              "schemaname tablename",
              catalog ->
                  catalog
                      .relations()
                      .filter(table -> table.kind() == Catalog.Kind.TABLE)
                      .map(table -> row(table.name().database(), table.name().table()))));

  private PgTables() {}

  private static CatalogView view(
      String name, String columns, Function<Catalog, Stream<@Nullable Object[]>> rows) {
    return CatalogView.of(new TableName("pg_catalog", name), /* isOnPath= */ true, columns, rows);
  }

  private static CatalogView ofTables(
      String name, String columns, BiFunction<Relation, Oids, Stream<@Nullable Object[]>> rows) {
    return view(
        name,
        columns,
        catalog -> {
          Oids oids = new Oids(catalog);
          return catalog.relations().flatMap(table -> rows.apply(table, oids));
        });
  }

  private static CatalogView ofKeys(
      String name, String columns, BiFunction<Relation, Oids, @Nullable Object[]> row) {
    return ofTables(
        name,
        columns,
        (table, oids) ->
            table.key().isEmpty()
                ? Stream.empty()
                : Stream.<@Nullable Object[]>of(row.apply(table, oids)));
  }

  private static Stream<@Nullable Object[]> classes(Relation table, Oids oids) {
    long oid = oids.of(table.name());
    long schema = oids.of(table.name().database());
    String kind =
        switch (table.kind()) {
          case TABLE -> "r";
          case EXTERNAL_TABLE -> "f";
          case VIEW, SYSTEM_TABLE -> "v";
        };
    Object[] same = {
      Oids.OWNER, "p", "d", -1L, 0L, 0L, 0L, 0L, 0L, false, false, false, false, false, false
    };
    return Stream.of(
            row(
                oid,
                table.name().table(),
                schema,
                kind,
                kind.equals("r") ? HEAP : 0L,
                !table.key().isEmpty(),
                (long) table.columns().size()),
            row(
                Oids.ofKey(oid),
                table.keyName(),
                schema,
                "i",
                BTREE,
                false,
                (long) table.key().size()))
        .limit(table.key().isEmpty() ? 1 : 2)
        .map(own -> ObjectArrays.concat(own, same, Object.class));
  }

  private static @Nullable Object[] attribute(
      long relation, Relation.Column column, long position) {
    PgColumnType type = PgColumnType.of(column.type());
    return row(
        relation,
        column.name(),
        position,
        (long) type.oid(),
        (long) type.modifier(),
        (long) type.size(),
        !column.type().isNullable(),
        column.fallback() != null,
        false,
        "",
        "",
        0L);
  }

  private static @Nullable Object[] type(
      long oid, String name, long size, long element, long array, String input) {
    return row(
        oid, name, size, element, array, input, Oids.PG_CATALOG, "b", 0L, -1L, false, ",", 0L, 0L);
  }

  private static Stream<Relation.Column> keyColumns(Relation table) {
    return table.key().stream()
        .flatMap(name -> table.columns().stream().filter(column -> column.name().equals(name)));
  }

  private static List<Long> keyPositions(Relation table) {
    return keyColumns(table).map(Relation.Column::position).toList();
  }

  private static @Nullable Object[] row(@Nullable Object... values) {
    return values;
  }
}
