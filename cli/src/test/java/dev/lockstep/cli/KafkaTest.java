package dev.lockstep.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.lockstep.cli.testing.PipelineText;
import dev.lockstep.cli.testing.ThrowawayConnect;
import dev.lockstep.cli.testing.ThrowawayKafka;
import java.time.Duration;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;

/** A pipeline on the topics that stock Debezium fills from PostgreSQL. */
abstract class KafkaTest extends PostgresTest {
  ThrowawayKafka kafka;
  ThrowawayConnect connect;
  String prefix;

  @BeforeEach
  void startKafka() throws Exception {
    kafka = ThrowawayKafka.shared();
    connect = ThrowawayConnect.shared();
    prefix = database.name();
    // Debezium parses some values from text.
    sql(
        "ALTER DATABASE %1$s SET datestyle = ISO; ALTER DATABASE %1$s SET bytea_output = hex"
            .formatted(database.name()));
  }

  @AfterEach
  void stopConnector() throws Exception {
    if (connect != null) {
      connect.stop();
    }
  }

  @Override
  String pipeline(String... sourceLines) {
    return PipelineText.ofKafka(kafka.address(), prefix, "public", lake, sourceLines);
  }

  /** Returns once Debezium has taken its snapshot and follows the log. */
  void capture(String... settings) throws Exception {
    connect.run(ThrowawayConnect.settingsFor(database, password(), prefix), settings);
    await()
        .atMost(Duration.ofMinutes(1))
        .untilAsserted(
            () -> {
              assertThat(connect.revive()).isEmpty();
              assertThat(
                      value(
                          "SELECT count(*) FROM pg_replication_slots JOIN pg_stat_replication ON pid = active_pid WHERE state <> 'startup' AND slot_name = '%s'"
                              .formatted(prefix)))
                  .isEqualTo("1");
            });
  }

  String topicOf(String table) {
    return prefix + ".public." + table;
  }

  void awaitRecords(String topic, long count) {
    await()
        .atMost(Duration.ofMinutes(1))
        .untilAsserted(() -> assertThat(kafka.sizeOf(topic)).isGreaterThanOrEqualTo(count));
  }
}
