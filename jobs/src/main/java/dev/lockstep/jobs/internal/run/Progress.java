package dev.lockstep.jobs.internal.run;

import static java.util.Objects.requireNonNull;

import dev.lockstep.committer.internal.state.TableState;
import dev.lockstep.committer.internal.state.Timeline;
import dev.lockstep.committer.internal.state.WarehouseState;
import dev.lockstep.committer.internal.state.WriterState;
import dev.lockstep.committer.internal.timeline.Completion;
import dev.lockstep.committer.internal.timeline.Operation;
import dev.lockstep.committer.internal.timeline.SourcePosition;
import dev.lockstep.table.internal.parquet.DataFile;
import java.io.IOException;
import java.io.PrintWriter;
import java.time.Duration;
import java.util.Locale;

/** Tells how a pipeline is doing, from what it has committed. */
final class Progress {
  private static final Duration LINE_INTERVAL = Duration.ofSeconds(5);

  private final Timeline timeline;
  private final String writerName;
  private final long estimatedRows;
  private final PrintWriter out;
  private long seenCommit;
  private long rowsSinceLine;
  private long lastLine = System.nanoTime();
  private String lastPhase = "";

  Progress(Timeline timeline, String writerName, long estimatedRows, PrintWriter out)
      throws IOException {
    this.timeline = timeline;
    this.writerName = writerName;
    this.estimatedRows = estimatedRows;
    this.out = out;
    this.seenCommit = timeline.latest().head().number();
  }

  /** Prints a line every few seconds, and until it streams, at once when the phase has changed. */
  void update() throws IOException {
    if (lastPhase.equals("streaming") && System.nanoTime() - lastLine < LINE_INTERVAL.toNanos()) {
      return;
    }
    WarehouseState state = timeline.latest();
    String id = state.holderOf(writerName).orElse("");
    for (; seenCommit < state.head().number(); seenCommit++) {
      for (Completion instant : timeline.commits().read(seenCommit + 1).instants()) {
        if (instant.writer() != null && instant.writer().id().equals(id)) {
          rowsSinceLine +=
              Operation.filesOf(instant.operations()).stream().mapToLong(DataFile::rows).sum();
        }
      }
    }
    WriterState writer = state.writer(id);
    String phase =
        writer.sequence() == 0
            ? "starting"
            : writer.holds().isEmpty()
                ? "streaming"
                : writer.source() == null ? "snapshot" : "catching up";
    long elapsed = System.nanoTime() - lastLine;
    if (!phase.equals(lastPhase) || elapsed >= LINE_INTERVAL.toNanos()) {
      out.println(line(phase, state, id, rowsSinceLine * 1e9 / elapsed));
      lastPhase = phase;
      lastLine += elapsed;
      rowsSinceLine = 0;
    }
  }

  private String line(String phase, WarehouseState state, String id, double rowsPerSecond)
      throws IOException {
    WriterState writer = state.writer(id);
    if (writer.sequence() == 0) {
      return "starting: waiting for the source's open transactions to end, and for a first"
          + " checkpoint";
    }
    long committedAt = timeline.commits().read(writer.commit()).time();
    SourcePosition source = writer.source();
    return String.format(
        Locale.ROOT,
        "%s, %,.0f rows/s, %slast commit %d (%d s ago)",
        source == null ? phase + " " + share(state, id) : phase,
        rowsPerSecond,
        source == null
            ? ""
            : String.format(
                Locale.ROOT, "lag %.1f s, ", Math.max(0, committedAt - source.time()) / 1000.0),
        writer.commit(),
        (System.currentTimeMillis() - committedAt) / 1000);
  }

  /** The estimate is the server's, and may be far off. */
  private String share(WarehouseState state, String id) throws IOException {
    long loaded = 0;
    for (int table : state.writer(id).holds()) {
      TableState.Contents held = requireNonNull(state.table(table).state().contentsFor(id));
      loaded +=
          held.runs().load(state.storage()).stream()
              .flatMap(placed -> placed.run().files().stream())
              .mapToLong(DataFile::rows)
              .sum();
    }
    return String.format(
        Locale.ROOT,
        "%d%% (%,d rows)",
        Math.min(99, 100 * loaded / Math.max(1, estimatedRows)),
        loaded);
  }
}
