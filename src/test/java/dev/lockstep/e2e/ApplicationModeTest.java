package dev.lockstep.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.lockstep.cli.internal.demo.Auditor;
import dev.lockstep.cli.internal.demo.Bank;
import dev.lockstep.cli.internal.demo.Tellers;
import dev.lockstep.cli.internal.demo.ThrowawayPostgres;
import dev.lockstep.committer.internal.read.StateSnapshot;
import dev.lockstep.committer.internal.state.Timeline;
import dev.lockstep.committer.testing.Lakes;
import dev.lockstep.lock.internal.EmbeddedZooKeeper;
import dev.lockstep.source.internal.jdbc.Sql;
import dev.lockstep.table.internal.storage.RandomIds;
import dev.lockstep.table.testing.S3Server;
import dev.lockstep.table.testing.Seeds;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.flink.util.IOUtils;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import software.amazon.awssdk.services.s3.S3Client;
import software.amazon.awssdk.services.s3.model.S3Object;

/**
 * The three deployments of the manifests on a real Flink, with S3 and ZooKeeper. Only addresses,
 * intervals and the kind of high availability differ from what the operator would start.
 */
class ApplicationModeTest {
  private static final String OPERATORS = "flink_taskmanager_job_task_operator_";

  private final String place = RandomIds.next();
  private final String scriptWriter = "writer-" + RandomIds.next();
  private final AtomicLong transfers = new AtomicLong();
  private final Deque<AutoCloseable> running = new ArrayDeque<>();

  @TempDir Path folder;

  private Manifests manifests;
  private S3Server s3;
  private ThrowawayPostgres postgres;
  private Bank bank;
  private EmbeddedZooKeeper zooKeeper;
  private MetricsReceiver metrics;
  private FlinkCluster flink;
  private Timeline lake;
  private Process jobManager;
  private String job;

  @BeforeEach
  void startServers() throws Exception {
    s3 = S3Server.shared();
    manifests =
        new Manifests(
            Manifests.render(folder, "pessimistic")
                .text()
                .replace("my-bucket", "lake/" + place)
                .replace("https://s3.us-east-1.amazonaws.com", "http://127.0.0.1:" + s3.port())
                .replaceAll("(?i)(path.style\\S*: )\"false\"", "$1\"true\""));
    postgres = keep(ThrowawayPostgres.start());
    bank = Bank.create(postgres, 0);
    zooKeeper = keep(EmbeddedZooKeeper.start(folder.resolve("zookeeper")));
    metrics = keep(new MetricsReceiver());
    lake = Timeline.create(S3Server.open("s3://lake/" + place + "/lake", s3.port()));
    flink = keep(new FlinkCluster(folder));
    flink.install(
        "usrlib", Path.of(System.getProperty("lockstep.dist"), "flink/lockstep-jobs.jar"));
    try (Stream<Path> plugins = Files.list(Path.of("target/flink-plugins"))) {
      for (Path plugin : plugins.toList()) {
        Files.copy(
            plugin,
            Files.createDirectories(folder.resolve("plugins/" + plugin.getFileName() + ".d"))
                .resolve(plugin.getFileName()));
      }
    }
  }

  @AfterEach
  void stopServers() throws Exception {
    IOUtils.closeAll(running);
  }

  @Test
  @Timeout(value = 10, unit = TimeUnit.MINUTES)
  void theJobsSurviveKillsAndARescale() throws Exception {
    try (Tellers unused = new Tellers(bank, 20, Seeds.one(), id -> transfers.incrementAndGet())) {
      deploy("lockstep-ingest", Map.of());
      Process taskManager = flink.startTaskManager();
      awaitNewTransfers();

      taskManager.destroyForcibly().waitFor();
      flink.startTaskManager();
      awaitNewTransfers();

      jobManager.destroyForcibly().waitFor();
      start("lockstep-ingest", Map.of());
      awaitNewTransfers();
      assertThat(
              flink.rest("/jobs/" + job + "/checkpoints", "GET", "").at("/counts/restored").asInt())
          .isPositive();
      assertThatTheJobOnlyNames("PGPASSWORD", postgres.password());
      assertThat(flink.output().contains(postgres.password())).isFalse();

      deploy(
          "lockstep-ingest",
          Map.of(
              "execution.state-recovery.path",
              // SeaweedFS answers a HEAD of the folder, so Flink would take that for the file.
              flink.stopWithSavepoint(job) + "/_metadata",
              "parallelism.default",
              "1"));
      awaitNewTransfers();
      assertThat(flink.rest("/jobs/" + job, "GET", "").at("/vertices/0/parallelism").asInt())
          .isOne();
    }
    until(() -> assertThat(new Auditor(lake).transfers()).isEqualTo(transfers.get()));
    cancel();

    deploy("lockstep-sql", Map.of());
    List<List<Object>> paid =
        bank.database()
            .with(
                connection ->
                    Sql.query(
                        connection,
                        "SELECT payer, sum(cents) FROM audit GROUP BY payer",
                        row -> List.<Object>of(row.getLong(1), row.getLong(2))));
    until(
        () ->
            assertThat(Lakes.rows(new StateSnapshot(lake.latest()), "reports.paid"))
                .containsExactlyInAnyOrderElementsOf(paid));
    assertThat(lake.latest().holderOf(scriptWriter)).isPresent();
    assertThatTheJobOnlyNames("WRITER", scriptWriter);
    flink.stopWithSavepoint(job);

    deploy(
        "lockstep-compaction",
        Map.of(),
        "-o",
        "mirror.formats=iceberg,delta",
        "-o",
        "compaction.urgent-runs=3");
    until(
        () -> {
          assertThat(metrics.highest().get(OPERATORS + "lockstep_compactions")).isPositive();
          assertThat(lake.storage().list("_iceberg/bank/audit/metadata"))
              .contains("version-hint.text");
          assertThat(lake.storage().list("bank/audit/_delta_log")).isNotEmpty();
        });

    assertThat(new Auditor(lake).checkEveryCommit()).isGreaterThan(4);
    new Auditor(lake).checkEqualTo(List.of(bank));
    assertTheAlertsHaveTheirMetrics();
  }

