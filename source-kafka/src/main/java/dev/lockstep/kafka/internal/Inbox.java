package dev.lockstep.kafka.internal;

import static java.util.Objects.requireNonNull;

import dev.lockstep.source.internal.connector.Remedies;
import java.io.IOException;
import java.util.Collection;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.function.LongSupplier;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * Reads the transaction topic and the tables' topics, and knows up to when it has all their
 * records.
 */
final class Inbox {
  private static final long SHORTEST_HORIZON_MILLIS = 100;
  private static final long SURVEY_MILLIS = 1000;
  private static final long CLOSE_SURVEY_MILLIS = 4000;
  private static final long SLOW_MILLIS = 2000;

  final Topics topics;
  final Feeds feeds;
  final TransactionLog log;

  private final Cluster cluster;
  private final Debezium debezium;
  private final LongSupplier clock;

  /** Those that have a loose event, with the earliest first. */
  private final Queue<Partition> loose =
      new PriorityQueue<>(
          Comparator.comparingLong(
              partition -> requireNonNull(partition.firstLoose()).processed()));

  private @Nullable String logId;
  private Horizon horizon;
  private long surveyedAt;
  private long closelySurveyedAt;
  private boolean failed;

  /** The transaction topic had been read to this offset when the last close survey began. */
  private long surveyedAfter;

  /** The earliest of the partitions' frontiers. */
  private long frontier;

  Inbox(Cluster cluster, Debezium debezium, Position start, Budget budget, LongSupplier clock)
      throws IOException {
    this.cluster = cluster;
    this.debezium = debezium;
    this.clock = clock;
    topics = Topics.knowing(start, cluster, debezium);
    Continuity.require(start, cluster, topics, debezium);
    feeds = new Feeds(cluster, debezium, topics, start, budget);
    TopicPartition order = debezium.transactionPartition();
    long beginning =
        topics.find(order.topic()) == null
            ? 0
            : requireNonNull(cluster.beginnings(List.of(order)).get(order));
    Topics known = topics;
    log =
        new TransactionLog(
            start.transactions(),
            beginning,
            transaction ->
                transaction.resentAt() > 0
                    || transaction.counts().keySet().stream()
                        .anyMatch(name -> known.tableOf(name) != null));
    logId = start.transactions().id();
    surveyedAt = closelySurveyedAt = clock.getAsLong();
    horizon = new Horizon(0, 0, surveyedAt, surveyedAt);
    followSurvey();
    takeHorizon();
  }

  Position.Log logPosition() {
    return log.position(logId);
  }

  Horizon horizon() {
    return horizon;
  }

  /** Whether it has every event that was sent up to a time, of those within the horizon. */
  boolean hasAllThrough(long sent) {
    return sent < frontier;
  }

  /** The first part of one that was sent again may lie in topics that its END does not name. */
  boolean covers(Transaction transaction) {
    return transaction.offset() < horizon.transactionsBefore()
        && (transaction.resentAt() == 0 || transaction.offset() < surveyedAfter);
  }

  boolean coversFirstLoose() {
    Partition partition = loose.element();
    return requireNonNull(partition.firstLoose()).slot().offset() < partition.end();
  }

  /** Whether it has every END that was sent before an event within the horizon. */
  boolean hasAllTransactions() {
    return log.cursor() >= horizon.transactionsAfter();
  }

  @Nullable Event firstLoose() {
    Partition partition = loose.peek();
    return partition == null ? null : partition.firstLoose();
  }

  /** Takes a partition's first loose event. It is quickest for that of {@link #firstLoose}. */
  Event takeLoose(Partition partition) {
    loose.remove(partition);
    Event event = partition.takeLoose();
    if (partition.firstLoose() != null) {
      loose.add(partition);
    }
    return event;
  }

  Partition partitionOf(Event event) {
    return feeds.partitionsOf(event.table()).get(event.slot().partition());
  }

  /** The last few records of some topics. */
  List<ConsumerRecord<byte[], byte[]>> tails(Collection<String> names) throws IOException {
    return cluster.tails(
        names.stream()
            .map(topics::find)
            .filter(Objects::nonNull)
            .flatMap(topic -> topic.partitions().stream())
            .toList());
  }

