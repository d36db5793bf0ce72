package dev.lockstep.compaction.internal.merge;

import dev.lockstep.table.internal.storage.ForwardingStorage;
import dev.lockstep.table.internal.storage.Host;
import dev.lockstep.table.internal.storage.Storage;
import java.io.FilterOutputStream;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.io.OutputStream;
import java.util.concurrent.TimeUnit;

/** Keeps the reads and writes of one kind of work to a rate, by making its threads wait. */
public final class IoBudget {
  /** Time that was not used is saved up to this much. */
  private static final long BURST_MILLIS = 1000;

  private static final long MOST_PATIENCE_NANOS = TimeUnit.MILLISECONDS.toNanos(500);

  /** Told of each stretch of bytes before more are moved. */
  interface Meter {
    void moved(long bytes) throws IOException;
  }

  private final long bytesPerSecond;
  private double paidUntil;
  private long patienceNanos = MOST_PATIENCE_NANOS;
  private long resumedAt = System.nanoTime();

  public IoBudget(long bytesPerSecond) {
    this.bytesPerSecond = bytesPerSecond;
  }

  synchronized void spend(long bytes) throws InterruptedIOException {
    long now = Host.current().millis();
    paidUntil =
        Math.max(paidUntil, (double) (now - BURST_MILLIS)) + 1000.0 * bytes / bytesPerSecond;
    try {
      giveWay();
      Host.current().sleep((long) (Math.max(0, paidUntil - now) * 1e6));
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new InterruptedIOException("Interrupted while keeping to compaction.io-budget");
    }
  }

  /**
   * Standing still is earned by working, so at least half the time is ours if writers never rest.
   */
  private void giveWay() throws InterruptedException {
    patienceNanos = Math.min(MOST_PATIENCE_NANOS, patienceNanos + System.nanoTime() - resumedAt);
    patienceNanos -= Foreground.giveWay(patienceNanos);
    resumedAt = System.nanoTime();
  }

  /** Storage whose data files' bytes are told to a meter. */
  static Storage metered(Storage real, Meter meter) {
    return new ForwardingStorage(real) {
      @Override
      public byte[] read(String path, long offset, int length) throws IOException {
        meter.moved(length);
        return super.read(path, offset, length);
      }

      @Override
      public OutputStream create(String path) throws IOException {
        return new FilterOutputStream(super.create(path)) {
          @Override
          public void write(byte[] bytes, int offset, int length) throws IOException {
            out.write(bytes, offset, length);
            meter.moved(length);
          }
        };
      }
    };
  }
}
