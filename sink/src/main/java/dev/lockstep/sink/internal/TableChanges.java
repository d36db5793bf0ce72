package dev.lockstep.sink.internal;

import static java.util.Objects.requireNonNull;

import dev.lockstep.committer.internal.timeline.Operation;
import dev.lockstep.sink.internal.wire.Staged;
import dev.lockstep.sink.internal.wire.Stamp;
import dev.lockstep.table.LockstepException;
import dev.lockstep.table.internal.run.Run;
import dev.lockstep.table.internal.schema.Schema;
import dev.lockstep.table.internal.schema.TableLayout;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** What the writers staged for one table, put back in the order in which its routers saw it. */
final class TableChanges {
  private final TableLayout table;
  private final List<Staged.Rows> rows = new ArrayList<>();
  private final List<Operation> preloads = new ArrayList<>();
  private final List<Staged.Overwrite> overwrites = new ArrayList<>();

  /**
   * In order, since all controls take one route. Each is here once, however many routers sent it.
   */
  private final Map<Stamp, Staged.Control> controls = new LinkedHashMap<>();

  TableChanges(TableLayout table) {
    this.table = table;
  }

  TableLayout table() {
    return table;
  }

  void add(Staged.Rows staged) {
    if (staged.lane().stamp().equals(Stamp.COPIED)) {
      preloads.add(
          new Operation.Preload(table.id(), staged.lane().table().schema(), staged.runs()));
    } else {
      rows.add(staged);
    }
  }

  void add(Staged.Overwrite overwrite) {
    overwrites.add(overwrite);
  }

  void add(Staged.Control control) {
    Stamp stamp = control.lane().stamp();
    if (!controls.isEmpty() && controls.keySet().iterator().next().router() != stamp.router()) {
      throw new LockstepException(
          "Table %s got controls from two subtasks in one checkpoint, so their order is unknown. Send all controls of a table from one subtask."
              .formatted(table.name()));
    }
    controls.putIfAbsent(stamp, control);
  }

  /**
   * Each control comes after the rows stamped before it, and before those stamped with it. Copied
   * rows come first, since they belong to a hold that was committed before.
   */
  List<Operation> operations() {
    Map<Stamp, List<Staged.Rows>> following = new HashMap<>();
    controls.keySet().forEach(stamp -> following.put(stamp, new ArrayList<>()));
    List<Staged.Rows> first = new ArrayList<>();
    rows.forEach(staged -> following.getOrDefault(staged.lane().stamp(), first).add(staged));

    List<Operation> operations = new ArrayList<>(preloads);
    overwrites.forEach(overwrite -> empty(overwrite, operations));
    append(first, operations);
    controls.forEach(
        (stamp, control) -> {
          operations.addAll(control.operations());
          append(requireNonNull(following.get(stamp)), operations);
        });
    return withoutSuperseded(operations);
  }

  private static List<Operation> withoutSuperseded(List<Operation> operations) {
    List<Operation.Supersede> later = new ArrayList<>();
    for (int i = operations.size() - 1; i >= 0; i--) {
      Operation operation = operations.get(i);
      if (operation instanceof Operation.Supersede supersede) {
        later.add(supersede);
      } else if (!later.isEmpty() && !operation.runs().isEmpty()) {
        List<Run> kept =
            operation.runs().stream()
                .filter(run -> later.stream().noneMatch(each -> each.covers(run)))
                .toList();
        operations.set(
            i,
            operation instanceof Operation.Preload copied
                ? new Operation.Preload(copied.table(), copied.writtenAs(), kept)
                : new Operation.Append(operation.table(), kept));
      }
    }
    return operations;
  }

  private void empty(Staged.Overwrite overwrite, List<Operation> operations) {
    Schema schema = overwrite.lane().table().schema();
    List<String> written =
        runsOf(rows).stream().map(run -> run.bucket().partition()).distinct().toList();
    operations.add(new Operation.Define(table.id(), schema));
    operations.add(
        schema.partition().isEmpty()
            ? new Operation.Truncate(table.id())
            : new Operation.Overwrite(table.id(), written, overwrite.partition()));
  }

  /** Defines each schema that the runs were written with, then appends them as they came. */
  private void append(List<Staged.Rows> group, List<Operation> operations) {
    group.stream()
        .map(staged -> staged.lane().table().schema())
        .distinct()
        .forEach(schema -> operations.add(new Operation.Define(table.id(), schema)));
    List<Run> runs = runsOf(group);
    if (!runs.isEmpty()) {
      operations.add(new Operation.Append(table.id(), runs));
    }
  }

  private static List<Run> runsOf(List<Staged.Rows> group) {
    return group.stream().flatMap(staged -> staged.runs().stream()).toList();
  }
}
