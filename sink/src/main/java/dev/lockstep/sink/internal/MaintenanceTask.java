package dev.lockstep.sink.internal;

import dev.lockstep.committer.internal.state.Timeline;
import dev.lockstep.compaction.internal.Maintenance;
import dev.lockstep.table.internal.config.Options;
import java.util.Map;
import org.apache.flink.api.common.TaskInfo;
import org.apache.flink.metrics.MetricGroup;
import org.jspecify.annotations.Nullable;

/** Background maintenance inside a Flink task, with its counts as metrics. */
public final class MaintenanceTask {
  private MaintenanceTask() {}

  /**
   * Starts one subtask's share.
   *
   * @param graph limits it to the tables that this job graph writes; null for the whole warehouse
   */
  public static Maintenance start(
      Options options, @Nullable String graph, TaskInfo task, MetricGroup metrics) {
    Maintenance maintenance =
        new Maintenance(
            () -> Timeline.create(SinkOptions.openStorage(options)),
            options,
            graph,
            task.getIndexOfThisSubtask(),
            task.getNumberOfParallelSubtasks());
    Maintenance.Counts counts = maintenance.counts();
    Map.of(
            "compactions",
            counts.compactions(),
            "compactionsDiscarded",
            counts.discarded(),
            "compactionBytesWritten",
            counts.bytesWritten(),
            "maintenanceFailures",
            counts.failures())
        .forEach((name, count) -> metrics.addGroup("lockstep").gauge(name, count::get));
    return maintenance;
  }
}
