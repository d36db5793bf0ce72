package dev.lockstep.sink.internal.catalog;

import static java.util.Objects.requireNonNullElse;

import dev.lockstep.sink.internal.sql.Definitions;
import dev.lockstep.sink.internal.sql.SqlOptions;
import dev.lockstep.sink.internal.sql.StoredTypes;
import dev.lockstep.table.LockstepException;
import dev.lockstep.table.TableDefinition;
import dev.lockstep.table.TableName;
import dev.lockstep.table.internal.config.Options;
import dev.lockstep.table.internal.config.TableOptions;
import dev.lockstep.table.internal.config.Variables;
import dev.lockstep.table.internal.schema.Field;
import dev.lockstep.table.internal.schema.Remarks;
import dev.lockstep.table.internal.schema.Schema;
import dev.lockstep.table.internal.schema.TableLayout;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.flink.table.api.DataTypes;
import org.apache.flink.table.catalog.CatalogBaseTable;
import org.apache.flink.table.catalog.CatalogTable;
import org.apache.flink.table.catalog.Column;
import org.apache.flink.table.catalog.ResolvedCatalogTable;
import org.apache.flink.table.catalog.ResolvedSchema;
import org.apache.flink.table.catalog.TableChange;
import org.apache.flink.table.catalog.UniqueConstraint;
import org.apache.flink.table.expressions.DefaultSqlFactory;
import org.apache.flink.table.expressions.ResolvedExpression;
import org.apache.flink.table.factories.FactoryUtil;

/** Translates between the tables of Flink's catalog and those of the timeline. */
final class CatalogTables {
  private CatalogTables() {}

  /** The table as Flink sees it, under a catalog's options. */
  static CatalogTable.Builder describe(TableLayout table, Options catalog) {
    boolean cuts = catalog.get(SqlOptions.ALLOW_TRUNCATION);
    Schema stored = table.schema();
    Remarks remarks = requireNonNullElse(stored.remarks(), Remarks.NONE);
    org.apache.flink.table.api.Schema.Builder schema =
        org.apache.flink.table.api.Schema.newBuilder();
    Deque<Field> fields = new ArrayDeque<>(stored.fields());
    Deque<Remarks.Computed> computed = new ArrayDeque<>(remarks.computed());
    for (int position = 0; !fields.isEmpty() || !computed.isEmpty(); position++) {
      if (fields.isEmpty() || (!computed.isEmpty() && computed.element().position() <= position)) {
        Remarks.Computed column = computed.remove();
        schema.columnByExpression(column.name(), column.expression()).withComment(column.comment());
      } else {
        Field field = fields.remove();
        schema
            .column(
                field.name(),
                DataTypes.of(cuts ? field.type() : StoredTypes.withoutLengths(field.type())))
            .withComment(remarks.columnComments().get(field.id()));
      }
    }
    if (remarks.watermark() != null) {
      schema.watermark(remarks.watermark().column(), remarks.watermark().expression());
    }
    if (remarks.keyName() != null) {
      schema.primaryKeyNamed(remarks.keyName(), stored.names(stored.key()));
    } else if (stored.isKeyed()) {
      schema.primaryKey(stored.names(stored.key()));
    }
    return CatalogTable.newBuilder()
        .schema(schema.build())
        .comment(remarks.comment())
        .partitionKeys(stored.unit() == null ? stored.names(stored.partition()) : List.of())
        .options(optionsOf(table, catalog));
  }

  /** Escaped, so that no stored text names a variable. */
  static Map<String, String> optionsOf(TableLayout table, Options catalog) {
    Map<String, String> options =
        new HashMap<>(table.schema().toDefinition(table.name()).options());
    options.remove(TableOptions.PARTITION_UNIT.key());
    for (Field field : table.schema().fields()) {
      if (StoredTypes.hasLengths(field.type()) && !catalog.get(SqlOptions.ALLOW_TRUNCATION)) {
        options.put(
            StoredTypes.keyOf(field.name()), field.type().copy(true).asSerializableString());
      }
    }
    options.replaceAll((key, value) -> Variables.escape(value));
    return options;
  }

