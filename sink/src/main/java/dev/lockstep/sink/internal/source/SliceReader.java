package dev.lockstep.sink.internal.source;

import dev.lockstep.committer.internal.state.Timeline;
import dev.lockstep.sink.internal.Failures;
import dev.lockstep.sink.internal.Wakeup;
import dev.lockstep.table.LockstepException;
import dev.lockstep.table.internal.config.Options;
import java.io.IOException;
import java.util.List;
import java.util.NavigableMap;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.apache.flink.api.connector.source.ReaderOutput;
import org.apache.flink.api.connector.source.SourceReader;
import org.apache.flink.api.connector.source.SourceReaderContext;
import org.apache.flink.core.io.InputStatus;
import org.apache.flink.table.data.RowData;
import org.jspecify.annotations.Nullable;

/** Takes its slices through the timeline together, a commit at a time. */
final class SliceReader implements SourceReader<RowData, Cursor> {
  private static final int KEYS_PER_POLL = 256;

  private final SourceReaderContext context;
  private final Timeline timeline;
  private final ScanPlan plan;
  private final Walks walks;
  private final long pollMillis;
  private final boolean reportsProgress;
  private final Queue<Cursor> waiting = new PriorityQueue<>(Cursor.OLDEST_FIRST);
  private final NavigableMap<Long, SliceDealer.Progress> checkpoints = new TreeMap<>();
  private final Wakeup wakeup = new Wakeup();
  private @Nullable Walk walk;
  private boolean asked;
  private boolean allDealt;
  private long latest;
  private long emitted;

  SliceReader(SourceReaderContext context, Timeline timeline, ScanPlan plan, Options options) {
    this.context = context;
    this.timeline = timeline;
    this.plan = plan;
    this.walks = new Walks(timeline, plan);
    this.pollMillis = options.get(ScanOptions.POLL_INTERVAL).toMillis();
    this.reportsProgress = options.find(ScanOptions.CONSUMER).isPresent();
  }

  @Override
  public void start() {
    if (!plan.batch() || waiting.isEmpty()) {
      askForSlices();
    }
  }

  @Override
  public InputStatus pollNext(ReaderOutput<RowData> output) throws IOException {
    Cursor reading = walk == null ? waiting.peek() : walk.position();
    try {
      return emitted >= plan.limit() ? InputStatus.END_OF_INPUT : poll(output);
    } catch (LockstepException e) {
      throw Failures.permanent(reading == null ? e : explain(e, reading));
    }
  }

  @Override
  public CompletableFuture<@Nullable Void> isAvailable() {
    return wakeup.future();
  }

  @Override
  public void addSplits(List<Cursor> cursors) {
    waiting.addAll(cursors);
    // A stream asks once, and a batch read each time that it has run out.
    asked &= !plan.batch();
    wakeup.wake();
  }

  @Override
  public void notifyNoMoreSplits() {
    allDealt = true;
    wakeup.wake();
  }

  @Override
  public List<Cursor> snapshotState(long checkpointId) {
    List<Cursor> cursors =
        Stream.concat(Stream.ofNullable(walk).map(Walk::position), waiting.stream()).toList();
    if (reportsProgress) {
      checkpoints.put(checkpointId, SliceDealer.Progress.of(cursors));
    }
    return cursors;
  }

  @Override
  public void notifyCheckpointComplete(long checkpointId) {
    SliceDealer.Progress progress = checkpoints.get(checkpointId);
    if (progress != null) {
      context.sendSourceEventToCoordinator(progress);
    }
    checkpoints.headMap(checkpointId, true).clear();
  }

  @Override
  public void close() {
    Failures.closeAll(timeline);
  }

  private InputStatus poll(ReaderOutput<RowData> output) throws IOException {
    if (walk == null) {
      Long end = plan.span().end();
      while (end != null && !waiting.isEmpty() && waiting.element().commit() > end) {
        waiting.remove();
      }
      if (waiting.isEmpty()) {
        return allDealt ? InputStatus.END_OF_INPUT : awaitSlices();
      }
      if (!hasLanded(waiting.element().commit())) {
        return wakeup.idleFor(pollMillis);
      }
      walk = walks.open(waiting.remove());
    }
    for (int key = 0; key < KEYS_PER_POLL && emitted < plan.limit(); key++) {
      List<? extends RowData> rows = walk.next();
      if (rows == null) {
        waiting.add(walk.position().nextCommit());
        walk = null;
        break;
      }
      rows.forEach(output::collect);
      emitted += rows.size();
    }
    return InputStatus.MORE_AVAILABLE;
  }

  private boolean hasLanded(long commit) throws IOException {
    if (commit > latest) {
      latest = timeline.latest().head().number();
    }
    return commit <= latest;
  }

  private InputStatus awaitSlices() {
    askForSlices();
    return wakeup.idle();
  }

  private void askForSlices() {
    if (!asked) {
      asked = true;
      context.sendSplitRequest();
    }
  }

  private LockstepException explain(LockstepException failure, Cursor reading) throws IOException {
    long horizon = timeline.latest().head().horizon();
    if (plan.span().tag() != null || reading.needs() >= horizon) {
      return failure;
    }
    return new LockstepException(
        "This read of %s needs commit %d, which has expired. The oldest one left is %d. Start the query again without state, and give a stream a scan.consumer to keep what it needs."
            .formatted(plan.view().name(), reading.needs(), horizon),
        failure);
  }
}
