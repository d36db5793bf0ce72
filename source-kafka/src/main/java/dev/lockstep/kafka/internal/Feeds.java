package dev.lockstep.kafka.internal;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toSet;

import com.google.common.collect.Maps;
import dev.lockstep.table.TableName;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/** The topics that are being read. It takes up tables' topics and partitions as they appear. */
final class Feeds {
  private final Cluster cluster;
  private final Debezium debezium;
  private final Topics topics;
  private final Position start;
  private final Budget budget;
  private final Map<String, Feed> byTopic = new TreeMap<>();
  private final List<Partition> partitions = new ArrayList<>();

  Feeds(Cluster cluster, Debezium debezium, Topics topics, Position start, Budget budget) {
    this.cluster = cluster;
    this.debezium = debezium;
    this.topics = topics;
    this.start = start;
    this.budget = budget;
  }

  Map<String, Position.Topic> position() {
    return Maps.transformValues(byTopic, Feed::position);
  }

  Collection<Feed> all() {
    return byTopic.values();
  }

  List<Partition> partitions() {
    return partitions;
  }

  Feed get(String topic) {
    return requireNonNull(byTopic.get(topic));
  }

  @Nullable Feed find(TableName table) {
    String topic = topics.topicOf(table);
    return topic == null ? null : byTopic.get(topic);
  }

  List<Partition> partitionsOf(TableName table) {
    Feed feed = find(table);
    return feed == null ? List.of() : feed.partitions;
  }

  /** Follows the last survey of the topics. Nothing changes if that fails. */
  void update(long now) throws IOException {
    Map<Cluster.Topic, TableName> grown = new LinkedHashMap<>();
    topics
        .selected()
        .forEach(
            (name, table) -> {
              Feed feed = byTopic.get(name);
              Cluster.Topic topic =
                  feed == null
                      ? topics.find(name)
                      : Continuity.requireSame(name, feed.id(), topics);
              if (topic != null
                  && (feed == null || feed.partitions.size() < topic.partitionCount())) {
                grown.put(topic, table);
              }
            });
    if (grown.isEmpty()) {
      return;
    }
    Map<TopicPartition, Long> beginnings =
        cluster.beginnings(
            grown.keySet().stream().flatMap(topic -> topic.partitions().stream()).toList());
    Set<String> trimmed =
        Maps.filterValues(beginnings, offset -> offset > 0).keySet().stream()
            .map(TopicPartition::topic)
            .collect(toSet());
    Map<String, Cluster.Cleanup> cleanups = cluster.cleanups(trimmed);
    grown.forEach(
        (topic, table) -> {
          Feed feed =
              byTopic.computeIfAbsent(
                  topic.name(),
                  name ->
                      new Feed(
                          startOf(topic, table, beginnings, cleanups.get(name), now), debezium));
          for (TopicPartition name :
              topic.partitions().subList(feed.partitions.size(), topic.partitionCount())) {
            Partition partition =
                new Partition(
                    name,
                    feed.startOf(name.partition()),
                    requireNonNull(beginnings.get(name)),
                    budget);
            feed.partitions.add(partition);
            partitions.add(partition);
          }
        });
  }

  private Position.Topic startOf(
      Cluster.Topic topic,
      TableName table,
      Map<TopicPartition, Long> beginnings,
      Cluster.@Nullable Cleanup ifTrimmed,
      long now) {
    return start
        .topics()
        .getOrDefault(
            topic.name(),
            new Position.Topic(
                topic.id(),
                table.toString(),
                now,
                ifTrimmed == null ? 0 : Continuity.wholeSince(ifTrimmed, now),
                topic.partitions().stream()
                    .map(name -> new Position.Offsets(requireNonNull(beginnings.get(name)), 0))
                    .toList()));
  }
}
