package dev.lockstep.sink.internal;

import dev.lockstep.committer.internal.concurrency.TableLocks;
import dev.lockstep.committer.internal.publish.Ingest;
import dev.lockstep.committer.internal.publish.IngestCommitter;
import dev.lockstep.committer.internal.publish.Publisher;
import dev.lockstep.committer.internal.state.Timeline;
import java.io.IOException;
import java.time.Duration;
import java.util.Collection;
import org.apache.flink.api.connector.sink2.Committer;
import org.jspecify.annotations.Nullable;

/**
 * Publishes a checkpoint's instant once the checkpoint is complete, and again on every restore. It
 * succeeds or throws, since Flink's other outcomes drop data or retry without a pause.
 */
final class CheckpointCommitter implements Committer<Ingest> {
  private final SinkSettings settings;
  private final Duration longestLockWait;

  /** Opened at first use, since all subtasks but one are idle. */
  private @Nullable Timeline timeline;

  private @Nullable IngestCommitter committer;

  private TableLocks locks = TableLocks.NONE;

  CheckpointCommitter(SinkSettings settings, Duration longestLockWait) {
    this.longestLockWait = longestLockWait;
    this.settings = settings;
  }

  @Override
  public void commit(Collection<CommitRequest<Ingest>> requests) throws IOException {
    for (CommitRequest<Ingest> request : requests) {
      Failures.guard(() -> committer().commit(request.getCommittable()));
    }
  }

  @Override
  public void close() {
    Failures.closeAll(locks, timeline);
  }

  private IngestCommitter committer() throws IOException {
    if (committer == null) {
      timeline = settings.openTimeline();
      locks = settings.concurrency().ingestLocks(timeline, longestLockWait);
      committer =
          new IngestCommitter(
              new Publisher(timeline, settings.concurrency().backoff()), locks, settings.checks());
    }
    return committer;
  }
}
