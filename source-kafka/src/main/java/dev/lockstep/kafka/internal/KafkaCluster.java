package dev.lockstep.kafka.internal;

import static java.util.Objects.requireNonNull;

import com.google.common.base.Throwables;
import com.google.common.collect.Maps;
import com.google.common.collect.Sets;
import dev.lockstep.table.LockstepException;
import dev.lockstep.table.internal.parquet.ZstdLibrary;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.ExecutionException;
import java.util.function.Predicate;
import org.apache.commons.lang3.StringUtils;
import org.apache.commons.lang3.math.NumberUtils;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.Config;
import org.apache.kafka.clients.admin.ListOffsetsOptions;
import org.apache.kafka.clients.admin.ListOffsetsResult;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.consumer.CloseOptions;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.OffsetOutOfRangeException;
import org.apache.kafka.common.IsolationLevel;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.KafkaFuture;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.config.TopicConfig;
import org.apache.kafka.common.errors.AuthenticationException;
import org.apache.kafka.common.errors.AuthorizationException;
import org.apache.kafka.common.errors.InterruptException;
import org.apache.kafka.common.errors.RetriableException;
import org.apache.kafka.common.errors.TimeoutException;
import org.apache.kafka.common.errors.TopicAuthorizationException;
import org.apache.kafka.common.errors.WakeupException;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.jspecify.annotations.Nullable;

/** A real cluster. Offsets are asked for on connections of their own, where no fetch is waiting. */
final class KafkaCluster implements Cluster {
  private static final Duration FETCH_WAIT = Duration.ofMillis(100);
  private static final Duration TAIL_WAIT = Duration.ofSeconds(30);

  /** Tombstones and the markers of Kafka's own transactions take offsets too. */
  private static final int TAIL = 8;

  private final ClientSettings settings;
  private final Admin admin;

  /** Where each assigned partition will be fetched from. */
  private final Map<TopicPartition, Long> cursors = new HashMap<>();

  private @Nullable KafkaConsumer<byte[], byte[]> consumer;
  private @Nullable KafkaConsumer<byte[], byte[]> peeking;

  KafkaCluster(ClientSettings settings) throws IOException {
    // Kafka's client uses zstd for the topics that have it.
    ZstdLibrary.load();
    this.settings = settings;
    admin = call(() -> Admin.create(settings.asMap()));
  }

  @Override
  public Map<String, Topic> topics(Predicate<String> chosen) throws IOException {
    return call(
        () -> {
          List<String> names = admin.listTopics().names().get().stream().filter(chosen).toList();
          Map<String, Topic> topics = new TreeMap<>();
          admin
              .describeTopics(names)
              .allTopicNames()
              .get()
              .forEach(
                  (name, topic) ->
                      topics.put(
                          name,
                          new Topic(name, topic.topicId().toString(), topic.partitions().size())));
          return topics;
        });
  }

  @Override
  public Map<String, Cleanup> cleanups(Collection<String> topics) throws IOException {
    List<ConfigResource> resources =
        topics.stream().map(name -> new ConfigResource(ConfigResource.Type.TOPIC, name)).toList();
    return call(
        () -> {
          Map<String, Cleanup> cleanups = new HashMap<>();
          for (Map.Entry<ConfigResource, KafkaFuture<Config>> topic :
              admin.describeConfigs(resources).values().entrySet()) {
            cleanups.put(topic.getKey().name(), cleanupOf(topic.getValue()));
          }
          return cleanups;
        });
  }

  @Override
  public Map<TopicPartition, Long> beginnings(Collection<TopicPartition> partitions)
      throws IOException {
    return offsets(partitions, OffsetSpec.earliest());
  }

  @Override
  public Map<TopicPartition, Long> ends(Collection<TopicPartition> partitions) throws IOException {
    return offsets(partitions, OffsetSpec.latest());
  }