  private void deploy(String name, Map<String, String> settings, String... arguments)
      throws Exception {
    if (jobManager != null) {
      assertThat(jobManager.waitFor(2, TimeUnit.MINUTES)).isTrue();
    }
    job = RandomIds.next() + RandomIds.next();
    start(name, settings, arguments);
  }

  private void start(String name, Map<String, String> more, String... moreArguments)
      throws IOException {
    Manifests.Deployment deployment = manifests.deploy(name, folder.resolve("mounted"));
    assertThat(deployment.jar()).isEqualTo("local:///opt/flink/usrlib/lockstep-jobs.jar");
    Path file = Path.of(deployment.arguments().get(1));
    String text = Files.readString(file);
    Files.writeString(
        file,
        name.equals("lockstep-sql")
            ? text.replace(
                "INTO reports.paid",
                "INTO reports.paid /*+ OPTIONS('writer.name' = '${WRITER}') */")
            // This keeps every row, and takes the jar's own Calcite.
            : text
                + "\n"
                + "transform: [{source-table: public.accounts, filter: UPPER(CAST(id AS STRING)) <>"
                + " 'X'}]\n");

    Map<String, String> settings = deployment.settings();
    settings.computeIfPresent("execution.checkpointing.interval", (key, interval) -> "1s");
    settings.putAll(
        Map.of(
            "high-availability.type",
            "zookeeper",
            "high-availability.zookeeper.quorum",
            zooKeeper.url(),
            "high-availability.zookeeper.client.session-timeout",
            "10s"));
    settings.putAll(metrics.settings());
    settings.putAll(more);
    deployment
        .environment()
        .putAll(
            Map.of(
                "ZOOKEEPER_URL",
                zooKeeper.url(),
                "WRITER",
                scriptWriter,
                "PGHOST",
                "127.0.0.1",
                "PGPORT",
                Integer.toString(bank.database().port()),
                "PGPASSWORD",
                postgres.password()));
    flink.configure(settings, deployment.environment());
    deployment.arguments().addAll(List.of(moreArguments));
    jobManager = flink.startApplication(job, deployment.entryClass(), deployment.arguments());
  }

  private void cancel() throws Exception {
    flink.rest("/jobs/" + job + "?mode=cancel", "PATCH", "");
  }

  private void awaitNewTransfers() {
    long made = transfers.get();
    until(() -> assertThat(new Auditor(lake).transfers()).isGreaterThan(made + 10));
  }

  /** Flink has stored the job's graph by now, for high availability. */
  private void assertThatTheJobOnlyNames(String variable, String secret) throws Exception {
    try (S3Client admin = s3.admin()) {
      List<String> keys =
          admin
              .listObjectsV2Paginator(list -> list.bucket("lake").prefix(place + "/flink/ha/"))
              .contents()
              .stream()
              .map(S3Object::key)
              .filter(key -> key.contains("/submitted"))
              .toList();
      String graphs =
          keys.stream()
              .map(key -> admin.getObjectAsBytes(get -> get.bucket("lake").key(key)))
              .map(graph -> graph.asString(StandardCharsets.ISO_8859_1))
              .collect(Collectors.joining());
      assertThat(graphs.contains("${" + variable + "}")).isTrue();
      assertThat(graphs.contains(secret)).isFalse();
    }
    for (String path : List.of("", "/config", "/plan")) {
      String shown = flink.rest("/jobs/" + job + path, "GET", "").toString();
      assertThat(shown.contains(job)).as(path).isTrue();
      assertThat(shown.contains(secret)).as(path).isFalse();
    }
  }

  private void assertTheAlertsHaveTheirMetrics() throws IOException {
    List<String> alertedOn =
        Pattern.compile("flink_\\w+")
            .matcher(Files.readString(Manifests.FOLDER.resolve("alerts.yaml")))
            .results()
            .map(MatchResult::group)
            .toList();
    until(() -> assertThat(metrics.highest().keySet()).containsAll(alertedOn));
    for (String name :
        List.of(
            "numRecordsSend",
            "numBytesSend",
            "currentSendTime",
            "successfulCommittables",
            "lockstep_sourceLagMillis",
            "lockstep_commitMillis",
            "lockstep_lockWaitMillis_count",
            "lockstep_runsPerBucket")) {
      assertThat(metrics.highest().get(OPERATORS + name)).as(name).isPositive();
    }
  }

  private void until(org.awaitility.core.ThrowingRunnable assertion) {
    await()
        .atMost(Duration.ofMinutes(2))
        .pollInterval(Duration.ofSeconds(1))
        .failFast("The job manager has ended; see " + folder, () -> !jobManager.isAlive())
        .untilAsserted(assertion);
  }

  private <T extends AutoCloseable> T keep(T server) {
    running.push(server);
    return server;
  }
}
