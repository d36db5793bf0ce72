package dev.lockstep.bench;

import dev.lockstep.table.internal.storage.ForwardingStorage;
import dev.lockstep.table.internal.storage.Storage;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.time.Duration;
import java.util.concurrent.TimeUnit;

/** Storage on which each call first waits, as it would for an object store. */
final class SlowStorage extends ForwardingStorage {
  private final Duration delay;

  SlowStorage(Storage real, Duration delay) {
    super(real);
    this.delay = delay;
  }

  @Override
  protected Storage next() throws IOException {
    try {
      TimeUnit.NANOSECONDS.sleep(delay.toNanos());
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new InterruptedIOException();
    }
    return super.next();
  }
}
