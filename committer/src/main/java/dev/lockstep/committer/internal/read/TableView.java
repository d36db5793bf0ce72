package dev.lockstep.committer.internal.read;

import dev.lockstep.table.LockstepException;
import dev.lockstep.table.internal.schema.ColumnTypes;
import dev.lockstep.table.internal.schema.Field;
import dev.lockstep.table.internal.schema.Schema;
import dev.lockstep.table.internal.schema.TableLayout;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.apache.flink.table.types.logical.RowType;

/** A table's layout under the names and types that a query declares. */
public final class TableView {
  private TableView() {}

  /**
   * Binds declared columns to a table's fields.
   *
   * @param named the same table at the commit whose names the columns have
   * @throws LockstepException if a column is not there, or cannot hold its values
   */
  public static TableLayout of(TableLayout table, Schema named, RowType declared) {
    Schema stored = table.schema();
    List<Field> fields = new ArrayList<>();
    for (RowType.RowField column : declared.getFields()) {
      String name = column.getName();
      Field field = fieldOf(table, named, name);
      Field bound = field.withName(name).withType(ColumnTypes.normalize(column.getType()));
      Optional<String> misfit = misfit(bound, stored).or(() -> unlike(bound, field));
      if (misfit.isPresent()) {
        throw new LockstepException(
            "Table %s cannot be read as declared: %s. Declare the table's own types."
                .formatted(table.name(), misfit.get()));
      }
      fields.add(bound);
    }
    Schema view = stored.withFields(List.copyOf(fields));
    for (Field field : stored.fields()) {
      if (stored.restsOn(field) && view.positionOf(field.id()) < 0) {
        fields.add(field);
      }
    }
    return table.withSchema(stored.withFields(fields).withRemarks(null));
  }

  /** Why a schema's rows would not read right as a field, if they would not. */
  static Optional<String> misfit(Field wanted, Schema stored) {
    if (stored.positionOf(wanted.id()) >= 0) {
      Field field = stored.field(wanted.id());
      return ColumnTypes.holds(wanted.type(), field.type())
          ? Optional.empty()
          : Optional.of(describe(wanted, field));
    }
    return wanted.type().isNullable()
        ? Optional.empty()
        : Optional.of("it has no column '%s' at that commit".formatted(wanted.name()));
  }

  /** A column's own field if the table had it then, or else one that has since given way to it. */
  private static Field fieldOf(TableLayout table, Schema named, String name) {
    Field own = table.withSchema(named).field(name);
    return table.schema().positionOf(own.id()) >= 0
        ? own
        : table.schema().field(name).filter(old -> named.positionOf(old.id()) < 0).orElse(own);
  }

  private static Optional<String> unlike(Field wanted, Field field) {
    return ColumnTypes.sameFamily(wanted.type(), field.type())
        ? Optional.empty()
        : Optional.of(describe(wanted, field));
  }

  private static String describe(Field wanted, Field field) {
    return "its column '%s' is %s, which does not fit %s"
        .formatted(wanted.name(), field.type().asSummaryString(), wanted.type().asSummaryString());
  }
}
