package dev.lockstep.source.internal.load;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Hands the ranges of all loads to the readers, table after table in turn. */
final class Dispatcher {
  /** A reader has this many small tables at once, or one range of a large one. */
  private static final int CAPACITY = 16;

  private record Assignment(
      TableLifecycle table, Load load, Load.Slot slot, int reader, int cost) {}

  private record Deferred(long checkpoint, Report report) {}

  private final Context context;
  private final int[] busy;
  private final Set<TableLifecycle> turns = new LinkedHashSet<>();
  private final Map<Long, Assignment> assigned = new LinkedHashMap<>();
  private final List<Deferred> deferred = new ArrayList<>();
  private long lastRange;
  private long lastCheckpoint = -1;

  Dispatcher(Context context, int readers) {
    this.context = context;
    this.busy = new int[readers];
  }

  void add(TableLifecycle table) {
    turns.add(table);
  }

  /** Cancels a table's ranges. It is {@linkplain #isCopying copying} until they have ended. */
  void remove(TableLifecycle table) {
    turns.remove(table);
    assigned.forEach(
        (range, assignment) -> {
          if (assignment.table.equals(table)) {
            context.effects.cancel(assignment.reader, range);
          }
        });
  }

  boolean isIdle() {
    return assigned.isEmpty();
  }

  boolean isCopying(TableLifecycle table) {
    return assigned.values().stream().anyMatch(assignment -> assignment.table.equals(table));
  }

  /** Gives each table that may copy one more range, as far as readers have room. */
  void dispatch(String position) {
    List<TableLifecycle> served = new ArrayList<>();
    int reader = leastBusy();
    for (Iterator<TableLifecycle> tables = turns.iterator();
        tables.hasNext() && busy[reader] < CAPACITY; ) {
      TableLifecycle table = tables.next();
      Load load = table.loadToCopy();
      if (load != null && assign(table, load, reader, position)) {
        tables.remove();
        served.add(table);
        reader = leastBusy();
      }
    }
    turns.addAll(served);
  }

  /**
   * A range must not be stored as copied by an earlier checkpoint than its rows. So a report waits
   * until this subtask has passed the barriers that its reader had.
   */
  void reported(Report report, long readersCheckpoint) {
    deferred.add(new Deferred(readersCheckpoint, report));
    passed(lastCheckpoint);
  }

  void passed(long checkpoint) {
    lastCheckpoint = checkpoint;
    List<Deferred> due =
        deferred.stream().filter(report -> report.checkpoint <= lastCheckpoint).toList();
    deferred.removeAll(due);
    due.forEach(report -> apply(report.report));
  }

  private boolean assign(TableLifecycle table, Load load, int reader, String position) {
    int cost = load.small ? 1 : CAPACITY;
    Load.Slot slot = busy[reader] + cost > CAPACITY ? null : load.next().orElse(null);
    if (slot == null) {
      return false;
    }
    slot.taken = true;
    busy[reader] += cost;
    assigned.put(++lastRange, new Assignment(table, load, slot, reader, cost));
    context.effects.copy(
        reader,
        new Work.Range(
            lastRange,
            table.replica(),
            table.targets.shards(),
            slot.after,
            slot.through,
            table.copiesOneState(),
            position));
    return true;
  }

  private void apply(Report report) {
    Assignment assignment = requireNonNull(assigned.get(report.range()));
    if (!(report instanceof Report.Opened)) {
      assigned.remove(report.range());
      busy[assignment.reader] -= assignment.cost;
    }
    RangeReports.apply(context, assignment.table, assignment.load, assignment.slot, report);
  }

  /** Of equals the last, since the first also follows the log. */
  private int leastBusy() {
    int least = busy.length - 1;
    for (int reader = least - 1; reader >= 0; reader--) {
      least = busy[reader] < busy[least] ? reader : least;
    }
    return least;
  }
}
