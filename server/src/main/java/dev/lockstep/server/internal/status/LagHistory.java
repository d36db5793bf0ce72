package dev.lockstep.server.internal.status;

import static java.util.Objects.requireNonNull;

import dev.lockstep.committer.internal.state.Timeline;
import dev.lockstep.committer.internal.state.WarehouseState;
import dev.lockstep.committer.internal.state.WriterState;
import dev.lockstep.committer.internal.timeline.Commit;
import dev.lockstep.committer.internal.timeline.Completion;
import dev.lockstep.source.internal.runtime.PipelineStatus;
import dev.lockstep.table.TableName;
import dev.lockstep.table.internal.storage.Host;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The lag of pipelines and tables over the last commits. It comes from the timeline, so every
 * server shows the same.
 */
final class LagHistory {
  /** Times are in milliseconds, and {@code time} counts from 1970. */
  record Point(long time, long lag) {}

  /** A pipeline as of one of its commits. */
  private record Sample(long time, PipelineStatus pipeline) {
    /** Null for a table that readers did not see. */
    @Nullable Long lagOf(@Nullable String table) {
      if (table == null) {
        return pipeline.lagMillis();
      }
      return requireNonNull(pipeline.writer().resumable()).tables().containsKey(table)
          ? pipeline.lineOf(TableName.parse(table)).lagMillis()
          : null;
    }
  }

  private final Map<String, List<Sample>> byPipeline = new HashMap<>();

  LagHistory(Timeline timeline, int lastCommits) throws IOException {
    WarehouseState latest = timeline.latest();
    long first = Math.max(latest.head().horizon(), latest.head().number() - lastCommits);
    WarehouseState state = timeline.at(first);
    for (Commit commit : latest.commitsAfter(first)) {
      state = state.after(commit);
      for (Completion instant : commit.instants()) {
        WriterState writer =
            instant.writer() == null || instant.source() == null
                ? null
                : state.writer(instant.writer().id());
        if (writer != null && writer.name() != null && writer.resumable() != null) {
          byPipeline
              .computeIfAbsent(writer.name(), name -> new ArrayList<>())
              .add(new Sample(commit.time(), new PipelineStatus(writer.name(), writer, null)));
        }
      }
    }
  }

  /**
   * Of a table or, without one, of the pipeline's table that was furthest behind. The last point is
   * the present.
   */
  List<Point> of(String pipeline, @Nullable String table, @Nullable Long present) {
    List<Point> points = new ArrayList<>();
    for (Sample sample : byPipeline.getOrDefault(pipeline, List.of())) {
      // A status counts its lag up to now.
      Long untilNow = sample.lagOf(table);
      if (untilNow != null) {
        points.add(
            new Point(
                sample.time, Math.max(0, untilNow - (Host.current().millis() - sample.time))));
      }
    }
    if (present != null) {
      points.add(new Point(Host.current().millis(), present));
    }
    return points;
  }
}
