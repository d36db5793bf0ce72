package dev.lockstep.kafka.internal;

import java.io.IOException;
import java.util.List;
import java.util.function.LongSupplier;
import org.apache.kafka.clients.consumer.ConsumerRecord;

/**
 * A time in which the topics bring nothing to pass on. The connector may be idle or dead, and only
 * its heartbeats tell which.
 */
final class Lull {
  /** What the last look found, compared with the look before it. */
  private enum Pulse {
    UNKNOWN,
    /** A newer heartbeat. */
    ALIVE,
    /** The same heartbeat, or none. */
    SILENT
  }

  private final Debezium debezium;
  private final Inbox inbox;
  private final Snapshots snapshots;
  private final LongSupplier clock;
  private boolean underWay;
  private long since;
  private long lookedAt;

  /** The last heartbeat's time, as of the last look. */
  private long heartbeat;

  private Pulse pulse = Pulse.UNKNOWN;

  Lull(Debezium debezium, Inbox inbox, Snapshots snapshots, LongSupplier clock) {
    this.debezium = debezium;
    this.inbox = inbox;
    this.snapshots = snapshots;
    this.clock = clock;
  }

  void end() {
    underWay = false;
  }

  boolean isLong() {
    return underWay && inbox.horizon().isQuietSince(since);
  }

  /** Whether it has lasted with no new heartbeat. */
  boolean lacksHeartbeats() {
    return isLong() && pulse == Pulse.SILENT;
  }

  /** Returns a time before which no transaction is left, or 0. */
  long goOn() throws IOException {
    long now = clock.getAsLong();
    if (!underWay) {
      underWay = true;
      since = lookedAt = now;
      heartbeat = 0;
      pulse = Pulse.UNKNOWN;
    }
    if (!inbox.horizon().isQuietSince(lookedAt)) {
      return 0;
    }
    lookedAt = now;
    Snapshots.State snapshot = snapshots.state();
    if (snapshot.open) {
      since = now;
      snapshots.lookForEnd(Long.MAX_VALUE);
      return 0;
    }
    if (inbox.log.doubted() != null
        || inbox.feeds.partitions().stream()
            .anyMatch(partition -> partition.firstChange() != null)) {
      return 0;
    }
    if (pulse == Pulse.ALIVE || !debezium.requiresTransactions()) {
      snapshots.reached(Long.MAX_VALUE);
    }
    long earlier = heartbeat;
    heartbeat =
        inbox.tails(List.of(debezium.heartbeatTopic())).stream()
            .mapToLong(ConsumerRecord::timestamp)
            .max()
            .orElse(0);
    if (heartbeat == earlier) {
      pulse = Pulse.SILENT;
    } else {
      pulse = earlier > 0 && heartbeat > earlier ? Pulse.ALIVE : Pulse.UNKNOWN;
    }
    return snapshot.isSettled() ? Math.max(earlier, snapshot.sent) : 0;
  }
}
