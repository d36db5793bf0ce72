package dev.lockstep.bench;

import dev.lockstep.table.internal.storage.ForwardingStorage;
import dev.lockstep.table.internal.storage.Storage;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.TimeUnit;

/** Storage on which each call first waits, as it would for an object store. */
class SlowStorage extends ForwardingStorage {
  private final Duration delay;

  SlowStorage(Storage real, Duration delay) {
    super(real);
    this.delay = delay;
  }

  /** It also says that it is remote, and deletes 1,000 files with one call. */
  static Storage likeS3(Storage real, Duration delay) {
    return new SlowStorage(real, delay) {
      @Override
      public boolean isRemote() {
        return true;
      }

      @Override
      public void deleteAll(Collection<String> paths) throws IOException {
        List<String> all = List.copyOf(paths);
        for (int from = 0; from < all.size(); from += 1000) {
          next().deleteAll(all.subList(from, Math.min(all.size(), from + 1000)));
        }
      }
    };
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
