package dev.lockstep.sink.internal;

import static java.util.Objects.requireNonNull;

import dev.lockstep.committer.internal.timeline.Operation;
import dev.lockstep.table.LockstepException;
import dev.lockstep.table.TableName;
import dev.lockstep.table.internal.schema.Schema;
import dev.lockstep.table.internal.schema.TableLayout;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** What the writers staged for one table, put back in the order in which its router saw it. */
final class TableChanges {
  private final TableName name;
  private final int id;
  private final List<Staged.Rows> rows = new ArrayList<>();

  /** In order, since all controls take one route. */
  private final List<Staged.Control> controls = new ArrayList<>();

  TableChanges(TableLayout table) {
    this.name = table.name();
    this.id = table.id();
  }

  TableName name() {
    return name;
  }

  void add(Staged.Rows staged) {
    rows.add(staged);
  }

  void add(Staged.Control control) {
    if (!controls.isEmpty() && router(controls.get(0)) != router(control)) {
      throw new LockstepException(
          "Table %s got controls from two subtasks in one checkpoint, so their order is unknown. Send all controls of a table from one subtask."
              .formatted(name));
    }
    controls.add(control);
  }

  /** Each control comes after the rows stamped before it, and before those stamped with it. */
  List<Operation> operations() {
    Map<Stamp, List<Staged.Rows>> following = new HashMap<>();
    controls.forEach(control -> following.put(control.lane().stamp(), new ArrayList<>()));
    List<Staged.Rows> first = new ArrayList<>();
    rows.forEach(staged -> following.getOrDefault(staged.lane().stamp(), first).add(staged));

    List<Operation> operations = new ArrayList<>();
    append(first, operations);
    for (Staged.Control control : controls) {
      operations.addAll(operationsOf(control));
      append(requireNonNull(following.get(control.lane().stamp())), operations);
    }
    return operations;
  }

  private List<Operation> operationsOf(Staged.Control control) {
    Schema schema = control.lane().table().schema();
    Operation define = new Operation.Define(id, schema);
    return switch (control.kind()) {
      case CREATE -> List.of(define);
      case TRUNCATE -> List.of(define, new Operation.Truncate(id));
      case HOLD_TO_REPLACE -> List.of(new Operation.Hold(id, true), define);
      case HOLD_TO_JOIN -> List.of(new Operation.Hold(id, false), define);
      case RELEASE -> List.of(new Operation.Release(id, schema));
      case ROW, POSITION -> throw new IllegalArgumentException(control.kind() + " is no control");
    };
  }

  /** Defines each schema that the runs were written with, then appends them as they came. */
  private void append(List<Staged.Rows> group, List<Operation> operations) {
    if (!group.isEmpty()) {
      group.stream()
          .map(staged -> staged.lane().table().schema())
          .distinct()
          .forEach(schema -> operations.add(new Operation.Define(id, schema)));
      operations.add(
          new Operation.Append(
              id, group.stream().flatMap(staged -> staged.runs().stream()).toList()));
    }
  }

  private static int router(Staged.Control control) {
    return control.lane().stamp().router();
  }
}
