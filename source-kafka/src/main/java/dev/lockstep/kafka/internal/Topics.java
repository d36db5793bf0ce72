package dev.lockstep.kafka.internal;

import com.google.common.collect.Maps;
import dev.lockstep.source.internal.connector.Remedies;
import dev.lockstep.table.LockstepException;
import dev.lockstep.table.TableName;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/** Tells which of a cluster's topics are those of the selected tables. */
final class Topics {
  private final Cluster cluster;
  private final Debezium debezium;
  private Map<String, Cluster.Topic> listed = Map.of();

  /** By topic, for each that is known to be a table's. */
  private final Map<String, TableName> tables = new TreeMap<>();

  /** By {@link Debezium#topicPartOf}. */
  private final Map<String, String> byPart = new HashMap<>();

  private final Map<TableName, String> byTable = new HashMap<>();
  private final Set<String> foreign = new HashSet<>();
  private final Map<String, Optional<TableName>> byCollection = new HashMap<>();

  private Topics(Cluster cluster, Debezium debezium) {
    this.cluster = cluster;
    this.debezium = debezium;
  }

  /** Surveys the topics closely, and knows those of a position even if they are empty now. */
  static Topics knowing(Position position, Cluster cluster, Debezium debezium) throws IOException {
    Topics topics = new Topics(cluster, debezium);
    position.topics().forEach((name, topic) -> topics.learn(name, TableName.parse(topic.table())));
    topics.survey(/* closely= */ true);
    return topics;
  }

  private void learn(String topic, TableName table) {
    String other = byPart.put(Debezium.topicPartOf(table), topic);
    if (other != null && !other.equals(topic) && debezium.selection().selects(table)) {
      throw new LockstepException(
          "The topics %s and %s are both of a table %s. Give each database a connector and a pipeline of its own, or %s"
              .formatted(other, topic, table, Remedies.EXCLUDE));
    }
    tables.put(topic, table);
  }

  /**
   * Lists the topics again.
   *
   * @param closely whether to read those whose name does not tell their table, since Debezium
   *     writes an underscore for each letter that Kafka refuses, and a dot may be part of a name
   */
  void survey(boolean closely) throws IOException {
    String prefix = debezium.prefix() + ".";
    listed =
        cluster.topics(name -> name.startsWith(prefix) || name.equals(debezium.heartbeatTopic()));
    List<TopicPartition> unclear = new ArrayList<>();
    for (Cluster.Topic topic : listed.values()) {
      String name = topic.name();
      boolean known =
          tables.containsKey(name)
              || foreign.contains(name)
              || name.equals(debezium.transactionTopic());
      List<TableName> readings =
          known || !name.startsWith(prefix)
              ? List.of()
              : readingsOf(name.substring(prefix.length()));
      if (readings.size() == 1
          && (!name.substring(prefix.length()).contains("_") || selects(readings.get(0)))) {
        learn(name, readings.get(0));
      } else if (!readings.isEmpty()) {
        unclear.addAll(topic.partitions());
      }
    }
    if (closely) {
      cluster.tails(unclear).forEach(this::learnFrom);
    }
  }

  Cluster.@Nullable Topic find(String name) {
    return listed.get(name);
  }

  /** By topic. */
  Map<String, TableName> selected() {
    return Maps.filterValues(tables, this::selects);
  }

  /** The topics of all tables that are listed, with their tables. */
  Map<String, TableName> all() {
    return Maps.filterKeys(tables, listed::containsKey);
  }

  @Nullable String topicOf(TableName table) {
    return byTable.computeIfAbsent(table, name -> byPart.get(Debezium.topicPartOf(name)));
  }

  /** The table that an END means, if it is selected. Its topic is then selected too. */
  @Nullable TableName tableOf(String collection) {
    Optional<TableName> known = byCollection.get(collection);
    if (known != null) {
      return known.orElse(null);
    }
    List<TableName> readings = readingsOf(collection);
    for (TableName table : readings) {
      String topic = topicOf(table);
      if (topic != null) {
        if (selects(table)) {
          tables.put(topic, table);
        }
        byCollection.put(collection, Optional.of(table).filter(this::selects));
        return selects(table) ? table : null;
      }
    }
    return readings.stream().filter(this::selects).findFirst().orElse(null);
  }

  private void learnFrom(ConsumerRecord<byte[], byte[]> record) {
    TableName table;
    try {
      Envelope envelope = new Envelope(record);
      if (!envelope.prefix().equals(debezium.prefix())) {
        foreign.add(record.topic());
        return;
      }
      table = envelope.table();
    } catch (LockstepException e) {
      // If that table is selected, the same error comes when the topic is read.
      table = readingsOf(record.topic().substring(debezium.prefix().length() + 1)).get(0);
    }
    TableName known = tables.get(record.topic());
    if (known == null || !selects(known)) {
      learn(record.topic(), table);
    }
  }

  private boolean selects(TableName table) {
    return debezium.selection().selects(table);
  }

  /** A name has three parts in SQL Server and Oracle, and wherever a table's own has a dot. */
  private static List<TableName> readingsOf(String name) {
    List<String> parts = List.of(name.split("\\.", -1));
    int last = parts.size() - 1;
    return last == 0 || parts.contains("")
        ? List.of()
        : Stream.of(
                new TableName(parts.get(last - 1), parts.get(last)),
                new TableName(parts.get(0), String.join(".", parts.subList(1, parts.size()))),
                new TableName(String.join(".", parts.subList(0, last)), parts.get(last)))
            .distinct()
            .toList();
  }
}
