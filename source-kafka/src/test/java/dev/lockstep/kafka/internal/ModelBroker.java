package dev.lockstep.kafka.internal;

import com.google.common.collect.Maps;
import com.google.common.collect.Sets;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.TreeMap;
import java.util.function.Predicate;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.record.TimestampType;

/**
 * Topics on the heap, with a clock. A fetch brings any share of what there is, and partitions may
 * lag.
 */
final class ModelBroker implements Cluster {
  private final Random random;
  private final Map<String, List<List<ConsumerRecord<byte[], byte[]>>>> topics = new TreeMap<>();
  private final Map<TopicPartition, Long> lagsUntil = new HashMap<>();
  private final Map<TopicPartition, Long> beginnings = new HashMap<>();

  long now = 1_700_000_000_000L;

  /** Runs within each call, as the rest of the world does. */
  Runnable meanwhile = () -> {};

  /** One of so many calls fails; 0 for none. */
  int failsOneIn;

  ModelBroker(Random random) {
    this.random = random;
  }

  /** Creates the topic if it is new. */
  int partitionsOf(String topic, int atLeast) {
    var partitions = topics.computeIfAbsent(topic, name -> new ArrayList<>());
    while (partitions.size() < atLeast) {
      partitions.add(new ArrayList<>());
    }
    return partitions.size();
  }

  void append(ProducerRecord<byte[], byte[]> sent) {
    var records = recordsOf(new TopicPartition(sent.topic(), sent.partition()));

    records.add(
        new ConsumerRecord<>(
            sent.topic(),
            sent.partition(),
            records.size(),
            sent.timestamp(),
            TimestampType.CREATE_TIME,
            0,
            0,
            sent.key(),
            sent.value(),
            sent.headers(),
            Optional.empty()));
  }

  /** One partition brings nothing for a time. */
  void lag(long millis) {
    List<TopicPartition> all =
        topics.keySet().stream().flatMap(name -> describe(name).partitions().stream()).toList();
    if (!all.isEmpty()) {
      lagsUntil.put(all.get(random.nextInt(all.size())), now + millis);
    }
  }

  /** Deletes all of a topic's records, as retention would. */
  void expire(String topic) {
    describe(topic)
        .partitions()
        .forEach(partition -> beginnings.put(partition, (long) recordsOf(partition).size()));
  }

  @Override
  public Map<String, Topic> topics(Predicate<String> chosen) throws IOException {
    call();
    return Maps.toMap(Sets.filter(topics.keySet(), chosen::test), this::describe);
  }

  @Override
  public Map<String, Cleanup> cleanups(Collection<String> names) throws IOException {
    call();
    return Maps.toMap(names, name -> new Cleanup(false, 0));
  }

  @Override
  public Map<TopicPartition, Long> beginnings(Collection<TopicPartition> partitions)
      throws IOException {
    call();
    return Maps.toMap(partitions, partition -> beginnings.getOrDefault(partition, 0L));
  }

  @Override
  public Map<TopicPartition, Long> ends(Collection<TopicPartition> partitions) throws IOException {
    call();
    return Maps.toMap(partitions, partition -> (long) recordsOf(partition).size());
  }

  @Override
  public List<ConsumerRecord<byte[], byte[]>> tails(Collection<TopicPartition> partitions)
      throws IOException {
    call();
    return partitions.stream()
        .flatMap(
            partition ->
                recordsOf(partition).stream()
                    .skip(
                        Math.max(
                            beginnings.getOrDefault(partition, 0L),
                            recordsOf(partition).size() - 8)))
        .filter(record -> record.value() != null)
        .toList();
  }

  @Override
  public ConsumerRecords<byte[], byte[]> fetch(Map<TopicPartition, Long> from) throws IOException {
    call();
    Map<TopicPartition, List<ConsumerRecord<byte[], byte[]>>> fetched = new LinkedHashMap<>();
    Map<TopicPartition, OffsetAndMetadata> next = new LinkedHashMap<>();
    from.forEach(
        (partition, offset) -> {
          var records = recordsOf(partition);
          int end = (int) Math.min(records.size(), offset + random.nextInt(1 << random.nextInt(8)));
          if (end > offset && lagsUntil.getOrDefault(partition, 0L) <= now) {
            fetched.put(partition, List.copyOf(records.subList(offset.intValue(), end)));
            next.put(partition, new OffsetAndMetadata(end));
          }
        });
    now += fetched.isEmpty() ? 100 : 0;
    return new ConsumerRecords<>(fetched, next);
  }

  @Override
  public void close() {}

  private Topic describe(String name) {
    return new Topic(name, "id of " + name, topics.get(name).size());
  }

  private List<ConsumerRecord<byte[], byte[]>> recordsOf(TopicPartition partition) {
    return topics.get(partition.topic()).get(partition.partition());
  }

  private void call() throws IOException {
    now += 1 + random.nextInt(5);
    meanwhile.run();
    if (failsOneIn > 0 && random.nextInt(failsOneIn) == 0) {
      throw new IOException("The broker is away.");
    }
  }

  long sizeOf(TopicPartition partition) {
    return topics.containsKey(partition.topic()) ? recordsOf(partition).size() : 0;
  }
}
