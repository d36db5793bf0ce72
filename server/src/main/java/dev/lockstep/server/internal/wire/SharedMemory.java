package dev.lockstep.server.internal.wire;

import dev.lockstep.sql.internal.value.SqlError;
import java.util.concurrent.atomic.AtomicLong;

/**
 * The heap that all sessions may hold together, so that many statements within their own limits do
 * not end the process.
 */
final class SharedMemory {
  private final long limit;
  private final AtomicLong used = new AtomicLong();

  SharedMemory(long limit) {
    this.limit = limit;
  }

  long used() {
    return used.get();
  }

  /** What one thread has taken for one purpose. */
  final class Share implements AutoCloseable {
    private long taken;

    void reserve(long bytes) {
      if (used.addAndGet(bytes) > limit) {
        used.addAndGet(-bytes);
        throw new SqlError(
            SqlError.OUT_OF_MEMORY,
            "The server's statements need more than their %d MB of memory together. Try again, or raise 'server.memory-limit' and the heap."
                .formatted(limit >> 20));
      }
      taken += bytes;
    }

    /** Gives all back. It may be used again. */
    @Override
    public void close() {
      used.addAndGet(-taken);
      taken = 0;
    }
  }
}
