package dev.lockstep.kafka.internal;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toSet;

import com.google.common.collect.Maps;
import com.google.common.util.concurrent.Uninterruptibles;
import dev.lockstep.source.internal.connector.CatalogTable;
import dev.lockstep.source.internal.connector.Session;
import dev.lockstep.source.internal.connector.SourceTable;
import dev.lockstep.source.internal.connector.TableCopier;
import dev.lockstep.table.LockstepException;
import dev.lockstep.table.TableName;
import dev.lockstep.table.internal.storage.Host;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Predicate;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/** Lists and checks Debezium's topics. A table is as the last of its topic's records shows it. */
final class KafkaSession implements Session {
  /** An event may reach its broker a little sooner than its transaction's BEGIN reaches another. */
  private static final Duration OVERTAKING = Duration.ofSeconds(1);

  /** What the selected topics' last records show. */
  private record Sample(
      Map<TableName, Event> rows, Set<String> problems, Set<TableName> withoutMetadata) {}

  private final Cluster cluster;
  private final Debezium debezium;
  private final boolean startsLate;
  private @Nullable Topics topics;
  private @Nullable Sample sample;

  KafkaSession(Cluster cluster, Debezium debezium, boolean startsLate) {
    this.cluster = cluster;
    this.debezium = debezium;
    this.startsLate = startsLate;
  }

  @Override
  public List<CatalogTable> tables(Predicate<TableName> chosen) throws IOException {
    Map<String, Cluster.Cleanup> cleanups = cluster.cleanups(topics().selected().keySet());
    Map<TopicPartition, Long> beginnings = cluster.beginnings(partitionsOf(cleanups.keySet()));
    Set<String> trimmed =
        Maps.filterValues(beginnings, offset -> offset > 0).keySet().stream()
            .map(TopicPartition::topic)
            .collect(toSet());
    List<CatalogTable> tables = new ArrayList<>();
    for (Event row : Maps.filterKeys(sample().rows, chosen::test).values()) {
      Layout layout = row.change().layout();
      String topic = requireNonNull(topics().topicOf(row.table()));
      List<String> cautions =
          cautionsFor(
              layout,
              requireNonNull(cleanups.get(topic)).compacts(),
              trimmed.contains(topic) && !startsLate);
      if (tables.isEmpty()) {
        cautions.addAll(cautionsForAll(row));
      }
      tables.add(
          new CatalogTable(
              layout
                  .describe(null)
                  .withFingerprint(new KafkaFingerprint(layout.fields().size(), cautions)),
              List.of(),
              List.of()));
    }
    return tables;
  }

  @Override
  public List<String> examples() throws IOException {
    return topics().all().values().stream().map(TableName::toString).limit(5).toList();
  }

  @Override
  public List<String> check(List<CatalogTable> tables) throws IOException {
    String name = debezium.transactionTopic();
    Cluster.Topic order = topics().find(name);
    if (order == null && topics().all().isEmpty()) {
      return List.of(
          "Kafka has no table's topic that begins with '%s.'. Give '%s' the value that it has on the connector, see that the connector runs, and let the user describe its topics."
              .formatted(debezium.prefix(), Debezium.PREFIX.key()));
    }
    List<String> problems = new ArrayList<>(sample().problems);
    if (order != null) {
      Continuity.problemWithOrder(order).ifPresent(problems::add);
      if (requireNonNull(cluster.cleanups(List.of(name)).get(name)).compacts()) {
        problems.add(
            "The topic %s is compacted, which removes each BEGIN. Set its cleanup.policy to delete."
                .formatted(name));
      }
    }
    if (debezium.requiresTransactions() && !sample().withoutMetadata.isEmpty()) {
      problems.add(
          "The last change to %s has no transaction metadata. %s"
              .formatted(sample().withoutMetadata.iterator().next(), debezium.metadataCure()));
    }
    return problems;
  }

  @Override
  public Map<TableName, String> obstacles(List<CatalogTable> tables) {
    return Map.of();
  }

  @Override
  public List<String> changes(List<CatalogTable> tables) {
    return List.of();
  }

  @Override
  public void requireLogFrom(String text) throws IOException {
    Position position = Position.parse(text);
    Continuity.require(position, cluster, Topics.knowing(position, cluster, debezium), debezium);
  }

  @Override
  public Map<TableName, Size> sizes(List<SourceTable> tables) {
    return Map.of();
  }

  /** The topics describe their tables when they are read. */
  @Override
  public Start prepare(Set<TableName> tables, boolean first) throws IOException {
    return new Start(List.of(), Map.of(), Position.earliest(startsLate ? latest() : null).text());
  }

  /** The end of the transaction topic. */
  @Override
  public String mark() throws IOException {
    TopicPartition order = debezium.transactionPartition();
    return Long.toString(
        cluster.topics(order.topic()::equals).isEmpty()
            ? 0
            : requireNonNull(cluster.ends(List.of(order)).get(order)));
  }

