package dev.lockstep.sink.internal;

import dev.lockstep.committer.internal.state.Timeline;
import dev.lockstep.committer.internal.state.WarehouseState;
import dev.lockstep.committer.internal.timeline.TaskAttempts;
import dev.lockstep.table.internal.run.Bucket;
import dev.lockstep.table.internal.run.PreviousVersions;
import dev.lockstep.table.internal.run.Run;
import dev.lockstep.table.internal.scan.KeyLookup;
import dev.lockstep.table.internal.schema.Schema;
import dev.lockstep.table.internal.schema.TableLayout;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;

/**
 * Where a writer finds the rows that came before its buffer: in its own runs that have not landed
 * yet, and under those in the lake. What an earlier attempt staged must have landed.
 */
final class EarlierRuns {
  private static final int MOST_REMEMBERED = 1024;

  private record Own(long handover, TableLayout table, Run run) {}

  private final Timeline timeline;
  private final String writerName;
  private final String attempt;
  private final Deque<Own> own = new ArrayDeque<>();

  EarlierRuns(Timeline timeline, String writerName, String attempt) {
    this.timeline = timeline;
    this.writerName = writerName;
    this.attempt = attempt;
  }

  /** Notes a run, and with which of this attempt's handovers it goes. */
  void add(long handover, TableLayout table, Run run) {
    own.add(new Own(handover, table, run));
  }

  void trim() throws IOException {
    if (own.size() > MOST_REMEMBERED) {
      forgetLanded(timeline.latest());
    }
  }

  PreviousVersions before(TableLayout table, Bucket bucket) throws IOException {
    WarehouseState state = timeline.latest();
    forgetLanded(state);
    List<Run> runs =
        state
            .table(table.id())
            .state()
            .runsFor(
                state.holderOf(writerName).orElse(""),
                timeline.storage(),
                stored -> readsAs(stored, table.schema()));
    own.stream()
        .filter(
            mine -> mine.table.id() == table.id() && readsAs(mine.table.schema(), table.schema()))
        .forEach(mine -> runs.add(mine.run));
    runs.removeIf(run -> !run.bucket().overlaps(bucket));
    return new KeyLookup(timeline.storage(), table.schema(), runs);
  }

  private void forgetLanded(WarehouseState state) {
    TaskAttempts last = state.writer(state.holderOf(writerName).orElse("")).execution();
    long landed = last == null ? 0 : last.attempts().getOrDefault(attempt, 0L);
    own.removeIf(mine -> mine.handover <= landed);
  }

  /** Rows with another key are those of a table that is being replaced. */
  private static boolean readsAs(Schema stored, Schema wanted) {
    return stored.key().equals(wanted.key())
        && stored.partition().equals(wanted.partition())
        && stored.unit() == wanted.unit();
  }
}
