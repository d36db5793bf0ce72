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
   * @param later the same table as it is now, whose names and new columns count as well
   * @throws LockstepException if a column is not there, or cannot hold its values
   */
  public static TableLayout of(TableLayout table, Schema later, RowType declared) {
    Schema stored = table.schema();
    List<Field> fields = new ArrayList<>();
    for (RowType.RowField column : declared.getFields()) {
      String name = column.getName();
      Field field =
          stored.field(name).or(() -> later.field(name)).orElseGet(() -> table.field(name));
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
      boolean needed = stored.decidesWinner(field) || stored.partition().contains(field.id());
      if (needed && view.positionOf(field.id()) < 0) {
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
