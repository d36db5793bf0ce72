package dev.lockstep.sql.internal.catalog;

import dev.lockstep.sql.internal.query.Source;
import dev.lockstep.sql.internal.text.Name;
import dev.lockstep.table.TableName;
import java.util.Arrays;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.flink.table.types.logical.ArrayType;
import org.apache.flink.table.types.logical.BooleanType;
import org.apache.flink.table.types.logical.IntType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.table.types.logical.VarCharType;
import org.jspecify.annotations.Nullable;

/**
 * A table that describes the catalog, such as {@code information_schema.tables}.
 *
 * @param isOnPath whether its name is also found without its schema
 * @param rows a row that is short ends in nulls
 */
public record CatalogView(
    TableName name,
    boolean isOnPath,
    RowType rowType,
    Function<Catalog, Stream<@Nullable Object[]>> rows) {
  /**
   * The {@code columns} are text, unless a mark says otherwise: {@code #number}, {@code ?boolean},
   * and {@code *} before either for an array.
   */
  public static CatalogView of(
      TableName name,
      boolean isOnPath,
      String columns,
      Function<Catalog, Stream<@Nullable Object[]>> rows) {
    return new CatalogView(
        name,
        isOnPath,
        new RowType(
            Stream.of(columns.strip().split("\\s+"))
                .map(column -> new RowType.RowField(column.replaceAll("\\W", ""), typeOf(column)))
                .toList()),
        rows);
  }

  boolean isNamed(Name typed) {
    return typed.table().text().equalsIgnoreCase(name.table())
        && (typed.schema() == null
            ? isOnPath
            : typed.schema().text().equalsIgnoreCase(name.database()));
  }

  Source sourceIn(Catalog catalog) {
    return new Source.Outside(
        rowType,
        run ->
            rows.apply(catalog)
                .<@Nullable Object[]>map(row -> Arrays.copyOf(row, rowType.getFieldCount()))
                .iterator(),
        null);
  }

  private static LogicalType typeOf(String column) {
    return switch (column.charAt(0)) {
      case '*' -> new ArrayType(typeOf(column.substring(1)));
      case '#' -> new IntType();
      case '?' -> new BooleanType();
      default -> VarCharType.STRING_TYPE;
    };
  }
}
