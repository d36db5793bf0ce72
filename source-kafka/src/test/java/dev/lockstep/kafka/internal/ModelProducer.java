package dev.lockstep.kafka.internal;

import com.google.common.collect.Iterables;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Random;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;

/**
 * Connect's producer. It keeps each partition's order and no other, and may deliver a batch twice.
 */
final class ModelProducer {
  private record Queued(long number, ProducerRecord<byte[], byte[]> record) {}

  private final ModelBroker broker;
  private final Random random;
  private final Map<TopicPartition, Deque<Queued>> queues = new LinkedHashMap<>();
  private long sent;

  /** The records that a filter or compaction takes away. */
  Predicate<ProducerRecord<byte[], byte[]>> loses = record -> false;

  ModelProducer(ModelBroker broker, Random random) {
    this.broker = broker;
    this.random = random;
  }

  /** How many records it has been given. */
  long sent() {
    return sent;
  }

  /** How many of the first have all been delivered. */
  long acknowledged() {
    return queues.values().stream().mapToLong(queue -> queue.element().number).min().orElse(sent);
  }

  void send(ProducerRecord<byte[], byte[]> record) {
    if (!loses.test(record)) {
      queues
          .computeIfAbsent(
              new TopicPartition(record.topic(), record.partition()),
              partition -> new ArrayDeque<>())
          .add(new Queued(sent, record));
    }
    sent++;
  }

  /** Delivers a batch of one partition. */
  void deliver() {
    if (!queues.isEmpty()) {
      deliver(
          Iterables.get(queues.values(), random.nextInt(queues.size())), 1 + random.nextInt(20));
      queues.values().removeIf(Deque::isEmpty);
    }
  }

  void flush() {
    queues.values().forEach(queue -> deliver(queue, queue.size()));
    queues.clear();
  }

  void crash() {
    queues.clear();
  }

  private void deliver(Deque<Queued> queue, int most) {
    var batch =
        Stream.generate(queue::remove)
            .limit(Math.min(most, queue.size()))
            .map(Queued::record)
            .toList();
    batch.forEach(broker::append);
    if (random.nextInt(30) == 0) {
      batch.forEach(broker::append);
    }
  }
}