  /**
   * Moves the horizon if that is due, and otherwise fetches once.
   *
   * @param wanted see {@link Partition#prepareToRead}
   * @param outgrown whether something waits that lies beyond the horizon
   */
  void refill(long wanted, boolean forLoose, boolean outgrown, Partition.Drops drops)
      throws IOException {
    long now = clock.getAsLong();
    try {
      if (failed || Math.abs(now - surveyedAt) >= SURVEY_MILLIS) {
        boolean closely = Math.abs(now - closelySurveyedAt) >= CLOSE_SURVEY_MILLIS;
        topics.survey(closely);
        followSurvey();
        failed |= clock.getAsLong() - now > SLOW_MILLIS;
        takeHorizon();
        surveyedAt = clock.getAsLong();
        if (closely) {
          closelySurveyedAt = surveyedAt;
          surveyedAfter = log.cursor();
        }
      } else if (outgrown && Math.abs(now - horizon.takenAt()) >= SHORTEST_HORIZON_MILLIS) {
        takeHorizon();
      } else {
        fetch(wanted, forLoose, drops);
      }
    } catch (IOException e) {
      failed = true;
      frontier = Long.MIN_VALUE;
      throw e;
    }
    findFrontier();
  }

  /** Is needed after a partition has been told to search, which may set it back. */
  void findFrontier() {
    frontier =
        feeds.partitions().stream().mapToLong(Partition::frontier).min().orElse(Long.MAX_VALUE);
  }

  private void followSurvey() throws IOException {
    String name = debezium.transactionTopic();
    Cluster.Topic order =
        logId == null ? topics.find(name) : Continuity.requireSame(name, logId, topics);
    if (order != null) {
      Remedies.requireNone(Continuity.problemWithOrder(order).stream().toList());
      logId = order.id();
    }
    feeds.update(clock.getAsLong());
  }

  private void takeHorizon() throws IOException {
    long began = clock.getAsLong();
    long before = endOfLog();
    Map<TopicPartition, Long> ends =
        cluster.ends(feeds.partitions().stream().map(partition -> partition.name).toList());
    long after = endOfLog();
    feeds
        .partitions()
        .forEach(partition -> partition.endsAt(requireNonNull(ends.get(partition.name))));
    long ended = clock.getAsLong();
    horizon =
        new Horizon(
            before,
            after,
            began,
            failed || ended - began > SLOW_MILLIS ? ended : horizon.steadySince());
    failed = false;
  }

  private long endOfLog() throws IOException {
    TopicPartition order = debezium.transactionPartition();
    return logId == null ? 0 : requireNonNull(cluster.ends(List.of(order)).get(order));
  }

  private void fetch(long wanted, boolean forLoose, Partition.Drops drops) throws IOException {
    TopicPartition order = debezium.transactionPartition();
    Map<TopicPartition, Long> from = new LinkedHashMap<>();
    if (logId != null && !log.isFull()) {
      from.put(order, log.cursor());
    }
    for (Partition partition : feeds.partitions()) {
      if (partition.prepareToRead(wanted, forLoose)) {
        from.put(partition.name, partition.cursor());
      }
    }
    ConsumerRecords<byte[], byte[]> records = cluster.fetch(from);
    for (Map.Entry<TopicPartition, OffsetAndMetadata> read : records.nextOffsets().entrySet()) {
      TopicPartition name = read.getKey();
      if (name.equals(order)) {
        log.add(records.records(name), read.getValue().offset());
      } else {
        Feed feed = feeds.get(name.topic());
        add(
            feed.partitions.get(name.partition()),
            feed.decoder,
            records.records(name),
            wanted,
            drops);
        feed.partitions.get(name.partition()).readUpTo(read.getValue().offset());
      }
    }
  }

  private void add(
      Partition partition,
      TopicDecoder decoder,
      List<ConsumerRecord<byte[], byte[]>> records,
      long wanted,
      Partition.Drops drops)
      throws IOException {
    for (ConsumerRecord<byte[], byte[]> record : records) {
      boolean hadLoose = partition.firstLoose() != null;
      partition.add(record, decoder.decode(record), wanted, drops);
      partition.readUpTo(record.offset() + 1);
      if (!hadLoose && partition.firstLoose() != null) {
        loose.add(partition);
      }
    }
  }
}
