package dev.lockstep.source.internal.load;

import static java.util.Objects.requireNonNull;

import dev.lockstep.source.internal.load.StoredTable.Flag;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Releases the tables that are catching up, each once the log has passed its {@link Settlement}.
 */
final class Releases {
  private final Context context;

  /** The tables for which a mark is being taken. */
  private List<TableLifecycle> verifying = List.of();

  Releases(Context context) {
    this.context = context;
  }

  /** Only between two transactions. */
  void advance(String position) {
    List<TableLifecycle> unmarked = new ArrayList<>();
    List<TableLifecycle> settled = new ArrayList<>();
    Map<String, Boolean> reached = new HashMap<>();
    boolean allTogether = true;
    for (TableLifecycle table : context.outOfStep) {
      String mark = table.phase() == Phase.CATCHING_UP ? table.settlement.mark() : null;
      if (mark != null
          && reached.computeIfAbsent(
              mark, wanted -> context.settings.connector().hasReached(position, wanted))) {
        table.settle();
        if (requireNonNull(table.stream()).isComplete() && !table.is(Flag.ASKED)) {
          settled.add(table);
          continue;
        }
      }
      allTogether &= !table.is(Flag.TOGETHER);
      if (table.phase() == Phase.CATCHING_UP && verifying.isEmpty() && table.settlement.ask()) {
        unmarked.add(table);
      }
    }
    for (TableLifecycle table : settled) {
      if (allTogether || !table.is(Flag.TOGETHER)) {
        table.release();
      }
    }
    if (!unmarked.isEmpty()) {
      verifying = unmarked;
      context.effects.verify(
          new Work.Verify(
              unmarked.stream()
                  .filter(table -> table.is(Flag.AHEAD))
                  .map(table -> table.replica().table())
                  .toList()));
    }
  }

  void verified(Work.Verified result) {
    for (TableLifecycle table : verifying) {
      if (!table.settlement.isAwaited()) {
        continue;
      }
      if (result.changed().contains(table.name)) {
        table.reload("was altered while its rows were being read");
      } else {
        table.settlement.marked(result.mark());
      }
    }
    verifying = List.of();
  }
}
