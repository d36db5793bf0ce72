package dev.lockstep.kafka.internal;

import static java.util.Objects.requireNonNull;

import dev.lockstep.source.internal.connector.Remedies;
import dev.lockstep.table.LockstepException;
import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import org.apache.kafka.common.TopicPartition;

/**
 * Checks that Kafka still has the topics as a pipeline needs them. Each problem comes with its
 * cure.
 */
final class Continuity {
  /** Clocks differ, and a snapshot's rows are not sent all at once. */
  private static final long MARGIN_MILLIS = 60_000;

  private Continuity() {}

  /** Refuses a position that Kafka cannot go on from. The topics must know the position's. */
  static void require(Position position, Cluster cluster, Topics topics, Debezium debezium)
      throws IOException {
    Map<TopicPartition, Long> needed = new LinkedHashMap<>();
    String logId = position.transactions().id();
    if (logId != null) {
      requireSame(debezium.transactionTopic(), logId, topics);
      needed.put(debezium.transactionPartition(), position.transactions().next());
    }
    for (String name : topics.selected().keySet()) {
      Position.Topic stored = position.topics().get(name);
      if (stored != null) {
        for (TopicPartition partition : requireSame(name, stored.id(), topics).partitions()) {
          int number = partition.partition();
          needed.put(
              partition,
              number < stored.partitions().size() ? stored.partitions().get(number).next() : 0);
        }
      }
    }
    Map<TopicPartition, Long> beginnings = cluster.beginnings(needed.keySet());
    Map<TopicPartition, Long> ends = cluster.ends(needed.keySet());
    needed.forEach(
        (partition, offset) -> {
          if (offset < requireNonNull(beginnings.get(partition))
              || offset > requireNonNull(ends.get(partition))) {
            throw lost(partition, offset);
          }
        });
  }

  static Cluster.Topic requireSame(String name, String id, Topics topics) {
    Cluster.Topic topic = topics.find(name);
    if (topic == null || !topic.id().equals(id)) {
      throw new LockstepException(
          "The topic %s has been deleted since the pipeline read it. If its table is gone, %s Otherwise have Debezium take a blocking snapshot, and %s"
              .formatted(name, Remedies.EXCLUDE, Remedies.RELOAD));
    }
    return topic;
  }

  static LockstepException lost(TopicPartition partition, long offset) {
    return new LockstepException(
        "Kafka no longer has offset %d in partition %d of topic %s, from which the pipeline must go on. Raise the topic's retention, have Debezium take a blocking snapshot, and %s"
            .formatted(offset, partition.partition(), partition.topic(), Remedies.RELOAD));
  }

  static Optional<String> problemWithOrder(Cluster.Topic transactions) {
    return transactions.partitionCount() == 1
        ? Optional.empty()
        : Optional.of(
            "The topic %s has %d partitions, so it does not keep the order of commits. Stop the connector, create the topic again with one partition, and start the connector."
                .formatted(transactions.name(), transactions.partitionCount()));
  }

  /** See {@link Position.Topic#wholeSince}, for a topic that has lost records. */
  static long wholeSince(Cluster.Cleanup cleanup, long now) {
    return cleanup.keepsMillis() > MARGIN_MILLIS
        ? Math.max(1, now - cleanup.keepsMillis() + MARGIN_MILLIS)
        : now;
  }
}
