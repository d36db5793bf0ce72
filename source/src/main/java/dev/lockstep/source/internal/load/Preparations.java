package dev.lockstep.source.internal.load;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toSet;

import dev.lockstep.source.internal.load.StoredTable.Flag;
import dev.lockstep.table.TableName;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** Asks the source to get ready for the loads that are due, and begins them. */
final class Preparations {
  /** One that waits for a long transaction holds up only its own tables. */
  private static final int MOST_AT_ONCE = 4;

  private final Context context;
  private final Tables tables;
  private final Set<TableName> preparing = new HashSet<>();
  private int underWay;

  Preparations(Context context, Tables tables) {
    this.context = context;
    this.tables = tables;
  }

  /** Asks for all tables, and for a position in the log. */
  void askFirst() {
    ask(tables.all().stream().map(table -> table.name).collect(toSet()), true);
  }

  void askForDue() {
    if (underWay == MOST_AT_ONCE || !context.copies()) {
      return;
    }
    Set<TableName> due = new HashSet<>();
    for (TableLifecycle table : context.outOfStep) {
      if (table.isDue() && !preparing.contains(table.name)) {
        due.add(table.name);
      }
    }
    if (!due.isEmpty()) {
      ask(due, false);
    }
  }

  /** Without {@code whole}, no rows are copied. */
  void prepared(Work.Prepared prepared, String start, boolean whole) {
    for (TableLifecycle table : answered(prepared.work())) {
      Work.Ready ready = prepared.ready().get(table.name);
      String problem = prepared.problems().get(table.name);
      if (ready == null && problem == null) {
        table.missing(start);
      } else if (tables.admit(table)) {
        if (ready != null) {
          table.set(Flag.GONE, false);
          table.beginLoad(ready, start, whole);
        } else {
          table.notReady(requireNonNull(problem), false);
        }
      }
    }
  }

  void notPrepared(Work.Prepare work, String why, boolean mayPass) {
    answered(work).forEach(table -> table.notReady(why, mayPass));
  }

  private void ask(Set<TableName> names, boolean first) {
    underWay++;
    preparing.addAll(names);
    names.forEach(tables::lookFor);
    context.effects.prepare(new Work.Prepare(names, first));
  }

  /** The tables that an answer is for. */
  private List<TableLifecycle> answered(Work.Prepare work) {
    underWay--;
    preparing.removeAll(work.tables());
    return !context.copies()
        ? List.of()
        : work.first()
            ? List.copyOf(tables.all())
            : work.tables().stream()
                .sorted()
                .map(name -> requireNonNull(tables.find(name)))
                .toList();
  }
}
