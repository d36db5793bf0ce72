package dev.lockstep.kafka.internal;

import java.io.IOException;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.common.TopicPartition;

/** What the connector asks of Kafka. For one thread. An {@link IOException} may pass. */
interface Cluster extends AutoCloseable {
  /**
   * A topic.
   *
   * @param id tells it from an earlier one of the same name
   */
  record Topic(String name, String id, int partitionCount) {
    List<TopicPartition> partitions() {
      return IntStream.range(0, partitionCount)
          .mapToObj(number -> new TopicPartition(name, number))
          .toList();
    }
  }

  /**
   * How a topic loses records.
   *
   * @param keepsMillis for how long it is sure to keep one; 0 if that is not known
   */
  record Cleanup(boolean compacts, long keepsMillis) {}

  /** By name. */
  Map<String, Topic> topics(Predicate<String> chosen) throws IOException;

  Map<String, Cleanup> cleanups(Collection<String> topics) throws IOException;

  Map<TopicPartition, Long> beginnings(Collection<TopicPartition> partitions) throws IOException;

  Map<TopicPartition, Long> ends(Collection<TopicPartition> partitions) throws IOException;

  /** The last few records of each partition that the user may read, without tombstones. */
  List<ConsumerRecord<byte[], byte[]>> tails(Collection<TopicPartition> partitions)
      throws IOException;

  /**
   * Some records from each offset on, with the offsets that follow. It waits a moment if there are
   * none.
   */
  ConsumerRecords<byte[], byte[]> fetch(Map<TopicPartition, Long> from) throws IOException;

  /** From any thread. */
  @Override
  void close();
}
