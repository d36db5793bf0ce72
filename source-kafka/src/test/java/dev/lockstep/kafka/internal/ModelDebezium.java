package dev.lockstep.kafka.internal;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import com.google.common.collect.Iterables;
import com.google.common.collect.Maps;
import com.google.common.collect.Sets;
import java.util.ArrayDeque;
import java.util.Collection;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import org.apache.kafka.clients.producer.ProducerRecord;

/** Sends a model database's snapshots and log as Debezium does, at least once. */
final class ModelDebezium {
  static final String PREFIX = "p";
  static final String HEARTBEATS = "heartbeat." + PREFIX;
  static final String PLACEHOLDER = "unavailable";

  private static final String SCHEMA =
      """
      {"type":"struct","fields":[{"field":"after","type":"struct","fields":[{"field":"id","type":"int32"},\
      {"field":"n","type":"int32"},{"field":"body","type":"string","optional":true}]}]}\
      """;

  /**
   * Where it goes on.
   *
   * @param change among the commit's; -1 before its BEGIN
   * @param counts of the commit's events so far
   */
  private record Offset(int commit, int change, Map<String, Long> counts) {
    Offset(int commit) {
      this(commit, -1, Map.of());
    }
  }

  private final ModelDatabase database;
  private final ModelBroker broker;
  private final ModelProducer producer;
  private final Random random;

  /** By the number of records that lead up to each. */
  private final NavigableMap<Long, Offset> offsets = new TreeMap<>();

  private final Deque<Runnable> snapshot = new ArrayDeque<>();
  private final Set<String> snapshotted = new HashSet<>();
  private Offset at;
  private Offset stored;
  private boolean beginsAgain;

  private long nanos;
  private long beatAt;

  /** Whether a restart in the middle of a transaction sends a BEGIN, and counts from there. */
  boolean renumbers;

  /** The tables that had rows in one attempt at the first snapshot, and none in a later one. */
  final Set<String> emptied = new HashSet<>();

  boolean sendsMetadata = true;
  boolean sendsHeartbeats = true;
  boolean omitsBodies;

  /** Whether a TRUNCATE is in no transaction, as in MySQL. */
  boolean truncatesLoosely;

  /** A planted fault: this table's changes are neither sent nor counted. */
  String forgotten = "";

  ModelDebezium(ModelDatabase database, ModelBroker broker, ModelProducer producer, Random random) {
    this.database = database;
    this.broker = broker;
    this.producer = producer;
    this.random = random;
  }

  static String topicOf(String table) {
    return PREFIX + ".s." + table;
  }

  boolean isIdle() {
    return at != null && snapshot.isEmpty() && at.commit == database.log.size();
  }

  boolean isInSnapshot() {
    return at == null || !snapshot.isEmpty();
  }

  /** Sends the next record. */
  void step() {
    if (at == null) {
      at = new Offset(database.log.size());
      emptied.addAll(
          Sets.intersection(
              snapshotted, Maps.filterValues(database.tables(), List::isEmpty).keySet()));
      snapshotted.addAll(Maps.filterValues(database.tables(), rows -> !rows.isEmpty()).keySet());
      takeSnapshot(database.tables().keySet());
    } else if (!snapshot.isEmpty()) {
      snapshot.remove().run();
      if (snapshot.isEmpty()) {
        producer.flush();
        stored = at;
        offsets.clear();
      }
    } else if (!isIdle()) {
      follow(database.log.get(at.commit));
      offsets.put(producer.sent(), at);
    }
    stored = stored == null && !isInSnapshot() ? at : stored;
  }

  /** It has the database's present rows, and the log goes on afterwards from where it was. */
  void takeSnapshot(Collection<String> tables) {
    long lsn = database.lsn();
    long millis = broker.now;
    List<String> filled =
        tables.stream().filter(table -> !database.tables().get(table).isEmpty()).toList();
    for (String table : filled) {
      List<ModelDatabase.Row> rows = database.tables().get(table);
      for (int i = 0; i < rows.size(); i++) {
        String last = table.equals(Iterables.getLast(filled)) ? "last" : "last_in_data_collection";
        String marker = i == rows.size() - 1 ? last : i == 0 ? "first_in_data_collection" : "true";
        ModelDatabase.Change row = new ModelDatabase.Change(table, 'r', null, rows.get(i), lsn);
        snapshot.add(() -> send(row, millis, marker, "null"));
      }
    }
  }

  /** Only while it is idle, when no change can be in the chunk's window. */
  void sendChunk(String table) {
    database
        .tables()
        .get(table)
        .forEach(
            row ->
                send(
                    new ModelDatabase.Change(table, 'r', null, row, database.lsn()),
                    broker.now,
                    "incremental",
                    "null"));
  }

