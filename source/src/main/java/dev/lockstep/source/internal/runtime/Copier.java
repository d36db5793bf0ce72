package dev.lockstep.source.internal.runtime;

import dev.lockstep.sink.internal.wire.Failures;
import dev.lockstep.source.internal.connector.Session;
import dev.lockstep.source.internal.connector.Store;
import dev.lockstep.source.internal.connector.Unrescued;
import dev.lockstep.source.internal.load.Report;
import dev.lockstep.source.internal.load.SourceSettings;
import dev.lockstep.source.internal.load.Work;
import dev.lockstep.table.LockstepException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import org.apache.flink.util.ExceptionUtils;
import org.jspecify.annotations.Nullable;

/**
 * Copies one subtask's ranges on a thread of its own, so that a slow query holds up no checkpoint.
 */
public final class Copier implements AutoCloseable {
  private static final int MOST_BATCHES = 16;
  private static final int ROWS_IN_A_BATCH = 1024;

  private static final long IDLE_SECONDS = 1;

  /** Rows to emit, or else a report to send. */
  public record Batch(@Nullable CopiedRows rows, @Nullable Report report) {}

  private final SourceSettings settings;
  private final Store store;
  private final BlockingQueue<Work.Range> ranges = new LinkedBlockingQueue<>();
  private final BlockingQueue<Batch> batches = new ArrayBlockingQueue<>(MOST_BATCHES);

  /** The ids of the ranges that have neither ended nor been cancelled. */
  private final Set<Long> wanted = ConcurrentHashMap.newKeySet();

  private final Thread thread = new Thread(this::work, "lockstep-copier");
  private volatile @Nullable Session session;
  private volatile long current;
  private volatile @Nullable Throwable crash;
  private int unreported;

  public Copier(SourceSettings settings, Store store) {
    this.settings = settings;
    this.store = store;
    thread.setDaemon(true);
    thread.start();
  }

  public void add(Work.Range range) {
    unreported++;
    wanted.add(range.id());
    ranges.add(range);
  }

  public void cancel(long range) {
    if (wanted.remove(range) && current == range) {
      Failures.closeAll(session);
    }
  }

  /** Whether more batches are to come. */
  public boolean isBusy() {
    return unreported > 0;
  }

  /** Null if none is ready. */
  public @Nullable Batch poll() {
    if (crash != null) {
      ExceptionUtils.rethrow(crash);
    }
    Batch batch = batches.poll();
    if (batch != null && batch.report != null && !(batch.report instanceof Report.Opened)) {
      unreported--;
    }
    return batch;
  }

  @Override
  public void close() {
    thread.interrupt();
    Failures.closeAll(session);
  }

  private void work() {
    try {
      while (true) {
        Work.Range range = ranges.poll(IDLE_SECONDS, TimeUnit.SECONDS);
        if (range == null) {
          disconnect();
          range = ranges.take();
        }
        current = range.id();
        batches.put(new Batch(null, attempt(range)));
        wanted.remove(range.id());
      }
    } catch (InterruptedException e) {
      // It was closed.
    } catch (RuntimeException | Error e) {
      crash = e;
    } finally {
      disconnect();
    }
  }

  private Report attempt(Work.Range range) throws InterruptedException {
    try {
      return wanted.contains(range.id())
          ? copy(range)
          : new Report.Failed(range.id(), Report.Cause.MAY_PASS, "It was cancelled.");
    } catch (Unrescued e) {
      disconnect();
      return new Report.Failed(range.id(), Report.Cause.UNRESCUED, "A value must be rescued.");
    } catch (IOException | UncheckedIOException | LockstepException e) {
      disconnect();
      return new Report.Failed(range.id(), causeOf(range, e), String.valueOf(e.getMessage()));
    }
  }

  private Report copy(Work.Range range) throws IOException, InterruptedException {
    try (RangeCopy copy = new RangeCopy(settings, connected(), store, range)) {
      batches.put(new Batch(null, copy.opened()));
      for (CopiedRows batch = copy.next(ROWS_IN_A_BATCH);
          batch != null;
          batch = copy.next(ROWS_IN_A_BATCH)) {
        if (!wanted.contains(range.id())) {
          throw new IOException("It was cancelled.");
        }
        batches.put(new Batch(batch, null));
      }
      return copy.copied();
    }
  }

  /** DDL makes a read fail in many ways, so the catalog is asked. */
  private Report.Cause causeOf(Work.Range range, Exception failure) {
    try {
      if (wanted.contains(range.id())
          && !thread.isInterrupted()
          && !CatalogWork.changed(
                  settings.connector(), connected(), List.of(range.replica().table()))
              .isEmpty()) {
        return Report.Cause.TABLE_CHANGED;
      }
    } catch (IOException | LockstepException e) {
      disconnect();
    }
    return failure instanceof LockstepException ? Report.Cause.PERMANENT : Report.Cause.MAY_PASS;
  }

  private Session connected() throws IOException {
    Session open = session;
    if (open == null) {
      open = settings.connector().connect();
      session = open;
    }
    return open;
  }

  private void disconnect() {
    Failures.closeAll(session);
    session = null;
  }
}
