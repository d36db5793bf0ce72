package dev.lockstep.cli.testing;

import static java.util.stream.Collectors.toMap;

import com.google.common.collect.Iterables;
import com.google.common.collect.Maps;
import dev.lockstep.table.internal.storage.RandomIds;
import dev.lockstep.table.testing.Certificates;
import dev.lockstep.table.testing.Ports;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.commons.io.FileUtils;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.clients.admin.ScramCredentialInfo;
import org.apache.kafka.clients.admin.ScramMechanism;
import org.apache.kafka.clients.admin.UserScramCredentialUpsertion;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;

/**
 * One broker on loopback for all tests of this JVM, with a second port that demands TLS and a
 * password.
 */
public final class ThrowawayKafka {
  public static final String USER = "reader";

  private static ThrowawayKafka shared;

  private final Path folder = Files.createTempDirectory("lockstep-kafka");
  private final String password = RandomIds.next() + " \"quoted\" \\;";
  private final int port = Ports.free();
  private final int securePort = Ports.free();
  private final Path certificate = Certificates.pem(folder, "broker");
  private final ServerJvm broker;
  private final Admin admin;

  private ThrowawayKafka() throws Exception {
    String settings =
        Files.writeString(
                folder.resolve("broker.properties"),
                """
                process.roles=broker,controller
                node.id=1
                listeners=PLAINTEXT://127.0.0.1:%1$d,SECURE://127.0.0.1:%2$d,CONTROLLER://127.0.0.1:%3$d
                listener.security.protocol.map=PLAINTEXT:PLAINTEXT,SECURE:SASL_SSL,CONTROLLER:PLAINTEXT
                controller.listener.names=CONTROLLER
                controller.quorum.bootstrap.servers=127.0.0.1:%3$d
                sasl.enabled.mechanisms=SCRAM-SHA-256
                listener.name.secure.scram-sha-256.sasl.jaas.config=org.apache.kafka.common.security.scram.ScramLoginModule required;
                ssl.keystore.location=%4$s/broker.p12
                ssl.keystore.password=password
                log.dirs=%4$s/data
                log.index.size.max.bytes=65536
                log.cleaner.dedupe.buffer.size=4194304
                offsets.topic.replication.factor=1
                transaction.state.log.replication.factor=1
                transaction.state.log.min.isr=1
                broker.heartbeat.interval.ms=200
                broker.session.timeout.ms=3000
                """
                    .formatted(port, securePort, Ports.free(), folder))
            .toString();
    Path log = folder.resolve("broker.log");
    new ServerJvm(
            log,
            "kafka.tools.StorageTool",
            "format",
            "--standalone",
            "--cluster-id=" + Uuid.randomUuid(),
            "--config",
            settings)
        .run();
    broker = new ServerJvm(log, "kafka.Kafka", settings);
    admin = Admin.create(clientSettings());
    Runtime.getRuntime().addShutdownHook(new Thread(this::discard));
    start();
    admin
        .alterUserScramCredentials(
            List.of(
                new UserScramCredentialUpsertion(
                    USER, new ScramCredentialInfo(ScramMechanism.SCRAM_SHA_256, 4096), password)))
        .all()
        .get();
  }

  public static synchronized ThrowawayKafka shared() throws Exception {
    shared = shared != null ? shared : new ThrowawayKafka();
    return shared;
  }

  public String address() {
    return "127.0.0.1:" + port;
  }

  public String secureAddress() {
    return "127.0.0.1:" + securePort;
  }

  public Path certificate() {
    return certificate;
  }

  public String password() {
    return password;
  }

  public Admin admin() {
    return admin;
  }

  /** How many records a topic has ever had. */
  public long sizeOf(String topic) throws Exception {
    return ends(topic).values().stream().mapToLong(Long::longValue).sum();
  }

  /** Deletes all of a topic's records, as retention would. */
  public void expire(String topic) throws Exception {
    admin
        .deleteRecords(Maps.transformValues(ends(topic), RecordsToDelete::beforeOffset))
        .all()
        .get();
  }

  public void kill() {
    broker.kill();
  }

  public void start() throws IOException, InterruptedException {
    broker.start(() -> Iterables.getOnlyElement(admin.describeCluster().nodes().get()));
  }

  Path folder() {
    return folder;
  }

  private Map<TopicPartition, Long> ends(String topic) throws Exception {
    if (!admin.listTopics().names().get().contains(topic)) {
      return Map.of();
    }
    Map<TopicPartition, OffsetSpec> asked =
        admin.describeTopics(List.of(topic)).allTopicNames().get().get(topic).partitions().stream()
            .collect(
                toMap(
                    partition -> new TopicPartition(topic, partition.partition()),
                    partition -> OffsetSpec.latest()));
    return Maps.transformValues(admin.listOffsets(asked).all().get(), end -> end.offset());
  }

  private Map<String, Object> clientSettings() {
    return new HashMap<>(Map.of("bootstrap.servers", address(), "enable.metrics.push", "false"));
  }

  private void discard() {
    kill();
    FileUtils.deleteQuietly(folder.toFile());
  }
}