  @Override
  public List<ConsumerRecord<byte[], byte[]>> tails(Collection<TopicPartition> partitions)
      throws IOException {
    Map<TopicPartition, Long> beginnings = beginnings(partitions);
    Map<TopicPartition, Long> ends = new HashMap<>(ends(partitions));
    ends.entrySet().removeAll(beginnings.entrySet());
    return ends.isEmpty() ? List.of() : call(() -> readTails(beginnings, ends));
  }

  @Override
  public ConsumerRecords<byte[], byte[]> fetch(Map<TopicPartition, Long> from) throws IOException {
    return call(
        () -> {
          if (from.isEmpty()) {
            Thread.sleep(FETCH_WAIT.toMillis());
            return ConsumerRecords.empty();
          }
          consumer = consumer != null ? consumer : newConsumer();
          if (!cursors.keySet().containsAll(from.keySet())) {
            consumer.assign(Sets.union(cursors.keySet(), from.keySet()));
          }
          for (Map.Entry<TopicPartition, Long> wanted : from.entrySet()) {
            if (!wanted.getValue().equals(cursors.put(wanted.getKey(), wanted.getValue()))) {
              consumer.seek(wanted.getKey(), wanted.getValue());
            }
          }
          consumer.pause(Sets.difference(cursors.keySet(), from.keySet()));
          consumer.resume(from.keySet());
          ConsumerRecords<byte[], byte[]> records = consumer.poll(FETCH_WAIT);
          records.nextOffsets().forEach((partition, next) -> cursors.put(partition, next.offset()));
          return records;
        });
  }

  /** A consumer is closed by the thread that uses it, or when none does. */
  @Override
  public void close() {
    boolean interrupted = Thread.interrupted();
    admin.close(Duration.ZERO);
    for (KafkaConsumer<byte[], byte[]> each : Arrays.asList(consumer, peeking)) {
      if (each != null) {
        each.wakeup();
        synchronized (this) {
          each.close(CloseOptions.timeout(Duration.ZERO));
        }
      }
    }
    if (interrupted) {
      Thread.currentThread().interrupt();
    }
  }

  private List<ConsumerRecord<byte[], byte[]>> readTails(
      Map<TopicPartition, Long> beginnings, Map<TopicPartition, Long> left) {
    peeking = peeking != null ? peeking : newConsumer();
    KafkaConsumer<byte[], byte[]> reader = peeking;
    reader.assign(List.copyOf(left.keySet()));
    left.forEach(
        (partition, end) ->
            reader.seek(
                partition, Math.max(requireNonNull(beginnings.get(partition)), end - TAIL)));
    List<ConsumerRecord<byte[], byte[]>> tails = new ArrayList<>();
    Instant deadline = Instant.now().plus(TAIL_WAIT);
    while (!left.isEmpty()) {
      if (Instant.now().isAfter(deadline)) {
        throw new TimeoutException(
            "The last records of %s did not come.".formatted(left.keySet().iterator().next()));
      }
      try {
        for (ConsumerRecord<byte[], byte[]> record : reader.poll(FETCH_WAIT)) {
          if (record.value() != null) {
            tails.add(record);
          }
        }
      } catch (TopicAuthorizationException e) {
        left.keySet().removeIf(partition -> e.unauthorizedTopics().contains(partition.topic()));
      } catch (OffsetOutOfRangeException e) {
        left.keySet().removeAll(e.partitions());
      }
      left.entrySet().removeIf(end -> reader.position(end.getKey()) >= end.getValue());
      reader.assign(List.copyOf(left.keySet()));
    }
    return tails;
  }

  private KafkaConsumer<byte[], byte[]> newConsumer() {
    return new KafkaConsumer<>(
        settings.asMap(), new ByteArrayDeserializer(), new ByteArrayDeserializer());
  }

