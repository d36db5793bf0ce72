package dev.lockstep.source.internal.flink;

import static java.util.Objects.requireNonNull;

import dev.lockstep.sink.Change;
import dev.lockstep.sink.internal.Shipped;
import dev.lockstep.sink.internal.SinkOptions;
import dev.lockstep.sink.internal.Wakeup;
import dev.lockstep.sink.internal.wire.Failures;
import dev.lockstep.source.internal.index.RocksStore;
import dev.lockstep.source.internal.load.Report;
import dev.lockstep.source.internal.load.SourceSettings;
import dev.lockstep.source.internal.load.Work;
import dev.lockstep.source.internal.runtime.CopiedRows;
import dev.lockstep.source.internal.runtime.Copier;
import dev.lockstep.source.internal.runtime.Follower;
import dev.lockstep.source.internal.runtime.PipelineStatus;
import dev.lockstep.source.internal.runtime.ReleasedState;
import dev.lockstep.source.internal.runtime.Takeover;
import dev.lockstep.table.LockstepException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.apache.flink.api.connector.source.ReaderOutput;
import org.apache.flink.api.connector.source.SourceEvent;
import org.apache.flink.api.connector.source.SourceReader;
import org.apache.flink.api.connector.source.SourceReaderContext;
import org.apache.flink.core.io.InputStatus;
import org.jspecify.annotations.Nullable;

/**
 * One subtask of a {@link DatabaseSource}: a {@link Copier} and, in the first, the {@link
 * Follower}.
 */
final class PipelineReader implements SourceReader<Change, ReleasedSplit>, Follower.Outlet {
  private static final int FOLLOWER = 0;
  private static final long IDLE_MILLIS = 5;
  private static final int BATCHES_PER_POLL = 4;

  private final SourceReaderContext context;
  private final SourceSettings settings;
  private final Takeover.Job job;
  private final RocksStore store;
  private final Copier copier;
  private final Wakeup wakeup = new Wakeup();
  private final Queue<Message> inbox = new ArrayDeque<>();
  private final List<ReleasedSplit> released = new ArrayList<>();
  private final Map<Integer, Message.Hello> greeted = new HashMap<>();
  private final @Nullable PipelineMetrics metrics;
  private @Nullable Follower follower;
  private Consumer<Change> out = change -> {};
  private long lastBarrier = -1;
  private boolean hasCheckpointed;
  private boolean ended;

  PipelineReader(SourceReaderContext context, SourceSettings settings, Takeover.Job job) {
    this.context = context;
    this.settings = settings;
    this.job = job;
    store =
        new RocksStore(
            job.sink().get(SinkOptions.WAREHOUSE)
                + " "
                + job.writerName()
                + " "
                + context.getIndexOfSubtask());
    copier = new Copier(settings, store);
    metrics =
        context.getIndexOfSubtask() == FOLLOWER ? new PipelineMetrics(context.metricGroup()) : null;
  }

  @Override
  public void addSplits(List<ReleasedSplit> restored) {
    released.addAll(restored);
  }

  @Override
  public void start() {
    send(
        FOLLOWER,
        new Message.Hello(
            context.getIndexOfSubtask(), released.stream().map(ReleasedSplit::stored).toList()));
  }

  @Override
  public InputStatus pollNext(ReaderOutput<Change> output)
      throws IOException, InterruptedException {
    out = output::collect;
    try {
      for (Message message = inbox.poll(); message != null; message = inbox.poll()) {
        take(message);
      }
      if (ended) {
        return InputStatus.END_OF_INPUT;
      }
      boolean busy = emitCopiedRows();
      busy |= follow();
      if (busy || !inbox.isEmpty()) {
        return InputStatus.MORE_AVAILABLE;
      }
      return context.getIndexOfSubtask() == FOLLOWER || copier.isBusy()
          ? wakeup.idleFor(IDLE_MILLIS)
          : wakeup.idle();
    } catch (LockstepException e) {
      throw Failures.permanent(e);
    }
  }

