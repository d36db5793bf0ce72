package dev.lockstep.sql.internal.catalog;

import dev.lockstep.sql.internal.query.Source;
import dev.lockstep.sql.internal.text.Token;
import dev.lockstep.table.TableName;
import dev.lockstep.table.internal.schema.Remarks;
import dev.lockstep.table.internal.schema.Schema;
import java.util.ArrayList;
import java.util.List;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.RowType;
import org.jspecify.annotations.Nullable;

/**
 * A table or a view, as listings show it.
 *
 * @param key the names of its primary key's columns
 * @param query a view's
 */
public record Relation(
    TableName name,
    Catalog.Kind kind,
    List<Column> columns,
    List<String> key,
    @Nullable String comment,
    @Nullable String query) {
  /** Its {@code position} counts from 1. */
  public record Column(
      long position,
      String name,
      LogicalType type,
      @Nullable String fallback,
      @Nullable String comment) {}

  static Relation of(TableName name, Catalog.Kind kind, Source source) {
    Schema schema =
        source instanceof Source.Stored stored ? stored.table().layout().schema() : null;
    Remarks remarks = schema == null ? Remarks.NONE : Remarks.of(schema);
    List<Column> columns = new ArrayList<>();
    for (RowType.RowField field : source.rowType().getFields()) {
      int id = schema == null ? 0 : schema.fields().get(columns.size()).id();
      columns.add(
          new Column(
              columns.size() + 1L,
              field.getName(),
              field.getType(),
              remarks.defaults().get(id),
              remarks.columnComments().get(id)));
    }
    return new Relation(
        name,
        kind,
        columns,
        schema == null ? List.of() : schema.names(schema.key()),
        remarks.comment(),
        source instanceof Source.View view ? Token.sql(view.query()) : null);
  }

  public String keyName() {
    return name.table() + "_pkey";
  }
}
