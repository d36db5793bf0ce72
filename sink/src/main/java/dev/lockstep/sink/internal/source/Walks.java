package dev.lockstep.sink.internal.source;

import dev.lockstep.committer.internal.read.StateSnapshot;
import dev.lockstep.committer.internal.read.TableStep;
import dev.lockstep.committer.internal.state.PlacedRun;
import dev.lockstep.committer.internal.state.Timeline;
import dev.lockstep.table.internal.schema.Schema;
import dev.lockstep.table.internal.schema.TableLayout;
import java.io.IOException;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Opens walks. All slices of a commit share one look at the timeline. */
final class Walks {
  private final Timeline timeline;
  private final ScanPlan plan;

  /** The plan's columns, then those that decide winners. */
  private final TableLayout narrow;

  private @Nullable TableStep step;
  private @Nullable Cursor stepOf;
  private @Nullable StateSnapshot snapshot;
  private List<PlacedRun> runs = List.of();

  Walks(Timeline timeline, ScanPlan plan) {
    this.timeline = timeline;
    this.plan = plan;
    Schema schema = plan.view().schema();
    narrow =
        plan.view()
            .withSchema(
                schema.withFields(
                    Stream.concat(
                            plan.columns().stream().map(plan.view()::field),
                            schema.decidingFields().fields().stream())
                        .distinct()
                        .toList()));
  }

  Walk open(Cursor cursor) throws IOException {
    if (plan.batch()) {
      if (snapshot == null) {
        snapshot = plan.span().rowsAt(timeline, cursor.commit());
        runs = snapshot.runsOf(narrow.id());
      }
      return new ScanWalk(snapshot, runs, plan, cursor);
    }
    if (step == null
        || stepOf == null
        || stepOf.commit() != cursor.commit()
        || stepOf.allRows() != cursor.allRows()) {
      step =
          cursor.allRows()
              ? TableStep.toAllOf(plan.span().rowsAt(timeline, cursor.commit()), narrow)
              : TableStep.of(timeline, cursor.commit(), narrow);
      stepOf = cursor;
    }
    return new DiffWalk(timeline.storage(), step, narrow, plan, cursor);
  }
}