  private Map<TopicPartition, Long> offsets(Collection<TopicPartition> partitions, OffsetSpec which)
      throws IOException {
    if (partitions.isEmpty()) {
      return Map.of();
    }
    ListOffsetsOptions committed = new ListOffsetsOptions(IsolationLevel.READ_COMMITTED);
    return call(
        () ->
            Maps.transformValues(
                admin
                    .listOffsets(Maps.toMap(partitions, partition -> which), committed)
                    .all()
                    .get(),
                ListOffsetsResult.ListOffsetsResultInfo::offset));
  }

  /** A user who may read a topic need not be let see its settings. */
  private static Cleanup cleanupOf(KafkaFuture<Config> answer)
      throws ExecutionException, InterruptedException {
    Map<String, String> config = new HashMap<>();
    try {
      answer
          .get()
          .entries()
          .forEach(entry -> config.put(entry.name(), String.valueOf(entry.value())));
    } catch (ExecutionException e) {
      if (!(e.getCause() instanceof AuthorizationException)) {
        throw e;
      }
    }
    boolean byTimeAlone = NumberUtils.toLong(config.get(TopicConfig.RETENTION_BYTES_CONFIG)) < 0;
    return new Cleanup(
        config
            .getOrDefault(TopicConfig.CLEANUP_POLICY_CONFIG, "")
            .contains(TopicConfig.CLEANUP_POLICY_COMPACT),
        byTimeAlone
            ? Math.max(0, NumberUtils.toLong(config.get(TopicConfig.RETENTION_MS_CONFIG)))
            : 0);
  }

  private interface Call<T> {
    T run() throws ExecutionException, InterruptedException;
  }

  private synchronized <T> T call(Call<T> call) throws IOException {
    try {
      return call.run();
    } catch (InterruptedException | InterruptException | WakeupException e) {
      Thread.currentThread().interrupt();
      throw new InterruptedIOException();
    } catch (ExecutionException | KafkaException e) {
      throw explain(e instanceof ExecutionException ? requireNonNull(e.getCause()) : e);
    }
  }

  /** No cause is kept where it may quote a secret. */
  private IOException explain(Throwable failure) {
    String kafka = "Kafka at " + settings.servers();
    Throwable root = Throwables.getRootCause(failure);
    if (failure instanceof OffsetOutOfRangeException lost) {
      Map.Entry<TopicPartition, Long> first =
          lost.offsetOutOfRangePartitions().entrySet().iterator().next();
      throw Continuity.lost(first.getKey(), first.getValue());
    }
    if (failure instanceof AuthenticationException) {
      throw new LockstepException(
          "%s has not let the pipeline in: %s. Check the user, the password and the certificates."
              .formatted(kafka, sentenceOf(root)));
    }
    if (failure instanceof AuthorizationException) {
      throw new LockstepException(
          "%s has refused the user: %s. Let it read and describe the topics with the connector's prefix."
              .formatted(kafka, sentenceOf(root)));
    }
    if (failure instanceof RetriableException
        || String.valueOf(root.getMessage()).startsWith("No resolvable bootstrap")) {
      return new IOException(
          kafka
              + " does not answer for all partitions. See that its brokers run and can be reached"
              + " at the addresses that they advertise, and that 'properties.security.protocol' is"
              + " theirs.",
          failure);
    }
    boolean jaas =
        Arrays.stream(root.getStackTrace())
            .anyMatch(frame -> frame.getClassName().contains("Jaas"));
    throw new LockstepException(
        jaas
            ? "Kafka's client cannot use 'properties.sasl.jaas.config'. Write it as 'MODULE"
                + " required name=\"value\";', or set 'username' and 'password' instead."
            : "%s cannot be read: %s. Check the source's 'properties'."
                .formatted(kafka, sentenceOf(root)));
  }

  private static String sentenceOf(Throwable cause) {
    return StringUtils.stripEnd(
        cause instanceof IOException ? cause.toString() : String.valueOf(cause.getMessage()), ".");
  }
}
