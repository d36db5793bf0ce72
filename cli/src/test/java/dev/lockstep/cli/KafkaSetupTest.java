package dev.lockstep.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.Iterables;
import dev.lockstep.cli.internal.demo.PipelineProcess;
import dev.lockstep.cli.testing.Comparison;
import dev.lockstep.cli.testing.Outcome;
import dev.lockstep.cli.testing.ThrowawayKafka;
import dev.lockstep.committer.internal.state.Timeline;
import dev.lockstep.committer.testing.Lakes;
import dev.lockstep.table.internal.storage.LocalStorage;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.commons.lang3.ArrayUtils;
import org.apache.commons.lang3.StringUtils;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.common.config.ConfigResource;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Connectors, topics and brokers as users may have set them up. */
class KafkaSetupTest extends KafkaTest {
  @BeforeEach
  void createTable() throws IOException {
    sql("CREATE TABLE t (id int PRIMARY KEY, n int); INSERT INTO t VALUES (1, 1)");
  }

  @Test
  void withoutTransactionMetadataItRunsOnlyIfToldTo() throws Exception {
    assertThat(findings()).contains("no table's topic that begins with '" + prefix + ".'");
    capture("provide.transaction.metadata=false");
    awaitRecords(topicOf("t"), 1);
    assertThat(check().err())
        .contains("provide.transaction.metadata=true", "skipped.operations=none", "ready to run");
    sql("INSERT INTO t VALUES (2, 2)");
    awaitRecords(topicOf("t"), 2);

    assertThat(findings()).contains("provide.transaction.metadata=true", "half a transaction");
    assertThat(refusal(pipeline())).contains("provide.transaction.metadata=true");
    try (Running run = start("transactions: optional")) {
      run.follow();
      run.followWithoutLoads("UPDATE t SET id = id + 10", "DELETE FROM t WHERE id = 11");
    }
  }

  @Test
  void oneReportNamesSplitTransactionsAndAFlatteningTransform() throws Exception {
    capture(
        "topic.creation.default.partitions=2",
        "transforms=flat",
        "transforms.flat.type=io.debezium.transforms.ExtractNewRecordState");
    sql("INSERT INTO t VALUES (2, 2)");
    awaitRecords(prefix + ".transaction", 2);
    awaitRecords(topicOf("t"), 2);

    assertThat(findings())
        .contains("has 2 partitions", "with one partition", "ExtractNewRecordState");
  }

  @Test
  void offsetsThatRetentionHasTakenAreNamedAndASnapshotCuresIt() throws Exception {
    captureWithSignals();
    try (Running run = start()) {
      run.follow("INSERT INTO t VALUES (2, 2)");
    }
    sql("DELETE FROM t WHERE id = 1");
    awaitRecords(topicOf("t"), 4);
    kafka.expire(topicOf("t"));

    assertThat(findings())
        .contains("no longer has offset", topicOf("t"), "blocking snapshot", "--reload");
    try (Running run = new Running(prepare(pipeline(), true))) {
      assertThat(run.awaitState("t", "stopped")).contains("blocking snapshot");
      signalSnapshot("t");
      run.follow("INSERT INTO t VALUES (3, 3)");
    }
  }

  @Test
  void aTransactionThatLacksEventsIsNamedAndASnapshotCuresIt() throws Exception {
    sql("CREATE TABLE other (id int PRIMARY KEY)");
    captureWithSignals();
    try (Running run = start()) {
      run.follow("INSERT INTO t VALUES (2, 2); INSERT INTO other VALUES (1)");
      captureWithSignals(
          "predicates=rekey",
          "predicates.rekey.type=org.apache.kafka.connect.transforms.predicates.HasHeaderKey",
          "predicates.rekey.name=__debezium.oldkey",
          "transforms=drop",
          "transforms.drop.type=org.apache.kafka.connect.transforms.Filter",
          "transforms.drop.predicate=rekey");
      sql("UPDATE t SET id = 7 WHERE id = 2; INSERT INTO other VALUES (2)");

      run.until(
          () ->
              assertThat(status("t").reason())
                  .containsPattern(
                      "Transaction \\d+ waits for table public.t: Kafka has 1 of its 2 events"));
      run.until(() -> assertThat(messages.toString()).contains("waits for table public.t"));
      assertThat(rows("public.other")).hasSize(1);
      assertThat(rows("public.t")).hasSize(2);

      signalSnapshot("t");
      run.follow();
    }
  }