  /**
   * An altered table whose stored types have followed their columns' renames, drops and new types.
   */
  static ResolvedCatalogTable following(ResolvedCatalogTable table, List<TableChange> changes) {
    Map<String, String> options = new HashMap<>(table.getOptions());
    if (changes.isEmpty()
        && options.keySet().stream()
            .anyMatch(key -> Options.isAmong(key, List.of(StoredTypes.OPTION)))) {
      throw new LockstepException(
          "This changes nothing that Flink sees. To take away a column's length, run ALTER TABLE … RESET ('%s')."
              .formatted(StoredTypes.keyOf("COLUMN")));
    }
    for (TableChange change : changes) {
      if (change instanceof TableChange.ModifyColumnName rename) {
        String type = options.remove(StoredTypes.keyOf(rename.getOldColumnName()));
        options.compute(StoredTypes.keyOf(rename.getNewColumnName()), (key, absent) -> type);
      } else if (change instanceof TableChange.ModifyPhysicalColumnType retype) {
        options.remove(StoredTypes.keyOf(retype.getOldColumn().getName()));
      } else if (change instanceof TableChange.DropColumn drop) {
        options.remove(StoredTypes.keyOf(drop.getColumnName()));
      }
    }
    return table.copy(options);
  }

  static ResolvedCatalogTable requireStorable(CatalogBaseTable table) {
    if (!(table instanceof ResolvedCatalogTable resolved)) {
      throw BareCatalog.notKept("views or materialized tables", "Use CREATE TEMPORARY VIEW");
    }
    if (table.getOptions().containsKey(FactoryUtil.CONNECTOR.key())) {
      throw BareCatalog.notKept(
          "tables with a 'connector'", "Leave that option out, or use CREATE TEMPORARY TABLE");
    }
    return resolved;
  }

  /** Only a table's own options are stored, so no secret and no writer's name ever is. */
  static TableDefinition define(TableName name, ResolvedCatalogTable table) {
    Options options = Options.withVariables(table.getOptions(), SqlOptions.ALL);
    for (String key : options.asTyped().keySet()) {
      if (!Options.isAmong(key, TableOptions.ALL)
          && !Options.isAmong(key, List.of(StoredTypes.OPTION))) {
        throw new LockstepException(
            "The option '%s' is a job's and not a table's, so it is not stored. Set it on the catalog, or in a hint: /*+ OPTIONS('%s' = '…') */."
                .formatted(key, key));
      }
    }
    return Definitions.of(name, table, options);
  }

  static Remarks remarks(ResolvedCatalogTable table, Schema stored) {
    ResolvedSchema schema = table.getResolvedSchema();
    Map<Integer, String> comments = new HashMap<>();
    List<Remarks.Computed> computed = new ArrayList<>();
    for (int position = 0; position < schema.getColumnCount(); position++) {
      Column column = schema.getColumns().get(position);
      String comment = column.getComment().orElse(null);
      if (column instanceof Column.ComputedColumn derived) {
        computed.add(
            new Remarks.Computed(
                column.getName(), position, sql(derived.getExpression()), comment));
      } else if (comment != null) {
        comments.put(stored.field(column.getName()).orElseThrow().id(), comment);
      }
    }
    return new Remarks(
        table.getComment().isEmpty() ? null : table.getComment(),
        comments,
        computed,
        schema.getWatermarkSpecs().stream()
            .map(
                spec ->
                    new Remarks.Watermark(
                        spec.getRowtimeAttribute(), sql(spec.getWatermarkExpression())))
            .findFirst()
            .orElse(null),
        schema.getPrimaryKey().map(UniqueConstraint::getName).orElse(null),
        Remarks.of(stored).checks(),
        Remarks.of(stored).defaults());
  }

  /**
   * New column names by old. Flink has built the new table from the one that it read a moment ago,
   * so a column that is missing from it must be one that the statement drops.
   */
  static Map<String, String> renames(
      TableLayout known, TableDefinition altered, List<TableChange> changes) {
    Map<String, String> renames = new HashMap<>();
    Set<String> accountedFor = new HashSet<>(altered.rowType().getFieldNames());
    for (TableChange change : changes) {
      if (change instanceof TableChange.ModifyColumnName rename) {
        renames.put(rename.getOldColumnName(), rename.getNewColumnName());
        accountedFor.add(rename.getOldColumnName());
      } else if (change instanceof TableChange.DropColumn drop) {
        accountedFor.add(drop.getColumnName());
      }
    }
    for (Field field : known.schema().fields()) {
      if (!accountedFor.contains(field.name())) {
        throw new LockstepException(
            "This would lose the values of column '%s' of %s. Drop it by name, or if it was added just now, run the statement again."
                .formatted(field.name(), known.name()));
      }
    }
    return renames;
  }

  private static String sql(ResolvedExpression expression) {
    return expression.asSerializableString(DefaultSqlFactory.INSTANCE);
  }
}