  /** Each second in which it has nothing else to send. */
  void beat() {
    if (sendsHeartbeats
        && isIdle()
        && producer.acknowledged() == producer.sent()
        && broker.now >= beatAt + 1000) {
      beatAt = broker.now;
      broker.partitionsOf(HEARTBEATS, 1);
      broker.append(new ProducerRecord<>(HEARTBEATS, 0, beatAt, null, "{}".getBytes(UTF_8)));
    }
  }

  void storeOffset() {
    Map.Entry<Long, Offset> safe = offsets.floorEntry(producer.acknowledged());
    stored = safe == null ? stored : safe.getValue();
  }

  void crash() {
    producer.crash();
    snapshot.clear();
    offsets.clear();
    at = stored;
    beginsAgain = renumbers && at != null && at.change >= 0;
  }

  private void follow(ModelDatabase.Commit commit) {
    List<ModelDatabase.Change> changes = commit.changes();
    if (truncatesLoosely && !changes.isEmpty() && changes.get(0).op() == 't') {
      send(changes.get(0), commit.millis(), "false", "null");
      at = new Offset(at.commit + 1);
    } else if (at.change < 0 || beginsAgain) {
      sendBoundary("BEGIN", commit, "null");
      at = new Offset(at.commit, Math.max(0, at.change), Map.of());
      beginsAgain = false;
    } else if (at.change == changes.size()) {
      sendBoundary(
          "END",
          commit,
          at.counts.entrySet().stream()
              .map(
                  count ->
                      "{\"data_collection\":\"s.%s\",\"event_count\":%d}"
                          .formatted(count.getKey(), count.getValue()))
              .collect(joining(",", "[", "]")));
      at = new Offset(at.commit + 1);
    } else if (changes.get(at.change).table().equals(forgotten)) {
      at = new Offset(at.commit, at.change + 1, at.counts);
    } else {
      ModelDatabase.Change change = changes.get(at.change);
      Map<String, Long> counts = new TreeMap<>(at.counts);
      long ordinal = counts.merge(change.table(), 1L, Long::sum);
      send(
          change,
          commit.millis(),
          "false",
          sendsMetadata
              ? "{\"id\":\""
                  + commit.xid()
                  + ":"
                  + change.lsn()
                  + "\",\"data_collection_order\":"
                  + ordinal
                  + "}"
              : "null");
      at = new Offset(at.commit, at.change + 1, counts);
    }
  }

  private void sendBoundary(String status, ModelDatabase.Commit commit, String counts) {
    if (sendsMetadata) {
      broker.partitionsOf(PREFIX + ".transaction", 1);
      String value =
          "{\"status\":\""
              + status
              + "\",\"id\":\""
              + commit.xid()
              + ":"
              + random.nextInt(1000)
              + "\",\"data_collections\":"
              + counts
              + ",\"ts_ms\":"
              + commit.millis()
              + "}";
      producer.send(
          new ProducerRecord<>(
              PREFIX + ".transaction", 0, broker.now, null, value.getBytes(UTF_8)));
    }
  }

  private void send(ModelDatabase.Change change, long millis, String marker, String transaction) {
    boolean keyless = change.table().equals(ModelDatabase.KEYLESS);
    ModelDatabase.Row row = change.after() != null ? change.after() : change.before();
    ModelDatabase.Row after =
        omitsBodies && !keyless && change.keepsBody()
            ? new ModelDatabase.Row(row.id(), row.n(), PLACEHOLDER)
            : change.after();
    nanos = Math.max(nanos + 1, broker.now * 1_000_000 + 1);
    String value =
        """
        {"schema":%s,"payload":{"before":%s,"after":%s,"source":{"connector":"postgresql","name":"%s","ts_ms":%d,\
        "snapshot":"%s","db":"d","schema":"s","table":"%s","lsn":%d},"transaction":%s,"op":"%c","ts_ns":%d}}\
        """
            .formatted(
                SCHEMA,
                print(keyless || change.op() == 'd' ? change.before() : null),
                print(after),
                PREFIX,
                millis,
                marker,
                change.table(),
                change.lsn(),
                transaction,
                change.op() == 'k' ? 'c' : change.op(),
                nanos);
    byte[] key = keyless || row == null ? null : ("{\"id\":" + row.id() + "}").getBytes(UTF_8);
    String topic = topicOf(change.table());
    int partition = (key == null ? random.nextInt(100) : row.id()) % broker.partitionsOf(topic, 3);
    ProducerRecord<byte[], byte[]> record =
        new ProducerRecord<>(topic, partition, broker.now, key, value.getBytes(UTF_8));
    if (change.op() == 'k') {
      record.headers().add("__debezium.oldkey", new byte[0]);
    }
    producer.send(record);
    if (change.op() == 'd' && key != null) {
      producer.send(new ProducerRecord<>(topic, partition, broker.now, key, (byte[]) null));
    }
  }

  private static String print(ModelDatabase.Row row) {
    return row == null
        ? "null"
        : "{\"id\":" + row.id() + ",\"n\":" + row.n() + ",\"body\":\"" + row.body() + "\"}";
  }
}
