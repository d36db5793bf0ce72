package dev.lockstep.kafka.internal;

import dev.lockstep.table.TableName;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Passes on what is next in order: a whole transaction, or one loose event. */
final class Emitter {
  private final Inbox inbox;
  private final Tables tables;
  private final Outlet outlet;
  private final Runnable pause;

  /** {@code pause} ends the outlet's poll, with the position as it is. */
  Emitter(Inbox inbox, Tables tables, Outlet outlet, Runnable pause) {
    this.inbox = inbox;
    this.tables = tables;
    this.outlet = outlet;
    this.pause = pause;
  }

  /** Not for a snapshot's row. */
  void emit(Event loose) {
    introduce(loose);
    outlet.begin(null, loose.origin().micros());
    passLoose(loose);
  }

  /** Loose events that were made among its own go with it, each in its place. */
  void emit(Assembly assembly) {
    Transaction transaction = assembly.transaction;
    List<Event> loose = takeLooseAmong(assembly);
    loose.forEach(this::introduce);
    Map<TableName, KeyMoves> moves = new HashMap<>();
    assembly.parts().forEach((table, part) -> prepare(assembly, table, part, moves));
    if (!moves.isEmpty()) {
      pause.run();
      outlet.needLake();
      pause.run();
    }
    if (!assembly.parts().isEmpty()) {
      outlet.begin(transaction.id(), transaction.ended() * 1000);
    }
    for (TableName table : assembly.parts().keySet()) {
      Deque<Event> own = new ArrayDeque<>();
      loose.stream().filter(event -> event.table().equals(table)).forEach(own::add);
      if (tables.isAwaited(table)) {
        passChanges(assembly.inOrder(table), tables.of(table), own, moves.get(table));
      }
      own.forEach(this::passLoose);
      tables.changed(table, transaction);
    }
    for (Event event : loose) {
      if (!assembly.parts().containsKey(event.table())) {
        passLoose(event);
      }
      inbox.partitionOf(event).passLoose();
    }
  }

  private void prepare(
      Assembly assembly, TableName table, TableEvents part, Map<TableName, KeyMoves> moves) {
    Event first = part.withRow();
    if (first == null || !tables.isAwaited(table)) {
      return;
    }
    tables.introduce(first);
    if (part.movesOmitted()) {
      KeyMoves found = new KeyMoves(assembly.inOrder(table));
      if (found.areTooMany()) {
        tables.lapse(
            table,
            "had more than %d keys changed in one transaction, whose large values the log left out"
                .formatted(KeyMoves.MOST));
      } else {
        moves.put(table, found);
      }
    }
  }

  /** Copies of its events from a replay may be much later than its END. */
  private List<Event> takeLooseAmong(Assembly assembly) {
    if (inbox.firstLoose() == null) {
      return List.of();
    }
    long last =
        assembly.parts().values().stream()
            .mapToLong(TableEvents::lastProcessed)
            .max()
            .orElse(Long.MIN_VALUE);
    List<Event> taken = new ArrayList<>();
    for (Event next = inbox.firstLoose();
        next != null
            && next.op() != Event.Op.SNAPSHOT
            && next.processed() <= last
            && next.slot().sent() <= assembly.transaction.sent();
        next = inbox.firstLoose()) {
      taken.add(inbox.takeLoose(inbox.partitionOf(next)));
    }
    return taken;
  }

  private void passChanges(
      Iterable<Event> changes, TableState state, Deque<Event> loose, @Nullable KeyMoves moves) {
    for (Event event : changes) {
      while (!loose.isEmpty() && loose.element().precedes(event)) {
        passLoose(loose.remove());
      }
      if (!tables.admit(event, state)) {
        continue;
      }
      if (moves == null) {
        outlet.change(event.change());
      } else {
        moves.pass(event.change(), outlet);
      }
    }
  }

  private void introduce(Event loose) {
    if (loose.op() != Event.Op.TRUNCATE) {
      tables.introduce(loose);
    }
  }

  private void passLoose(Event event) {
    TableState state = tables.of(event.table());
    if (event.op() == Event.Op.INCREMENTAL
        ? state.status == TableState.Status.FOLLOWED
        : tables.admit(event, state)) {
      outlet.change(event.change());
    }
  }
}
