package dev.lockstep.source.internal.flink;

import dev.lockstep.sink.internal.FlinkInternals;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import org.apache.flink.api.connector.source.SourceEvent;
import org.apache.flink.api.connector.source.SplitEnumerator;
import org.apache.flink.api.connector.source.SplitEnumeratorContext;
import org.apache.flink.runtime.checkpoint.CheckpointCoordinator;
import org.jspecify.annotations.Nullable;

/**
 * Passes messages between a source's subtasks. They fail and restart together, so it keeps nothing.
 */
final class Relay implements SplitEnumerator<ReleasedSplit, ReleasedSplit> {
  private final SplitEnumeratorContext<ReleasedSplit> context;

  /** Those whose readers have yet to start. */
  private final List<Message.Envelope> waiting = new ArrayList<>();

  Relay(SplitEnumeratorContext<ReleasedSplit> context) {
    this.context = context;
  }

  @Override
  public void start() {}

  @Override
  public void handleSourceEvent(int sender, SourceEvent event) {
    if (event instanceof Message.Envelope envelope) {
      waiting.add(envelope);
      deliver();
      return;
    }
    CheckpointCoordinator checkpoints = FlinkInternals.jobOf(context).getCheckpointCoordinator();
    if (checkpoints != null) {
      // As a periodic one, it keeps to the user's pause between checkpoints, and is refused once
      // the job stops.
      var unused = checkpoints.triggerCheckpoint(/* isPeriodic= */ true);
    }
  }

  @Override
  public void addReader(int reader) {
    deliver();
  }

  /** Called for every reader that has failed. */
  @Override
  public void addSplitsBack(List<ReleasedSplit> none, int reader) {
    waiting.clear();
  }

  @Override
  public void handleSplitRequest(int reader, @Nullable String host) {}

  @Override
  public ReleasedSplit snapshotState(long checkpoint) {
    return ReleasedSplit.NONE;
  }

  @Override
  public void close() {}

  private void deliver() {
    for (Iterator<Message.Envelope> envelopes = waiting.iterator(); envelopes.hasNext(); ) {
      Message.Envelope envelope = envelopes.next();
      if (context.registeredReaders().containsKey(envelope.reader())) {
        envelopes.remove();
        context.sendEventToSourceReader(envelope.reader(), envelope);
      }
    }
  }
}
