package dev.lockstep.sink.internal;

import dev.lockstep.committer.internal.timeline.Operation;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.Stream;

/**
 * Hides all that a writer changes, so that readers stay at its last consistent commit. It takes in
 * the whole checkpoint in which it begins, so a source may call for it halfway through a
 * transaction.
 *
 * @param deferred by table, the release or drop that waits for its end
 */
public record Pause(boolean on, SortedMap<Integer, Operation> deferred) {
  static final Pause NONE = new Pause(false, new TreeMap<>());

  /** What an instant stages, and the pause after it. */
  record Outcome(List<Operation> operations, Pause next) {}

  Pause turned(boolean nowOn) {
    return new Pause(nowOn, deferred);
  }

  /** Whether it has ended, and has something to reveal. */
  boolean hasEnded() {
    return !on && !deferred.isEmpty();
  }

  /** {@code held} is what the writer has on hold before these operations. */
  Outcome applyTo(List<Operation> operations, List<Integer> held) {
    if (!on) {
      return new Outcome(
          Stream.concat(deferred.values().stream(), operations.stream()).toList(), NONE);
    }
    Set<Integer> hidden = new HashSet<>(held);
    SortedMap<Integer, Operation> waiting = new TreeMap<>(deferred);
    List<Operation> staged = new ArrayList<>();
    for (Operation operation : operations) {
      int table = operation.table();
      if (operation instanceof Operation.Release) {
        waiting.put(table, operation);
      } else if (operation instanceof Operation.Drop || operation instanceof Operation.Abandon) {
        staged.add(Operation.Abandon.own(table));
        hidden.remove(table);
        waiting.compute(table, (id, old) -> operation instanceof Operation.Drop ? operation : null);
      } else {
        if (operation instanceof Operation.Hold) {
          hidden.add(table);
          waiting.remove(table);
        } else if (hidden.add(table)) {
          staged.add(new Operation.Hold(table, false));
          waiting.put(table, new Operation.Release(table, null));
        }
        staged.add(operation);
      }
    }
    return new Outcome(staged, new Pause(true, waiting));
  }
}
