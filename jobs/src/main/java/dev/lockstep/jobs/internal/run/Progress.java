package dev.lockstep.jobs.internal.run;

import static java.util.stream.Collectors.joining;

import dev.lockstep.committer.internal.state.Lull;
import dev.lockstep.committer.internal.state.Timeline;
import dev.lockstep.committer.internal.state.WarehouseState;
import dev.lockstep.committer.internal.timeline.Commit;
import dev.lockstep.committer.internal.timeline.Completion;
import dev.lockstep.committer.internal.timeline.Operation;
import dev.lockstep.source.internal.runtime.PipelineStatus;
import dev.lockstep.table.TableName;
import dev.lockstep.table.internal.config.Count;
import dev.lockstep.table.internal.parquet.DataFile;
import java.io.IOException;
import java.io.PrintWriter;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/** Tells how a pipeline is doing, from what it has committed. */
final class Progress {
  private static final Duration LINE_INTERVAL = Duration.ofSeconds(5);
  private static final Duration LONGEST_LULL = Duration.ofMinutes(5);
  private static final int MOST_TABLES_NAMED = 3;
  private static final int MOST_NOTICES_AT_ONCE = 10;
  private static final String STARTING = "starting";
  private static final String STREAMING = "streaming";

  private final Timeline timeline;
  private final String writerName;
  private final PrintWriter out;
  private final Lull lull;

  /** Until the pipeline has made a later one, its commits are an earlier run's. */
  private final long commitBefore;

  /** What was last said of each table that is in trouble. */
  private final Map<TableName, String> told = new HashMap<>();

  private long seenCommit;
  private long rowsSinceLine;
  private long lastLine = System.nanoTime();
  private String lastPhase = "";
  private String lastStall = "";

  Progress(Timeline timeline, String writerName, PrintWriter out) throws IOException {
    this.timeline = timeline;
    this.writerName = writerName;
    this.out = out;
    this.lull = new Lull(timeline, LONGEST_LULL);

    this.seenCommit = timeline.latest().head().number();
    this.commitBefore = seenCommit;
  }

  /** Prints a line every few seconds, and until it streams, at once when the phase has changed. */
  void update() throws IOException {
    long elapsed = System.nanoTime() - lastLine;
    boolean due = elapsed >= LINE_INTERVAL.toNanos();
    if (lastPhase.equals(STREAMING) && !(due && lull.allowsLook())) {
      return;
    }
    WarehouseState state = timeline.latest();
    countRows(state);
    PipelineStatus status =
        PipelineStatus.read(state, writerName)
            .filter(found -> found.writer().commit() > commitBefore)
            .orElse(null);
    String phase = status == null ? STARTING : phaseOf(status);
    if (status != null) {
      tellOfTables(status);
      if (!status.stall().isEmpty() && !status.stall().equals(lastStall)) {
        out.println(status.stall());
      }
      lastStall = status.stall();
    }
    if (due || !phase.equals(lastPhase)) {
      out.println(
          status == null || phase.equals(STARTING)
              ? "starting: waiting for the source's open transactions to end, and for a first"
                  + " checkpoint"
              : line(phase, status, rowsSinceLine * 1e9 / elapsed));
      lastPhase = phase;
      lastLine += elapsed;
      rowsSinceLine = 0;
    }
  }

  private void countRows(WarehouseState state) throws IOException {
    for (; seenCommit < state.head().number(); seenCommit++) {
      for (Completion instant : timeline.commits().read(seenCommit + 1).instants()) {
        if (instant.writer() != null && writerName.equals(instant.writer().name())) {
          rowsSinceLine +=
              Operation.filesOf(instant.operations()).stream().mapToLong(DataFile::rows).sum();
        }
      }
    }
  }

  private static String phaseOf(PipelineStatus status) {
    List<PipelineStatus.Line> loading = in(status, PipelineStatus.State.LOADING);
    if (status.writer().source() == null) {
      return STARTING;
    }
    if (status.liveTables() > 0 || loading.isEmpty()) {
      return STREAMING;
    }
    return loading.stream().allMatch(line -> line.percent() == 100) ? "catching up" : "snapshot";
  }

  /** Says why a table is out of step, unless it is only new, and when it is back. */
  private void tellOfTables(PipelineStatus status) {
    Map<TableName, String> troubled = new TreeMap<>();
    for (PipelineStatus.Line line : status.outOfStep()) {
      if (line.state() != PipelineStatus.State.LOADING
          || line.lagMillis() != null
          || told.containsKey(line.table())) {
        troubled.put(
            line.table(), "%s is %s. %s".formatted(line.table(), line.state(), line.reason()));
      }
    }
    List<String> notices = new ArrayList<>();
    told.keySet().stream()
        .filter(table -> !troubled.containsKey(table))
        .sorted()
        .forEach(table -> notices.add(table + " holds up no reader any more."));
    troubled.entrySet().stream()
        .filter(table -> !table.getValue().equals(told.get(table.getKey())))
        .forEach(table -> notices.add(table.getValue()));
    notices.stream().limit(MOST_NOTICES_AT_ONCE).forEach(out::println);
    if (notices.size() > MOST_NOTICES_AT_ONCE) {
      out.printf(
          "'lockstep status' has %s.%n",
          Count.of(notices.size() - MOST_NOTICES_AT_ONCE, "more table"));
    }
    told.clear();
    told.putAll(troubled);
  }

  private String line(String phase, PipelineStatus status, double rowsPerSecond)
      throws IOException {
    List<String> parts =
        new ArrayList<>(List.of(phase, String.format(Locale.ROOT, "%,.0f rows/s", rowsPerSecond)));
    if (status.liveTables() > 0) {
      parts.add("lag " + seconds(status.liveLagMillis()));
    }
    for (PipelineStatus.State state :
        List.of(
            PipelineStatus.State.LOADING,
            PipelineStatus.State.STOPPED,
            PipelineStatus.State.SKIPPED)) {
      List<PipelineStatus.Line> tables = in(status, state);
      if (!tables.isEmpty()) {
        parts.add("%d %s (%s)".formatted(tables.size(), state, describe(tables)));
      }
    }
    Long retained = status.retainedLogBytes();
    if (retained != null) {
      parts.add(String.format(Locale.ROOT, "%,d MB of log kept", retained >> 20));
    }
    long commit = status.writer().commit();
    // An idle pipeline's last commit may have been trimmed.
    Optional<Commit> last = timeline.commits().find(commit);
    parts.add(
        "last commit "
            + commit
            + last.map(
                    made ->
                        " (%d s ago)".formatted((System.currentTimeMillis() - made.time()) / 1000))
                .orElse(""));
    return String.join(", ", parts);
  }

  /** Those with the most left to do. */
  private static String describe(List<PipelineStatus.Line> tables) {
    return tables.stream()
            .sorted(Comparator.comparingInt(PipelineStatus.Line::percent))
            .limit(MOST_TABLES_NAMED)
            .map(
                line ->
                    line.table()
                        + (line.state() == PipelineStatus.State.LOADING
                            ? " " + line.percent() + "%"
                            : "")
                        + (line.lagMillis() == null ? "" : " lag " + seconds(line.lagMillis())))
            .collect(joining("; "))
        + (tables.size() > MOST_TABLES_NAMED ? "; …" : "");
  }

  private static List<PipelineStatus.Line> in(PipelineStatus status, PipelineStatus.State state) {
    return status.outOfStep().stream().filter(line -> line.state() == state).toList();
  }

  private static String seconds(long millis) {
    return String.format(Locale.ROOT, "%.1f s", millis / 1000.0);
  }
}