  @Override
  public TableCopier copier() {
    throw new UnsupportedOperationException("Kafka has no tables to copy");
  }

  @Override
  public List<String> retire() {
    return List.of();
  }

  @Override
  public void close() {
    cluster.close();
  }

  private Position latest() throws IOException {
    Map<TopicPartition, Long> ends = cluster.ends(partitionsOf(topics().all().keySet()));
    long now = Host.current().millis();
    Map<String, Position.Topic> byName = new TreeMap<>();
    topics()
        .all()
        .forEach(
            (name, table) -> {
              Cluster.Topic topic = requireNonNull(this.topics).find(name);
              List<Position.Offsets> offsets =
                  requireNonNull(topic).partitions().stream()
                      .map(
                          partition -> new Position.Offsets(requireNonNull(ends.get(partition)), 0))
                      .toList();
              byName.put(name, new Position.Topic(topic.id(), table.toString(), now, now, offsets));
            });
    Uninterruptibles.sleepUninterruptibly(OVERTAKING);
    Cluster.Topic order = topics().find(debezium.transactionTopic());
    long end = order == null ? 0 : Long.parseLong(mark());
    return new Position(
        new Position.Log(order == null ? null : order.id(), end, end, Window.State.empty(end)),
        byName,
        Map.of(),
        new Snapshots.State(),
        true,
        null);
  }

  private Topics topics() throws IOException {
    topics = topics != null ? topics : Topics.knowing(Position.earliest(null), cluster, debezium);
    return topics;
  }

  private Sample sample() throws IOException {
    if (sample != null) {
      return sample;
    }
    List<ConsumerRecord<byte[], byte[]>> records =
        new ArrayList<>(cluster.tails(partitionsOf(topics().selected().keySet())));
    records.sort(
        Comparator.<ConsumerRecord<byte[], byte[]>>comparingLong(ConsumerRecord::timestamp)
            .thenComparingLong(ConsumerRecord::offset)
            .reversed());
    sample = new Sample(new TreeMap<>(), new LinkedHashSet<>(), new TreeSet<>());
    Set<String> seen = new HashSet<>();
    long lastBoundary =
        cluster.tails(partitionsOf(List.of(debezium.transactionTopic()))).stream()
            .mapToLong(ConsumerRecord::timestamp)
            .max()
            .orElse(0);
    for (ConsumerRecord<byte[], byte[]> record : records) {
      try {
        Event event =
            seen.contains(record.topic()) ? null : new TopicDecoder(debezium).decode(record);
        if (event != null && event.op() != Event.Op.TRUNCATE) {
          seen.add(record.topic());
          sample.rows.put(event.table(), event);
          if (event.lacksMetadata() && record.timestamp() > lastBoundary) {
            sample.withoutMetadata.add(event.table());
          }
        }
      } catch (LockstepException e) {
        seen.add(record.topic());
        sample.problems.add(String.valueOf(e.getMessage()));
      }
    }
    return sample;
  }

  private List<TopicPartition> partitionsOf(Collection<String> names) throws IOException {
    return names.stream()
        .map(topics()::find)
        .filter(Objects::nonNull)
        .flatMap(topic -> topic.partitions().stream())
        .toList();
  }

  /** They are said of the first table only. */
  private List<String> cautionsForAll(Event last) throws IOException {
    List<String> cautions = new ArrayList<>();
    cautions.add(
        "would keep its rows after a TRUNCATE, like all tables, unless the connector has"
            + " skipped.operations=none. The topics do not show that.");
    if (debezium.requiresTransactions()
        && topics().find(debezium.transactionTopic()) == null
        && !last.lacksMetadata()) {
      cautions.add(
          "has had no change yet, so nothing shows whether the connector has"
              + " provide.transaction.metadata=true, which the pipeline needs.");
    }
    return cautions;
  }

  private static List<String> cautionsFor(Layout layout, boolean compacted, boolean trimmed) {
    List<String> cautions = new ArrayList<>();
    if (trimmed) {
      cautions.add(
          "has lost records to retention. Unless its topic still has a whole snapshot, a new"
              + " pipeline needs one: "
              + Debezium.SNAPSHOT_CURE);
    }
    if (compacted) {
      cautions.add(
          "has a compacted topic, which loses events that transactions count. Set its"
              + " min.compaction.lag.ms to more than the pipeline can fall behind.");
    }
    layout.fields().stream()
        .filter(field -> field.optional() && field.fallback() != null)
        .findFirst()
        .ifPresent(
            field ->
                cautions.add(
                    "has a column '%s' whose NULLs Connect sends as its default, unless the connector has value.converter.replace.null.with.default=false."
                        .formatted(field.name())));
    return cautions;
  }
}
