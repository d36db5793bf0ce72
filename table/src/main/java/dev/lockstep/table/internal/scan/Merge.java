package dev.lockstep.table.internal.scan;

import static java.util.Objects.requireNonNull;

import dev.lockstep.table.internal.parquet.DataFileReader;
import dev.lockstep.table.internal.row.ByteSink;
import dev.lockstep.table.internal.row.KeyEncoder;
import dev.lockstep.table.internal.run.Bucket;
import dev.lockstep.table.internal.run.Run;
import dev.lockstep.table.internal.schema.Schema;
import dev.lockstep.table.internal.storage.Storage;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Merges the runs of one bucket, and gives each key's winner in key order, tombstones too. */
final class Merge implements Winners {
  private final boolean ordered;
  private final KeyEncoder ordering;
  private final ByteSink best = new ByteSink();
  private final ByteSink rival = new ByteSink();

  private final RunHeap waiting;
  private @Nullable RunCursor winner;

  Merge(Schema schema, List<RunCursor> runs) throws IOException {
    ordered = schema.ordering() != null;
    ordering = KeyEncoder.ofOrdering(schema);
    List<RunCursor> standing = new ArrayList<>();
    for (RunCursor run : runs) {
      if (run.advance()) {
        standing.add(run);
      }
    }
    waiting = new RunHeap(standing);
  }

  /** Of all rows of some runs, oldest first, that lie in one bucket. */
  static Merge of(Storage storage, Schema schema, Bucket bucket, List<Run> runs)
      throws IOException {
    return of(
        schema,
        new Split(bucket, runs),
        file -> new DataFileReader(storage, file, schema, List.of()));
  }

  static Merge of(Schema schema, Split split, RunCursor.Opener opener) throws IOException {
    KeyEncoder keys = KeyEncoder.ofKey(schema);
    return new Merge(
        schema,
        IntStream.range(0, split.runs().size())
            .mapToObj(
                place ->
                    new RunCursor(split.runs().get(place), place, split.bucket(), keys, opener))
            .toList());
  }

  @Override
  public @Nullable DataFileReader next() throws IOException {
    RunCursor leader = winner;
    if (leader == null || !leader.advance()) {
      if (waiting.isEmpty()) {
        winner = null;
        return null;
      }
      leader = waiting.removeFirst();
    } else if (!waiting.isEmpty() && !leader.precedes(waiting.first())) {
      leader = waiting.replaceFirst(leader);
    }
    while (!waiting.isEmpty() && waiting.first().compareKeys(leader) == 0) {
      RunCursor loser = waiting.first();
      if (outranks(loser, leader)) {
        loser = leader;
        leader = waiting.first();
      }
      if (loser.advance()) {
        waiting.replaceFirst(loser);
      } else {
        waiting.removeFirst();
      }
    }
    winner = leader;
    return leader.reader();
  }

  /** The encoded key of the row that was returned last. */
  ByteSink key() {
    return requireNonNull(winner).key;
  }

  /** Whether its current row beats that of a merge of later runs. */
  boolean outranks(Merge later) throws IOException {
    return outranks(requireNonNull(winner), requireNonNull(later.winner));
  }

  /** An older version wins only by a strictly higher ordering field. */
  private boolean outranks(RunCursor older, RunCursor leader) throws IOException {
    if (!ordered) {
      return false;
    }
    ordering.encode(leader.reader().row(), best);
    ordering.encode(older.reader().row(), rival);
    return rival.compareWith(best) > 0;
  }
}
