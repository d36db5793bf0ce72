package dev.lockstep.server.internal.status;

import dev.lockstep.committer.internal.state.Timeline;
import dev.lockstep.committer.internal.state.WarehouseState;
import dev.lockstep.source.internal.runtime.PipelineFolder;
import dev.lockstep.source.internal.runtime.PipelineStatus;
import java.io.IOException;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * One table of a pipeline, as users are told of it. A pipeline that has no tables yet has one row.
 *
 * @param state also {@code dead} for a table that would go on if its pipeline ran, and {@code
 *     starting}
 */
public record StatusRow(
    String pipeline,
    @Nullable String table,
    String state,
    @Nullable Long lagMillis,
    String reason,
    String cure,
    @Nullable Integer percent,
    @Nullable Long retainedLogBytes) {

  /** A message names its cause in its first sentence, and has the cure in the rest. */
  private static final Pattern SENTENCE_END = Pattern.compile("(?<=\\.) (?=\\p{Lu})");

  public static List<StatusRow> readAll(Timeline timeline) throws IOException {
    List<StatusRow> rows = new ArrayList<>();
    for (PipelineStatus pipeline : PipelineStatus.readAll(timeline)) {
      List<PipelineStatus.Line> lines = pipeline.lines();
      WarehouseState state = timeline.latest();
      for (PipelineStatus.Line line : lines) {
        rows.add(
            of(
                pipeline,
                line,
                pipeline.storedTables(state, line.table()).values().stream()
                    .flatMap(table -> table.remarks().stream())
                    .toList()));
      }
      if (lines.isEmpty()) {
        rows.add(
            pipeline.isRunning()
                ? new StatusRow(
                    pipeline.name(),
                    null,
                    "starting",
                    null,
                    "It has no tables yet, or waits for the source's open transactions to end.",
                    "",
                    null,
                    pipeline.retainedLogBytes())
                : dead(pipeline, null, null));
      }
    }
    return rows;
  }

  private static StatusRow of(
      PipelineStatus pipeline, PipelineStatus.Line line, List<String> remarks) {
    boolean goesOn =
        line.state() == PipelineStatus.State.LIVE || line.state() == PipelineStatus.State.LOADING;
    if (goesOn && !pipeline.isRunning()) {
      return dead(pipeline, line.table().toString(), line.lagMillis());
    }
    String[] sentences = SENTENCE_END.split(line.reason(), 2);
    return new StatusRow(
        pipeline.name(),
        line.table().toString(),
        line.state().toString(),
        line.lagMillis(),
        goesOn ? (line.reason() + " " + String.join(" ", remarks)).strip() : sentences[0],
        goesOn || sentences.length < 2 ? "" : sentences[1],
        line.state() == PipelineStatus.State.LOADING ? line.percent() : null,
        pipeline.retainedLogBytes());
  }

  private static StatusRow dead(
      PipelineStatus pipeline, @Nullable String table, @Nullable Long lagMillis) {
    PipelineFolder.Heartbeat last = pipeline.heartbeat();
    return new StatusRow(
        pipeline.name(),
        table,
        "dead",
        lagMillis,
        last == null
            ? "The pipeline is not running."
            : "The pipeline has not run since %s."
                .formatted(Instant.ofEpochMilli(last.time()).truncatedTo(ChronoUnit.SECONDS)),
        "Start it again.",
        null,
        pipeline.retainedLogBytes());
  }
}
