package dev.lockstep.jobs.internal.source;

import static java.util.Objects.requireNonNull;

import dev.lockstep.committer.internal.publish.Binding;
import dev.lockstep.committer.internal.publish.Reservations;
import dev.lockstep.jobs.internal.database.Cures;
import dev.lockstep.jobs.internal.database.Recipe;
import dev.lockstep.jobs.internal.database.RowParser;
import dev.lockstep.jobs.internal.database.SourceDatabase;
import dev.lockstep.jobs.internal.database.SourceTable;
import dev.lockstep.table.LockstepException;
import dev.lockstep.table.TableDefinition;
import dev.lockstep.table.TableName;
import dev.lockstep.table.internal.schema.ColumnTypes;
import dev.lockstep.table.internal.schema.Field;
import dev.lockstep.table.internal.schema.InitialValues;
import dev.lockstep.table.internal.schema.Schema;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.flink.table.types.logical.LogicalType;

/** What becomes of a lake table when its source's columns change. */
final class Evolution {
  private final Recipe recipe;
  private final SourceTable before;
  private final SourceTable after;

  Evolution(Recipe recipe, SourceTable before, SourceTable after) {
    this.recipe = recipe;
    this.before = before;
    this.after = after;
  }

  /** Why the rows that the lake has could not stand for the source's, if they could not. */
  Optional<String> obstacle() {
    if (!recipe.misfits(after).isEmpty()) {
      return Optional.of("has changed, and does not fit its transform or the lake");
    }
    if (!before.numbers(recipe.keyOf(before)).equals(after.numbers(recipe.keyOf(after)))
        || !before.numbers(recipe.partition()).equals(after.numbers(recipe.partition()))) {
      return Optional.of("has another key");
    }
    List<SourceTable.Column> copied = recipe.columnsOf(before);
    for (SourceTable.Column column : recipe.columnsOf(after)) {
      SourceTable.Column old = before.column(column.number()).orElse(null);
      if (old != null && !copied.contains(old)) {
        return Optional.of(
            "has renamed a column that was left out to '%s'".formatted(column.name()));
      }
      if (old != null
          && !ColumnTypes.holds(recipe.typeOf(after, column), recipe.typeOf(before, old))) {
        return Optional.of("has changed the type of its column '%s'".formatted(column.name()));
      }
    }
    return Optional.empty();
  }

  /** Whether it shows in any column that is copied. */
  boolean matters() {
    TableName any = recipe.targets().get(0);
    return !recipe.define(before, any).equals(recipe.define(after, any))
        || !numbersOf(before).equals(numbersOf(after));
  }

  /**
   * The lake table's next binding. Without {@code follows}, no column goes: one that was dropped or
   * renamed keeps its values and gets no more, unless the key needs it.
   */
  Binding next(Binding binding, Reservations reservations, boolean follows) throws IOException {
    Schema old = binding.layout().schema();
    Map<String, String> renames = new HashMap<>();
    Map<String, LogicalType> columns = new LinkedHashMap<>();
    for (Field field : old.fields()) {
      String name =
          before
              .column(field.name())
              .flatMap(column -> after.column(column.number()))
              .map(SourceTable.Column::name)
              .orElse("");
      renames.put(field.name(), follows || old.restsOn(field) ? name : field.name());
      if (!follows) {
        columns.put(requireNonNull(renames.get(field.name())), field.type());
      }
    }
    for (SourceTable.Column column : recipe.columnsOf(after)) {
      columns.merge(
          column.name(), recipe.typeOf(after, column), (kept, added) -> wider(column, kept, added));
    }
    TableDefinition.Builder definition =
        TableDefinition.builder(binding.layout().name())
            .primaryKey(recipe.keyOf(after).toArray(String[]::new))
            .partitionedBy(recipe.partition().toArray(String[]::new));
    columns.forEach(definition::column);
    recipe.options().forEach(definition::option);
    Binding next = binding.next(reservations, definition.build(), renames);
    // A key's versions must stay with one writer until they have landed.
    return next.withSchema(next.layout().schema().withBuckets(old.buckets()));
  }

  /** Gives the fields that are new their values in older rows. */
  Binding withInitials(
      Binding next, Schema old, Map<Integer, byte[]> cells, SourceDatabase database) {
    Schema schema = next.layout().schema();
    RowParser parser = new RowParser(database, after, schema);
    List<Field> fields = new ArrayList<>();
    for (Field field : schema.fields()) {
      byte[] cell =
          after.column(field.name()).map(column -> cells.get(column.number())).orElse(null);
      Object value = cell == null ? null : parser.value(fields.size(), cell);
      fields.add(
          old.positionOf(field.id()) >= 0
              ? field
              : field.withInitial(
                  value == null ? null : InitialValues.textOf(value, field.type())));
    }
    return next.withSchema(schema.withFields(fields));
  }

  private LogicalType wider(SourceTable.Column column, LogicalType kept, LogicalType added) {
    if (!ColumnTypes.sameFamily(kept.copy(true), added)) {
      throw new LockstepException(
          "Source table %s has a new column '%s', and the lake keeps one of that name with another type. To go on, %s"
              .formatted(after.name(), column.name(), Cures.reload(after.name())));
    }
    return ColumnTypes.holds(kept.copy(true), added) ? kept : added;
  }

  private List<Integer> numbersOf(SourceTable table) {
    return recipe.columnsOf(table).stream().map(SourceTable.Column::number).toList();
  }
}
