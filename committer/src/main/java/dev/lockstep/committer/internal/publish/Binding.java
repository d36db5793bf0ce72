package dev.lockstep.committer.internal.publish;

import dev.lockstep.table.TableDefinition;
import dev.lockstep.table.internal.schema.Alteration;
import dev.lockstep.table.internal.schema.Field;
import dev.lockstep.table.internal.schema.Schema;
import dev.lockstep.table.internal.schema.TableLayout;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Set;
import java.util.TreeSet;

/**
 * Which fields a writer means by its columns, as it drops and renames them itself. The table cannot
 * tell it, since the table shows such a change only a checkpoint later.
 *
 * @param gone the ids of the fields that it has dropped
 */
public record Binding(TableLayout layout, NavigableSet<Integer> gone) {
  public static Binding of(TableLayout layout) {
    return new Binding(layout, new TreeSet<>());
  }

  /**
   * The binding of the next definition.
   *
   * @param renames new names by old; any other column that the definition lacks is dropped
   */
  public Binding next(
      Reservations reservations, TableDefinition definition, Map<String, String> renames)
      throws IOException {
    Set<String> names = Set.copyOf(definition.rowType().getFieldNames());
    List<Field> kept = new ArrayList<>();
    NavigableSet<Integer> nowGone = new TreeSet<>(gone);
    for (Field field : layout.schema().fields()) {
      String name = renames.getOrDefault(field.name(), field.name());
      if (names.contains(name) && !gone.contains(field.id())) {
        kept.add(field.withName(name));
      } else {
        nowGone.add(field.id());
      }
    }
    return new Binding(reservations.reserve(definition, layout.id(), kept, nowGone), nowGone);
  }

  public Binding withSchema(Schema schema) {
    return new Binding(layout.withSchema(schema), gone);
  }

  /** The binding once the whole table was dropped: no column of a new one is an old one. */
  public Binding emptied() {
    NavigableSet<Integer> all = new TreeSet<>(gone);
    layout.schema().fields().forEach(field -> all.add(field.id()));
    return new Binding(layout, all);
  }

  /** What leads from this binding to a later one. */
  public Alteration towards(Binding later) {
    Schema after = later.layout.schema();
    List<Field> before = layout.schema().fields();
    return new Alteration(
        after,
        before.stream().map(Field::id).filter(later.gone::contains).toList(),
        before.stream()
            .filter(field -> after.positionOf(field.id()) >= 0)
            .filter(field -> !after.field(field.id()).name().equals(field.name()))
            .map(Field::id)
            .toList());
  }
}
