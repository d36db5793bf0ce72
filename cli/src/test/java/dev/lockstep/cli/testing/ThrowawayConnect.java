package dev.lockstep.cli.testing;

import static com.google.common.base.Preconditions.checkState;

import com.fasterxml.jackson.databind.ObjectMapper;
import dev.lockstep.postgres.internal.PostgresServer;
import dev.lockstep.table.testing.Ports;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import org.apache.commons.lang3.StringUtils;

/**
 * One Kafka Connect with stock Debezium for all tests of this JVM. It runs one connector at a time.
 */
public final class ThrowawayConnect {
  private static ThrowawayConnect shared;

  private final ThrowawayKafka kafka = ThrowawayKafka.shared();
  private final String url = "http://127.0.0.1:" + Ports.free();
  private final HttpClient http =
      HttpClient.newBuilder()
          .proxy(HttpClient.Builder.NO_PROXY)
          .version(HttpClient.Version.HTTP_1_1)
          .build();
  private final ServerJvm worker;
  private Map<String, String> connector = Map.of();

  private ThrowawayConnect() throws Exception {
    Path settings =
        Files.writeString(
            kafka.folder().resolve("connect.properties"),
            """
            bootstrap.servers=%s
            listeners=%s
            rest.advertised.host.name=127.0.0.1
            key.converter=org.apache.kafka.connect.json.JsonConverter
            value.converter=org.apache.kafka.connect.json.JsonConverter
            offset.storage.file.filename=%s/connect.offsets
            offset.flush.interval.ms=2000
            plugin.discovery=service_load
            producer.enable.metrics.push=false
            producer.compression.type=lz4
            """
                .formatted(kafka.address(), url, kafka.folder()));
    worker =
        new ServerJvm(
            kafka.folder().resolve("connect.log"),
            "org.apache.kafka.connect.cli.ConnectStandalone",
            settings.toString());
    start();
  }

  public static synchronized ThrowawayConnect shared() throws Exception {
    shared = shared != null ? shared : new ThrowawayConnect();
    return shared;
  }

  /** The settings that reach a database. */
  public static Map<String, String> settingsFor(
      PostgresServer database, String password, String prefix) {
    return Map.of(
        "connector.class",
        "io.debezium.connector.postgresql.PostgresConnector",
        "plugin.name",
        "pgoutput",
        "database.port",
        String.valueOf(database.port()),
        "database.user",
        database.user(),
        "database.password",
        password,
        "database.dbname",
        database.name(),
        "slot.name",
        prefix,
        "topic.prefix",
        prefix);
  }

  public Map<String, String> settingsFor(ThrowawayMySql server, String database, String prefix) {
    return Map.of(
        "connector.class",
        "io.debezium.connector.mysql.MySqlConnector",
        "database.port",
        String.valueOf(server.port()),
        "database.user",
        "admin",
        "database.password",
        server.password(),
        "database.server.id",
        "7001",
        "database.include.list",
        database,
        "schema.history.internal.kafka.bootstrap.servers",
        kafka.address(),
        "schema.history.internal.kafka.topic",
        "history-" + prefix,
        "schema.history.internal.store.only.captured.databases.ddl",
        "true",
        "topic.prefix",
        prefix);
  }

  /**
   * Starts a connector with transaction metadata and three partitions a table.
   *
   * @param more settings as {@code key=value}
   */
  public void run(Map<String, String> database, String... more) throws Exception {
    stop();
    connector = new HashMap<>(database);
    connector.putAll(
        Map.of(
            "database.hostname", "127.0.0.1",
            "provide.transaction.metadata", "true",
            "skipped.operations", "none",
            "poll.interval.ms", "20",
            "topic.creation.default.replication.factor", "1",
            "topic.creation.default.partitions", "1",
            "topic.creation.groups", "tables",
            "topic.creation.tables.include", "\\w+\\..+\\..+",
            "topic.creation.tables.partitions", "3"));
    for (String setting : more) {
      connector.put(
          StringUtils.substringBefore(setting, "="), StringUtils.substringAfter(setting, "="));
    }
    submit();
  }

  public void stop() throws Exception {
    if (!connector.isEmpty()) {
      send("DELETE", path(), "");
    }
    connector = Map.of();
  }

  public void kill() {
    worker.kill();
  }

  /** Its connector goes on from the offset that it had last stored. */
  public void start() throws Exception {
    worker.start(() -> send("GET", "/health", ""));
    if (!connector.isEmpty()) {
      submit();
    }
  }

  /**
   * Restarts a task that has failed, as an operator would. Returns its trace, or nothing if it
   * runs.
   */
  public String revive() throws Exception {
    String trace =
        new ObjectMapper()
            .readTree(send("GET", path() + "/status", ""))
            .at("/tasks/0/trace")
            .asText();
    if (!trace.isEmpty()) {
      send("POST", path() + "/tasks/0/restart", "");
    }
    return trace;
  }

  private void submit() throws Exception {
    send("PUT", path() + "/config", new ObjectMapper().writeValueAsString(connector));
  }

  private String path() {
    return "/connectors/" + connector.get("topic.prefix");
  }

  private String send(String method, String path, String body) throws Exception {
    HttpResponse<String> response =
        http.send(
            HttpRequest.newBuilder(URI.create(url + path))
                .header("Content-Type", "application/json")
                .method(method, HttpRequest.BodyPublishers.ofString(body))
                .build(),
            HttpResponse.BodyHandlers.ofString());
    checkState(response.statusCode() < 300, response.body());
    return response.body();
  }
}
