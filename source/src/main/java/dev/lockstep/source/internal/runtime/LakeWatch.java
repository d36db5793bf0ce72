package dev.lockstep.source.internal.runtime;

import dev.lockstep.committer.internal.state.Lull;
import dev.lockstep.committer.internal.state.Timeline;
import dev.lockstep.committer.internal.state.WarehouseState;
import dev.lockstep.committer.internal.state.WriterState;
import dev.lockstep.sink.Resumption;
import dev.lockstep.source.internal.load.Journal;
import dev.lockstep.source.internal.load.Reload;
import dev.lockstep.table.internal.storage.Host;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.OptionalLong;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Looks at the lake for a follower, on a thread of its own: for its commits, for users' requests,
 * and for a newer job. It also writes the heartbeat, which goes on during a huge transaction.
 */
final class LakeWatch implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(LakeWatch.class);
  private static final long LAST_BEAT_PATIENCE_MILLIS = 2000;
  private static final Duration LONGEST_LULL = Duration.ofSeconds(30);

  /** Is called on the watch's thread. */
  interface Listener {
    void landed(Resumption.Committed committed);

    /** All that are stored. */
    void requested(List<Reload> requests);

    void failed(Exception cause);

    void status(PipelineStatus status);
  }

  private final Timeline timeline;
  private final String name;
  private final Resumption resumption;
  private final PipelineFolder folder;
  private final Listener listener;
  private final Semaphore nudges = new Semaphore(0);
  private final Thread thread = new Thread(this::watch, "lockstep-lake-watch");

  /** A look at remote storage costs money, so that gets fewer. */
  private final long intervalMillis;

  private final long commitMillis;
  private final Lull lull;

  private volatile long rightAsOf;
  private volatile @Nullable String rightThrough;
  private volatile @Nullable Long retainedLogBytes;
  private volatile long rescuedValues;
  private volatile @Nullable String stall;
  private volatile boolean closed;
  private Resumption.@Nullable Committed last;
  private @Nullable WriterState writer;
  private long roundAt;

  LakeWatch(Timeline timeline, String name, Resumption resumption, Listener listener) {
    this.timeline = timeline;
    this.name = name;
    this.resumption = resumption;
    this.listener = listener;
    folder = PipelineFolder.of(timeline.storage(), name);
    intervalMillis = timeline.storage().isRemote() ? 5000 : 1000;
    commitMillis = timeline.storage().isRemote() ? 200 : 10;
    lull = new Lull(timeline, LONGEST_LULL);
    thread.setDaemon(true);
    thread.start();
  }

  /** Says that a commit is about to land. */
  void expectCommit() {
    nudges.release();
  }

  void note(
      long liveAsOf,
      @Nullable String liveThrough,
      OptionalLong retained,
      long rescued,
      @Nullable String holdsUpLog) {
    stall = holdsUpLog;
    rightThrough = liveThrough;
    rescuedValues = rescued;
    rightAsOf = liveAsOf;
    retainedLogBytes = retained.isPresent() ? retained.getAsLong() : null;
  }

  @Override
  public void close() throws InterruptedException {
    closed = true;
    nudges.release();
    // Flink interrupts a task that it cancels, and the last beat is worth a moment.
    boolean interrupted = Thread.interrupted();
    try {
      thread.join(LAST_BEAT_PATIENCE_MILLIS);
    } finally {
      thread.interrupt();
      if (interrupted) {
        Thread.currentThread().interrupt();
      }
    }
  }

  private void watch() {
    try {
      for (long wait = 0; !closed; ) {
        if (nudges.tryAcquire(wait, TimeUnit.MILLISECONDS)) {
          nudges.drainPermits();
          wait = commitMillis;
          Thread.sleep(closed ? 0 : wait);
        }
        boolean landed = !closed && (lull.allowsLook() || wait < intervalMillis) && look();
        if (writer != null) {
          listener.status(new PipelineStatus(name, writer, heartbeat(false)));
        }

        wait = landed || wait == 0 ? intervalMillis : Math.min(intervalMillis, 2 * wait);
      }
    } catch (IOException | RuntimeException e) {
      listener.failed(e);
    } catch (InterruptedException e) {
      return;
    }
    beat(true);
  }

  /** Returns whether the writer has made a commit. */
  private boolean look() throws IOException {
    WarehouseState state = timeline.latest();
    Resumption.Committed committed = resumption.committedIn(state);
    boolean landed = !committed.equals(last);
    last = committed;
    if (landed) {
      listener.landed(committed);
    }
    writer = state.writer(state.holderOf(name).orElseThrow());
    if (Math.abs(Host.current().millis() - roundAt) >= intervalMillis) {
      roundAt = Host.current().millis();
      beat(false);
      takeRequests(Journal.doneIn(committed.state()));
    }
    return landed;
  }

  private void takeRequests(List<String> done) throws IOException {
    List<Reload> requests = folder.requests();
    listener.requested(requests);
    for (Reload request : requests) {
      if (done.contains(request.id())) {
        folder.withdraw(request);
      }
    }
  }

  private void beat(boolean ended) {
    try {
      folder.beat(heartbeat(ended));
    } catch (IOException e) {
      LOG.warn("The pipeline's heartbeat could not be written.", e);
    }
  }

  private PipelineFolder.Heartbeat heartbeat(boolean ended) {
    return new PipelineFolder.Heartbeat(
        Host.current().millis(),
        timeline.storage().isRemote() ? LONGEST_LULL.toMillis() : 0,
        rightAsOf,
        rightThrough,
        retainedLogBytes,
        rescuedValues,
        stall,
        ended);
  }
}
