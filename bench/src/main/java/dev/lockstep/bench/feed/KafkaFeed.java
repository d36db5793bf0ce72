package dev.lockstep.bench.feed;

import static com.google.common.base.Preconditions.checkState;

import dev.lockstep.cli.testing.ThrowawayConnect;
import dev.lockstep.cli.testing.ThrowawayKafka;
import dev.lockstep.postgres.internal.PostgresServer;
import dev.lockstep.table.TableName;
import java.io.IOException;
import java.util.List;

/**
 * PostgreSQL, whose backlog stock Debezium has written to three partitions with lz4. Only the
 * broker runs during a trial.
 */
final class KafkaFeed implements FeedDatabase {
  /** How Connect writes its JSON. */
  enum Json {
    SCHEMAS,
    PLAIN
  }

  private static final String TOPIC = "feed.public.t";

  private final PostgresFeed database = new PostgresFeed();
  private final ThrowawayKafka kafka = ThrowawayKafka.shared();
  private final boolean schemas;

  KafkaFeed(Json json) throws Exception {
    schemas = json == Json.SCHEMAS;
  }

  @Override
  public PostgresServer server() {
    return database.server();
  }

  @Override
  public String password() {
    return database.password();
  }

  @Override
  public TableName table() {
    return database.table();
  }

  @Override
  public String source() {
    return "type: kafka, properties.bootstrap.servers: '%s', topic.prefix: feed, tables: public.t, decimal.handling.mode: precise"
        .formatted(kafka.address());
  }

  @Override
  public String flinkSource() {
    return """
    'connector' = 'kafka', 'properties.bootstrap.servers' = '%s', 'topic' = '%s', 'scan.startup.mode' = 'earliest-offset',
    'properties.enable.metrics.push' = 'false', 'value.format' = 'debezium-json', 'value.debezium-json.schema-include' = '%s',
    'value.debezium-json.timestamp-format.standard' = 'ISO-8601'
    """
        .formatted(kafka.address(), TOPIC, schemas);
  }

  /** Flink's format does not know that Debezium counts days. */
  @Override
  public String flinkType(Column column) {
    return column.flink().equals("DATE") ? "INT" : column.flink();
  }

  @Override
  public List<String> flinkJars() {
    return List.of("kafka");
  }

  @Override
  public void create(List<Column> columns) throws IOException {
    database.create(columns);
  }

  @Override
  public void fill(List<Column> columns, long rows) {
    throw new IllegalArgumentException("Kafka has only backlogs.");
  }

  @Override
  public void prepare(PipelineTrial pipeline, List<Column> columns) throws IOException {
    if (!schemas) {
      pipeline.createTable(columns);
    }
  }

  @Override
  public void commit(List<Column> columns, long rows, int rowsInATransaction) throws Exception {
    execute(
        "CREATE PUBLICATION dbz_publication FOR ALL TABLES",
        "SELECT pg_create_logical_replication_slot('feed', 'pgoutput')");
    database.commit(columns, rows, rowsInATransaction);
    ThrowawayConnect connect = ThrowawayConnect.shared();
    String converter = "converter=org.apache.kafka.connect.json.JsonConverter";
    connect.run(
        ThrowawayConnect.settingsFor(server(), password(), "feed"),
        "snapshot.mode=no_data",
        "key." + converter,
        "value." + converter,
        "key.converter.schemas.enable=" + schemas,
        "value.converter.schemas.enable=" + schemas,
        // Flink's format cannot read the bytes of a decimal.
        "value.converter.decimal.format=NUMERIC");
    while (kafka.sizeOf(TOPIC) < rows
        || kafka.sizeOf("feed.transaction") < 2 * rows / rowsInATransaction) {
      Thread.sleep(1000);
      checkState(connect.revive().isEmpty(), "Debezium has failed.");
    }
    connect.kill();
  }

  @Override
  public void close() {
    database.close();
  }
}
