package dev.lockstep.table.internal.scan;

import dev.lockstep.table.internal.parquet.DataFileReader;
import dev.lockstep.table.internal.row.ByteSink;
import dev.lockstep.table.internal.row.KeyEncoder;
import dev.lockstep.table.internal.schema.Schema;
import java.io.IOException;
import java.util.List;
import java.util.PriorityQueue;
import org.jspecify.annotations.Nullable;

/** Merges the runs of one bucket, and gives each key's winner in key order, tombstones too. */
final class Merge {
  private final KeyEncoder ordering;
  private final ByteSink best = new ByteSink();
  private final ByteSink rival = new ByteSink();

  /** Smallest key first and, within a key, latest place first. */
  private final PriorityQueue<RunCursor> waiting =
      new PriorityQueue<>(
          (a, b) -> {
            int byKey = a.key.compareWith(b.key);
            return byKey != 0 ? byKey : Integer.compare(b.place, a.place);
          });

  private @Nullable RunCursor winner;

  Merge(Schema schema, List<RunCursor> runs) throws IOException {
    ordering = KeyEncoder.ofOrdering(schema);
    for (RunCursor run : runs) {
      requeue(run);
    }
  }

  /** The reader that stands on the next winner, with only its deciding fields read; or null. */
  @Nullable DataFileReader next() throws IOException {
    if (winner != null && winner.advance()) {
      // A stretch of keys that only one run has needs no trip through the queue.
      if (waiting.isEmpty() || winner.key.compareWith(waiting.element().key) < 0) {
        return winner.reader();
      }
      waiting.add(winner);
    }
    RunCursor leader = waiting.poll();
    while (leader != null
        && !waiting.isEmpty()
        && waiting.element().key.compareWith(leader.key) == 0) {
      RunCursor older = waiting.remove();
      if (outranks(older, leader)) {
        requeue(leader);
        leader = older;
      } else {
        requeue(older);
      }
    }
    winner = leader;
    return leader == null ? null : leader.reader();
  }

  /** An older version wins only by a strictly higher ordering field. */
  private boolean outranks(RunCursor older, RunCursor leader) {
    ordering.encode(leader.reader().row(), best);
    ordering.encode(older.reader().row(), rival);
    return rival.compareWith(best) > 0;
  }

  private void requeue(RunCursor run) throws IOException {
    if (run.advance()) {
      waiting.add(run);
    }
  }
}