  @Override
  public CompletableFuture<@Nullable Void> isAvailable() {
    return wakeup.future();
  }

  @Override
  public void handleSourceEvents(SourceEvent event) {
    inbox.add(((Message.Envelope) event).message().open());
    wakeup.wake();
  }

  @Override
  public List<ReleasedSplit> snapshotState(long checkpoint) {
    lastBarrier = checkpoint;
    if (follower != null) {
      follower.passed(checkpoint);
    }
    return List.copyOf(released);
  }

  @Override
  public void notifyCheckpointComplete(long checkpoint) {
    hasCheckpointed = true;
    if (follower != null) {
      follower.checkpointCompleted();
    }
  }

  @Override
  public void notifyNoMoreSplits() {}

  @Override
  public void emit(Change change) {
    out.accept(change);
  }

  @Override
  public void copy(int reader, Work.Range range) {
    send(reader, new Message.Copy(range));
  }

  @Override
  public void cancel(int reader, long range) {
    send(reader, new Message.Cancel(range));
  }

  @Override
  public void requestCheckpoint() {
    context.sendSourceEventToCoordinator(new Message.CheckpointRequest());
  }

  @Override
  public void status(PipelineStatus status) {
    requireNonNull(metrics).update(status);
  }

  @Override
  public void close() {
    Failures.closeAll(copier, follower, store);
  }

  private void take(Message message) {
    if (message instanceof Message.Hello hello) {
      greeted.put(hello.reader(), hello);
    } else if (message instanceof Message.Reported reported) {
      requireNonNull(follower).reported(reported.report(), reported.checkpoint());
    } else if (message instanceof Message.Resumed) {
      released.clear();
    } else if (message instanceof Message.Copy copy) {
      copier.add(copy.range());
    } else if (message instanceof Message.Cancel cancel) {
      copier.cancel(cancel.range());
    } else {
      ended = true;
    }
  }

  private boolean emitCopiedRows() {
    for (int count = 0; count < BATCHES_PER_POLL; count++) {
      Copier.Batch batch = copier.poll();
      if (batch == null) {
        return count > 0;
      }
      CopiedRows rows = batch.rows();
      if (rows != null) {
        rows.forEach(out);
      }
      Report report = batch.report();
      if (report != null) {
        send(FOLLOWER, new Message.Reported(report, lastBarrier));
      }
    }
    return true;
  }

  private boolean follow() throws IOException, InterruptedException {
    if (follower == null && greeted.size() == context.currentParallelism()) {
      startFollower();
    }
    if (follower == null) {
      return false;
    }
    boolean busy = follower.poll();
    if (follower.hasEnded()) {
      IntStream.range(0, context.currentParallelism())
          .forEach(reader -> send(reader, new Message.End()));
    }
    return busy;
  }

  /**
   * What a restored checkpoint had staged is sure to have landed only once another has completed.
   */
  private void startFollower() throws IOException {
    List<Message.Hello> restored =
        greeted.values().stream().filter(hello -> !hello.released().isEmpty()).toList();
    if (!restored.isEmpty() && !hasCheckpointed) {
      return;
    }
    follower = new Follower(settings, job, store, this);
    follower.start(
        context.currentParallelism(),
        restored.stream()
            .flatMap(hello -> hello.released().stream())
            .flatMap(split -> ReleasedState.of(split).stream())
            .findFirst()
            .orElse(null));
    follower.passed(lastBarrier);
    restored.forEach(hello -> send(hello.reader(), new Message.Resumed()));
  }

  private void send(int reader, Message message) {
    if (reader == context.getIndexOfSubtask()) {
      inbox.add(message);
      return;
    }
    try {
      context.sendSourceEventToCoordinator(
          new Message.Envelope(reader, new Shipped<>(Message.class, message)));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
