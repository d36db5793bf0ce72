package dev.lockstep.committer.internal.publish;

import dev.lockstep.committer.internal.concurrency.TableLocks;
import dev.lockstep.committer.internal.read.StateSnapshot;
import dev.lockstep.committer.internal.state.TableEntry;
import dev.lockstep.committer.internal.state.TableState;
import dev.lockstep.committer.internal.state.WarehouseState;
import dev.lockstep.committer.internal.timeline.Action;
import dev.lockstep.committer.internal.timeline.Completion;
import dev.lockstep.committer.internal.timeline.Operation;
import dev.lockstep.table.LockstepException;
import dev.lockstep.table.TableDefinition;
import dev.lockstep.table.TableName;
import dev.lockstep.table.internal.scan.Partitions;
import dev.lockstep.table.internal.scan.StoredFilter;
import dev.lockstep.table.internal.schema.Alteration;
import dev.lockstep.table.internal.schema.Field;
import dev.lockstep.table.internal.schema.Remarks;
import dev.lockstep.table.internal.schema.Schema;
import dev.lockstep.table.internal.schema.TableLayout;
import dev.lockstep.table.internal.storage.RandomIds;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import java.util.function.Predicate;

/** SQL's statements about whole tables. Each is one commit that shows at once. */
public final class TableStatements {
  private interface Edit {
    List<Operation> of(WarehouseState state) throws IOException;
  }

  private final Publisher publisher;
  private final TableLocks locks;

  public TableStatements(Publisher publisher, TableLocks locks) {
    this.publisher = publisher;
    this.locks = locks;
  }

  /** Returns false, and changes nothing, if the table exists. */
  public boolean create(TableDefinition definition, Function<Schema, Remarks> remarks)
      throws IOException {
    if (new StateSnapshot(publisher.timeline().latest()).has(definition.name())) {
      return false;
    }
    TableLayout table = new Reservations(publisher).reserve(definition);
    Schema schema = table.schema().withRemarks(remarks.apply(table.schema()));
    return publish(
        Action.SCHEMA,
        List.of(table.name()),
        state ->
            state.table(table.id()).requireLive().state().visible() != null
                ? List.of()
                : List.of(new Operation.Define(table.id(), schema)));
  }

  /**
   * Gives a table the columns of a definition.
   *
   * @param known the table as the definition's author saw it
   * @param renames new names by old
   * @param initialValues by name, what older rows have in new columns, as {@link Field#initial}
   */
  public void alter(
      TableLayout known,
      TableDefinition definition,
      Map<String, String> renames,
      Map<String, String> initialValues,
      Function<Schema, Remarks> remarks)
      throws IOException {
    AlterRules.check(known, definition, renames, initialValues.keySet());
    Binding before = Binding.of(known);
    Binding after = before.next(new Reservations(publisher), definition, renames);
    Schema wanted = after.layout().schema();
    List<Field> fields =
        wanted.fields().stream()
            .map(
                field ->
                    initialValues.containsKey(field.name())
                        ? field.withInitial(initialValues.get(field.name()))
                        : field)
            .toList();
    Alteration asked = before.towards(after.withSchema(wanted.withFields(fields)));
    publish(
        Action.SCHEMA,
        List.of(known.name()),
        state -> {
          Schema current = contents(state, known).schema();
          if (!current.fields().containsAll(known.schema().fields())) {
            throw new LockstepException(
                "Table %s was altered meanwhile. Run the statement again.".formatted(known.name()));
          }
          Schema altered = asked.applyTo(known.name(), current);
          return List.of(
              new Operation.Alter(
                  known.id(),
                  new Alteration(
                      altered.withRemarks(remarks.apply(altered)),
                      asked.dropped(),
                      asked.renamed())));
        });
  }

  public void rename(TableLayout table, TableName name) throws IOException {
    publish(
        Action.SCHEMA,
        List.of(table.name(), name),
        state -> {
          contents(state, table);
          return naming(state, table.id(), name);
        });
  }

  /** Its files stay until the last commit that has them expires. */
  public void drop(TableLayout table) throws IOException {
    publish(
        Action.SCHEMA,
        List.of(table.name()),
        state -> List.of(new Operation.Drop(table.id(), /* freesName= */ true)));
  }

  /** Removes the partitions that match, or with no filters all rows. */
  public void truncate(TableLayout table, List<StoredFilter> partitions) throws IOException {
    Predicate<String> chosen = Partitions.matching(table, partitions);
    publish(
        Action.TRANSACTION,
        List.of(table.name()),
        state -> {
          TableState.Contents contents = contents(state, table);
          return List.of(
              partitions.isEmpty()
                  ? new Operation.Truncate(table.id())
                  : new Operation.Remove(table.id(), contents.runsIn(state.storage(), chosen)));
        });
  }

  /** Gives a table a name. A table that only has it reserved loses it. */
  static List<Operation> naming(WarehouseState state, int table, TableName name)
      throws IOException {
    Operation rename = new Operation.Rename(table, name);
    TableEntry holder = state.table(name).orElse(null);
    if (holder == null) {
      return List.of(rename);
    }
    if (!holder.state().changeable().isEmpty()) {
      throw new LockstepException(
          "Another table has the name %s. Drop or rename that one first.".formatted(name));
    }
    return List.of(new Operation.Drop(holder.id(), /* freesName= */ true), rename);
  }

  private static TableState.Contents contents(WarehouseState state, TableLayout table)
      throws IOException {
    TableState.Contents visible = state.table(table.id()).state().visible();
    if (visible == null) {
      throw new LockstepException("Table %s was dropped meanwhile.".formatted(table.name()));
    }
    return visible;
  }

  private boolean publish(Action action, List<TableName> tables, Edit edit) throws IOException {
    String instant = RandomIds.nextTimed();
    AtomicBoolean needed = new AtomicBoolean();
    try (TableLocks.Held unused = locks.acquire(tables, "a statement")) {
      publisher.publish(
          state -> {
            List<Operation> operations = edit.of(state);
            needed.set(!operations.isEmpty());
            return needed.get()
                ? List.of(Completion.of(instant, action, null, operations))
                : List.of();
          });
    }
    return needed.get();
  }
}
