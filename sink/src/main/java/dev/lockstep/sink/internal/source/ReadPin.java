package dev.lockstep.sink.internal.source;

import dev.lockstep.committer.internal.timeline.Pins;
import dev.lockstep.sink.internal.SinkOptions;
import dev.lockstep.table.LockstepException;
import dev.lockstep.table.internal.config.Options;
import dev.lockstep.table.internal.storage.Host;
import dev.lockstep.table.internal.storage.RandomIds;
import dev.lockstep.table.internal.storage.Storage;
import java.io.Closeable;
import java.io.IOException;
import java.time.Duration;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps the cleaner from what a read needs. A named consumer's pin outlives its job until it
 * expires, and that of a batch read ends with the read. A pin that cannot be written costs only its
 * protection: the read then has until {@code retention.time} is up.
 */
final class ReadPin implements Closeable {
  private static final Logger LOG = LoggerFactory.getLogger(ReadPin.class);
  private static final Duration BATCH_EXPIRY = Duration.ofMinutes(10);
  private static final long LONGEST_RENEWAL_MILLIS = 10_000;

  private final Storage storage;
  private final String id;
  private final Duration expiry;
  private final boolean outlivesJob;
  private Pins.@Nullable Pin written;
  private boolean closed;

  private ReadPin(Storage storage, String id, Duration expiry, boolean outlivesJob) {
    this.storage = storage;
    this.id = id;
    this.expiry = expiry;
    this.outlivesJob = outlivesJob;
  }

  /** Null for a read that takes none. */
  static @Nullable ReadPin of(Options options, ScanPlan plan) throws IOException {
    Optional<String> consumer = options.find(ScanOptions.CONSUMER);
    if (consumer.isPresent()) {
      return new ReadPin(
          SinkOptions.openStorage(options),
          "consumer-" + consumer.get() + "-" + plan.view().id(),
          options.get(ScanOptions.CONSUMER_EXPIRY),
          /* outlivesJob= */ true);
    }
    return plan.batch() && plan.span().tag() == null
        ? new ReadPin(
            SinkOptions.openStorage(options),
            RandomIds.nextTimed(),
            BATCH_EXPIRY,
            /* outlivesJob= */ false)
        : null;
  }

  long renewalMillis() {
    return Math.min(expiry.toMillis() / 4, LONGEST_RENEWAL_MILLIS);
  }

  /** Also renews it. Returns whether that worked. */
  synchronized boolean moveTo(long commit) {
    if (closed) {
      return false;
    }
    Pins.Pin pin = new Pins.Pin(id, commit, Host.current().millis() + expiry.toMillis());
    try {
      new Pins(storage).put(pin);
      written = pin;
      return true;
    } catch (IOException | LockstepException e) {
      LOG.warn("Commit {} could not be pinned, so this read relies on retention.", commit, e);
      return false;
    }
  }

  @Override
  public synchronized void close() throws IOException {
    closed = true;
    try (storage) {
      if (written != null && !outlivesJob) {
        new Pins(storage).remove(written);
      }
    }
  }
}