  @Test
  void itLogsInOverTlsAndPrintsNoPassword() throws Exception {
    capture();
    awaitRecords(topicOf("t"), 1);
    String secure =
        pipeline(
                "properties.security.protocol: SASL_SSL",
                "properties.sasl.mechanism: SCRAM-SHA-256",
                "properties.ssl.truststore.type: PEM",
                "properties.ssl.truststore.location: " + kafka.certificate(),
                "username: " + ThrowawayKafka.USER,
                "password: ${HASH_SECRET}")
            .replace(kafka.address(), kafka.secureAddress());

    hashSecret = "hunter2";
    assertThat(refusal(secure)).contains("has not let the pipeline in").doesNotContain("hunter2");
    assertThat(
            refusal(
                secure
                    .replace("username: ", "#")
                    .replace("password: ", "properties.sasl.jaas.config: ")))
        .contains("sasl.jaas.config")
        .doesNotContain("hunter2");
    assertThat(refusal(secure.replace("properties.ssl", "#"))).contains("certificates");

    hashSecret = kafka.password();
    try (Running run = startWith(secure)) {
      run.follow("INSERT INTO t VALUES (2, 2)");
    }
    Path log = Path.of(StringUtils.substringBetween(messages.toString(), "Flink's log is ", "\n"));
    assertThat(messages + Lakes.allText(lake) + Files.readString(log))
        .doesNotContain(StringUtils.substringBefore(kafka.password(), " "));
  }

  @Test
  void aTransactionLargerThanTheHeapWaitsOnDisk() throws Exception {
    sql(
        "CREATE TABLE wide (id int PRIMARY KEY, n int, body text); INSERT INTO wide VALUES (0, 0,"
            + " '')",
        "INSERT INTO t VALUES (2, -1)");
    capture();
    awaitRecords(topicOf("wide"), 1);
    sql(
        "INSERT INTO wide SELECT i, 1, repeat(md5(i::text), 512) FROM generate_series(1, 25000) i;"
            + " UPDATE t SET n = n + 25000 WHERE id = 1");
    awaitRecords(topicOf("wide"), 25_001);

    Timeline.create(new LocalStorage(lake)).close();
    Path file = Files.writeString(folder.resolve("pipeline.yaml"), pipeline());
    try (PipelineProcess pipeline =
        new PipelineProcess(
            file, "", List.of("-Dexecution.checkpointing.interval=500ms"), "-Xmx320m")) {
      pipeline.await("the transaction", () -> rows("public.t").contains(List.of(1, 25_001)));
      assertThat(pipeline.output()).doesNotContain("Restarting");
    }
    assertThat(Comparison.sums(lake, "n", "public.t", "public.wide"))
        .isSubsetOf(List.of(List.of(0L, 0L), List.of(25_000L, 25_000L)));
  }

  @Test
  void itReadsEachCompressionAndMayStartAtTheTopicsEnds() throws Exception {
    capture();
    sql("INSERT INTO t VALUES (2, 2)");
    awaitRecords(prefix + ".transaction", 2);
    awaitRecords(topicOf("t"), 2);
    try (Running run = start("scan.startup.mode: latest-offset")) {
      run.until(() -> assertThat(Outcome.of("timeline", "-w", lake).out()).contains("progress"));
      List<List<Object>> expected = new ArrayList<>();
      for (String codec : List.of("gzip", "snappy", "zstd", "uncompressed")) {
        ConfigResource topic = new ConfigResource(ConfigResource.Type.TOPIC, topicOf("t"));
        kafka
            .admin()
            .incrementalAlterConfigs(
                Map.of(
                    topic,
                    List.of(
                        new AlterConfigOp(
                            new ConfigEntry("compression.type", codec), AlterConfigOp.OpType.SET))))
            .all()
            .get();
        expected.add(List.of(10 + expected.size(), 0));
        sql("INSERT INTO t VALUES (%s, 0)".formatted(Iterables.getLast(expected).get(0)));
        run.until(() -> assertThat(rows("public.t")).containsExactlyInAnyOrderElementsOf(expected));
      }
    }
  }

  private void captureWithSignals(String... settings) throws Exception {
    sql(
        "CREATE SCHEMA IF NOT EXISTS ops; CREATE TABLE IF NOT EXISTS ops.signals (id text PRIMARY"
            + " KEY, type text, data text)");
    capture(
        ArrayUtils.addAll(
            settings, "signal.data.collection=ops.signals", "heartbeat.interval.ms=1000"));
    awaitRecords(topicOf("t"), 1);
  }

  private void signalSnapshot(String table) throws IOException {
    sql(
        "INSERT INTO ops.signals VALUES (gen_random_uuid(), 'execute-snapshot', '{\"type\": \"blocking\", \"data-collections\": [\"public.%s\"]}')"
            .formatted(table));
  }

  private Outcome check() throws IOException {
    return Outcome.of(
        "run", "--check", Files.writeString(folder.resolve("checked.yaml"), pipeline()));
  }

  private String findings() throws IOException {
    Outcome outcome = check();
    assertThat(outcome.code()).as(outcome.err()).isOne();
    return outcome.err();
  }
}
