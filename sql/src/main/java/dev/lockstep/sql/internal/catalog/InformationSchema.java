package dev.lockstep.sql.internal.catalog;

import com.google.common.collect.ObjectArrays;
import dev.lockstep.table.TableName;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeFamily;
import org.apache.flink.table.types.logical.VarCharType;
import org.apache.flink.table.types.logical.utils.LogicalTypeChecks;
import org.jspecify.annotations.Nullable;

/** The standard's views of schemas, tables, columns and keys. */
public final class InformationSchema {
  /** A warehouse has no name, so its catalog is called this. */
  public static final String CATALOG = "lockstep";

  private static final String TABLE = "table_catalog table_schema table_name ";
  private static final String CONSTRAINT = "constraint_catalog constraint_schema constraint_name ";

  public static final List<CatalogView> VIEWS =
      List.of(
          view(
              "schemata",
              "catalog_name schema_name",
              catalog -> catalog.schemas().stream().map(schema -> new Object[] {CATALOG, schema})),
          view(
              "tables",
              TABLE + "table_type",
              catalog -> catalog.relations().map(table -> row(table, typeOf(table.kind())))),
          view(
              "views",
              TABLE + "view_definition",
              catalog ->
                  catalog
                      .relations()
                      .filter(table -> table.query() != null)
                      .map(view -> row(view, view.query()))),
          view(
              "columns",
              TABLE
                  + "column_name #ordinal_position column_default is_nullable data_type"
                  + " #character_maximum_length #numeric_precision #numeric_scale"
                  + " #datetime_precision",
              catalog ->
                  catalog
                      .relations()
                      .flatMap(
                          table ->
                              table.columns().stream().map(column -> describe(table, column)))),
          view(
              "table_constraints",
              TABLE + CONSTRAINT + "constraint_type",
              catalog ->
                  catalog
                      .relations()
                      .filter(table -> !table.key().isEmpty())
                      .map(
                          table ->
                              row(
                                  table,
                                  CATALOG,
                                  table.name().database(),
                                  table.keyName(),
                                  "PRIMARY KEY"))),
          view(
              "key_column_usage",
              TABLE + CONSTRAINT + "column_name #ordinal_position",
              catalog ->
                  catalog
                      .relations()
                      .flatMap(
                          table ->
                              table.key().stream()
                                  .map(
                                      column ->
                                          row(
                                              table,
                                              CATALOG,
                                              table.name().database(),
                                              table.keyName(),
                                              column,
                                              table.key().indexOf(column) + 1L)))));

  private InformationSchema() {}

  private static CatalogView view(
      String name, String columns, Function<Catalog, Stream<@Nullable Object[]>> rows) {
    return CatalogView.of(
        new TableName("information_schema", name), /* isOnPath= */ false, columns, rows);
  }

  private static @Nullable Object[] row(Relation table, @Nullable Object... rest) {
    return ObjectArrays.concat(
        new Object[] {CATALOG, table.name().database(), table.name().table()}, rest, Object.class);
  }

  private static String typeOf(Catalog.Kind kind) {
    return switch (kind) {
      case TABLE -> "BASE TABLE";
      case EXTERNAL_TABLE -> "FOREIGN";
      case VIEW, SYSTEM_TABLE -> "VIEW";
    };
  }

  private static @Nullable Object[] describe(Relation table, Relation.Column column) {
    LogicalType type = column.type();
    boolean isLimited =
        type.is(LogicalTypeFamily.CHARACTER_STRING)
            && LogicalTypeChecks.getLength(type) < VarCharType.MAX_LENGTH;
    boolean isExact = type.is(LogicalTypeFamily.EXACT_NUMERIC);
    return row(
        table,
        column.name(),
        column.position(),
        column.fallback(),
        type.isNullable() ? "YES" : "NO",
        type.copy(true).asSummaryString().replaceFirst("^(\\w+)\\(.*", "$1"),
        isLimited ? (Object) (long) LogicalTypeChecks.getLength(type) : null,
        isExact ? (Object) (long) LogicalTypeChecks.getPrecision(type) : null,
        isExact ? (Object) (long) LogicalTypeChecks.getScale(type) : null,
        type.isAnyOf(LogicalTypeFamily.TIME, LogicalTypeFamily.TIMESTAMP)
            ? (Object) (long) LogicalTypeChecks.getPrecision(type)
            : null);
  }
}
