package dev.lockstep.sql.internal.catalog;

import dev.lockstep.sql.internal.change.CheckRule;
import dev.lockstep.sql.internal.query.Plan;
import dev.lockstep.sql.internal.query.Source;
import dev.lockstep.sql.internal.text.Command;
import dev.lockstep.table.internal.schema.Remarks;
import dev.lockstep.table.internal.schema.Schema;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.stream.Stream;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.table.types.logical.VarCharType;
import org.jspecify.annotations.Nullable;

/** SHOW and DESCRIBE, as plans. */
public final class Inquiries {
  private Inquiries() {}

  public static Plan answer(Command.Inquiry inquiry, Catalog catalog, String current) {
    if (inquiry instanceof Command.ShowTables show) {
      String schema = show.schema() == null ? current : catalog.schema(show.schema());
      return plan(
          List.of("schema", "name", "type"),
          catalog.contents(schema).entrySet().stream()
              .filter(each -> !show.onlyViews() || each.getValue() == Catalog.Kind.VIEW)
              .map(each -> new Object[] {schema, each.getKey(), each.getValue().toString()}));
    }
    if (inquiry instanceof Command.Describe describe) {
      Source source = catalog.find(describe.name(), current, null, false);
      return plan(
          List.of("name", "type", "constraints", "default", "comment"),
          source.rowType().getFields().stream().map(column -> describe(source, column)));
    }
    return plan(List.of("schema"), catalog.schemas().stream().map(schema -> new Object[] {schema}));
  }

  public static Plan explanation(List<String> lines) {
    return plan(List.of("plan"), lines.stream().map(line -> new Object[] {line}));
  }

  private static @Nullable Object[] describe(Source source, RowType.RowField column) {
    List<String> constraints =
        new ArrayList<>(column.getType().isNullable() ? List.of() : List.of("NOT NULL"));
    @Nullable Object[] row = {
      column.getName(), column.getType().copy(true).asSummaryString(), null, null, null
    };
    if (source instanceof Source.Stored stored) {
      Schema schema = stored.table().layout().schema();
      int id = schema.field(column.getName()).orElseThrow().id();
      if (schema.key().contains(id)) {
        constraints.add("PRIMARY KEY");
      }
      CheckRule.of(schema).stream()
          .filter(check -> check.columns().containsValue(id))
          .forEach(
              check ->
                  constraints.add(
                      "CONSTRAINT %s CHECK (%s)".formatted(check.name(), check.condition())));
      row[3] = Remarks.of(schema).defaults().get(id);
      row[4] = Remarks.of(schema).columnComments().get(id);
    }
    row[2] = String.join(", ", constraints);
    return row;
  }

  private static Plan plan(List<String> names, Stream<@Nullable Object[]> rows) {
    List<@Nullable Object[]> all = rows.toList();
    return new Plan(
        names,
        Collections.<LogicalType>nCopies(names.size(), VarCharType.STRING_TYPE),
        run -> all.iterator());
  }
}
