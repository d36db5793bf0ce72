package dev.lockstep.kafka.internal;

import java.io.IOException;
import java.util.List;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.jspecify.annotations.Nullable;

/**
 * A transaction that waits for events. A connector that restarts sends what it had lost, so they
 * may come after any time. They are given up only once the connector has plainly gone on without
 * them.
 */
final class Stall {
  private static final long TELL_AFTER_MILLIS = 10_000;

  /**
   * No two transactions that are this far apart, in the database and in Kafka, are under way
   * together.
   */
  private static final long PATIENCE_MILLIS = 600_000;

  private static final String CAUSES =
      "a transform that filters events, a compacted topic, or retention";

  private final Transaction transaction;
  private final Debezium debezium;
  private final Inbox inbox;
  private final long since;
  private long lookedAt;
  private long overtakenAt = Long.MAX_VALUE;
  private List<Assembly.Lack> lacks = List.of();

  Stall(Transaction transaction, Debezium debezium, Inbox inbox, long now) {
    this.transaction = transaction;
    this.debezium = debezium;
    this.inbox = inbox;
    since = lookedAt = now;
  }

  /** Takes what it lacks now, and returns whether it has given up on a table. */
  boolean review(List<Assembly.Lack> lacking, Tables tables, long now) throws IOException {
    lacks = lacking;
    if (overtakenAt == Long.MAX_VALUE && Math.abs(now - lookedAt) >= Horizon.QUIET_MILLIS) {
      lookedAt = now;
      overtakenAt =
          inbox.tails(List.of(debezium.transactionTopic())).stream().anyMatch(this::isMuchLater)
              ? now
              : overtakenAt;
    }
    List<Assembly.Lack> hopeless = lacks.stream().filter(this::isHopeless).toList();
    for (Assembly.Lack lack : hopeless) {
      tables.lapse(
          lack.table(),
          "had %d events in transaction %s, of which Kafka has %d. The cause may be %s"
              .formatted(lack.count(), transaction.id(), lack.arrived(), CAUSES));
    }
    return !hopeless.isEmpty();
  }

  /** Null while it is too young to mention. */
  @Nullable String describe(long now) {
    if (now - since < TELL_AFTER_MILLIS || lacks.isEmpty()) {
      return null;
    }
    Assembly.Lack lack = lacks.get(0);
    return "Transaction %s waits for table %s: Kafka has %d of its %d events. See that the connector runs. If it does, the cause may be %s. Then have Debezium take a blocking snapshot of the table."
        .formatted(transaction.id(), lack.table(), lack.arrived(), lack.count(), CAUSES);
  }

  private boolean isMuchLater(ConsumerRecord<byte[], byte[]> record) {
    return record.timestamp() > transaction.sent() + PATIENCE_MILLIS
        && new Boundary.Decoder().decode(record).millis() > transaction.ended() + PATIENCE_MILLIS;
  }

  /** A later snapshot has the changes that are missing. */
  private boolean isHopeless(Assembly.Lack lack) {
    List<Partition> partitions = inbox.feeds.partitionsOf(lack.table());
    return partitions.stream()
            .map(Partition::firstLoose)
            .anyMatch(
                event ->
                    event != null
                        && event.op() == Event.Op.SNAPSHOT
                        && event.table().equals(lack.table()))
        || (overtakenAt != Long.MAX_VALUE
            && inbox.horizon().isQuietSince(overtakenAt)
            && partitions.stream().allMatch(partition -> partition.cursor() >= partition.end()));
  }
}
