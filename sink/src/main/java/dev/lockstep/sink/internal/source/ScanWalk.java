package dev.lockstep.sink.internal.source;

import dev.lockstep.committer.internal.read.StateSnapshot;
import dev.lockstep.committer.internal.read.VisibleTable;
import dev.lockstep.committer.internal.state.PlacedRun;
import dev.lockstep.table.RowReader;
import dev.lockstep.table.internal.scan.StoredFilter;
import dev.lockstep.table.internal.schema.TableLayout;
import java.io.IOException;
import java.util.List;
import org.apache.flink.table.data.RowData;
import org.jspecify.annotations.Nullable;

/** Walks a snapshot the fastest way: with masks and filters. It can only start over. */
final class ScanWalk implements Walk {
  private final Cursor start;
  private final RowReader rows;

  ScanWalk(StateSnapshot snapshot, List<PlacedRun> runs, ScanPlan plan, Cursor start) {
    TableLayout view = plan.view();
    this.start = start;
    this.rows =
        new VisibleTable(snapshot, view)
            .open(
                view,
                start.slice().select(view.schema(), runs),
                plan.columns(),
                StoredFilter.bindAll(view, plan.filters()));
  }

  @Override
  public @Nullable List<RowData> next() throws IOException {
    RowData row = rows.next();
    return row == null ? null : List.of(row);
  }

  @Override
  public Cursor position() {
    return start;
  }
}
