package dev.lockstep.cli.internal.diff;

import static java.util.Objects.requireNonNull;

import dev.lockstep.committer.internal.read.VisibleTable;
import dev.lockstep.committer.internal.state.Timeline;
import dev.lockstep.committer.internal.state.WarehouseState;
import dev.lockstep.committer.internal.timeline.Commit;
import dev.lockstep.committer.internal.timeline.Operation;
import dev.lockstep.committer.internal.timeline.SourcePosition;
import dev.lockstep.source.internal.connector.Connector;
import dev.lockstep.source.internal.runtime.PipelineStatus;
import dev.lockstep.table.internal.parquet.DataFile;
import dev.lockstep.table.internal.parquet.DataFileReader;
import dev.lockstep.table.internal.schema.Schema;
import dev.lockstep.table.internal.schema.TableLayout;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;
import org.apache.flink.table.data.RowData;

/** What a running pipeline does to a lake table between one commit and the source's present. */
final class LaterChanges {
  private static final long POLL_NANOS = 100_000_000;

  /** Takes an upsert or a tombstone. */
  interface Visitor {
    void visit(RowData row) throws IOException;
  }

  private final Timeline timeline;
  private final String pipeline;
  private final Connector connector;

  LaterChanges(Timeline timeline, String pipeline, Connector connector) {
    this.timeline = timeline;
    this.pipeline = pipeline;
    this.connector = connector;
  }

  /**
   * The first state that has all of the source up to a mark, or else the last of a pipeline that
   * does not run.
   */
  WarehouseState await(String mark) throws IOException {
    while (true) {
      WarehouseState state = timeline.latest();
      PipelineStatus status = PipelineStatus.read(state, pipeline).orElse(null);
      SourcePosition position = status == null ? null : status.writer().source();
      if (status == null
          || !status.isRunning()
          || (position != null && connector.hasReached(position.position(), mark))) {
        return state;
      }
      String idleAt = requireNonNull(status.heartbeat()).rightThrough();
      if (idleAt != null && connector.hasReached(idleAt, mark)) {
        // The heartbeat may be newer than the state.
        return timeline.latest();
      }
      LockSupport.parkNanos(timeline.storage().isRemote() ? 10 * POLL_NANOS : POLL_NANOS);
    }
  }

  /**
   * Visits some columns of the rows that were written up to a later state. Returns false if more
   * than rows has changed.
   */
  static boolean visit(
      VisibleTable table, WarehouseState later, List<String> columns, Visitor visitor)
      throws IOException {
    TableLayout layout = table.layout();
    Schema read =
        layout
            .schema()
            .withFields(
                Stream.concat(
                        columns.stream().map(layout::field),
                        layout.schema().decidingFields().fields().stream())
                    .distinct()
                    .toList());
    for (Commit commit : later.commitsAfter(table.snapshot().commit())) {
      for (Operation operation :
          commit.instants().stream()
              .flatMap(instant -> instant.operations().stream())
              .filter(each -> each.table() == layout.id())
              .toList()) {
        if (operation instanceof Operation.Append) {
          for (DataFile file : Operation.filesOf(List.of(operation))) {
            DataFileReader rows = new DataFileReader(table.storage(), file, read, List.of());
            while (rows.advance()) {
              rows.complete();
              visitor.visit(rows.row());
            }
          }
        } else if (operation instanceof Operation.Alter
            || operation instanceof Operation.Truncate
            || operation instanceof Operation.Drop
            || operation instanceof Operation.Remove
            || operation instanceof Operation.Supersede
            || (operation instanceof Operation.Hold hold && hold.replaces())) {
          return false;
        }
      }
    }
    return true;
  }
}
