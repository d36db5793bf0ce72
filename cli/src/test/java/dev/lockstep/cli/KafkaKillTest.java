package dev.lockstep.cli;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.awaitility.Awaitility.await;

import com.google.common.collect.Iterables;
import com.google.common.collect.Lists;
import com.google.common.util.concurrent.Uninterruptibles;
import dev.lockstep.cli.internal.demo.PipelineProcess;
import dev.lockstep.cli.internal.demo.ThrowawayPostgres;
import dev.lockstep.cli.testing.Comparison;
import dev.lockstep.cli.testing.PipelineText;
import dev.lockstep.cli.testing.PostgresVersions;
import dev.lockstep.cli.testing.ThrowawayConnect;
import dev.lockstep.cli.testing.ThrowawayKafka;
import dev.lockstep.cli.testing.ThrowawayMySql;
import dev.lockstep.committer.Snapshot;
import dev.lockstep.committer.Warehouse;
import dev.lockstep.committer.internal.state.Timeline;
import dev.lockstep.committer.testing.Lakes;
import dev.lockstep.mysql.internal.MySqlServer;
import dev.lockstep.postgres.internal.PostgresServer;
import dev.lockstep.source.internal.jdbc.Server;
import dev.lockstep.source.internal.jdbc.Sql;
import dev.lockstep.table.internal.storage.LocalStorage;
import dev.lockstep.table.testing.Seeds;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.BitSet;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Random;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.apache.flink.util.FileUtils;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/**
 * The main promise through Kafka: while the pipeline, the connector and the broker are killed,
 * every commit shows a state that the source had. Each is killed once, or {@code -Dkills=N} times
 * between them.
 */
@Tag("server")
@Timeout(value = 20, unit = TimeUnit.MINUTES)
class KafkaKillTest {
  private static final int ACCOUNTS = 5000;
  private static final int KILLS = Integer.getInteger("kills", 3);

  private enum Victim {
    PIPELINE,
    CONNECTOR,
    BROKER
  }

  @TempDir Path folder;
  private final Random random = new Random(Seeds.one());
  private ThrowawayKafka kafka;
  private ThrowawayConnect connect;
  private Path lake;
  private volatile boolean open = true;

  @BeforeEach
  void startKafka() throws Exception {
    kafka = ThrowawayKafka.shared();
    connect = ThrowawayConnect.shared();
    lake = folder.resolve("lake");
    Timeline.create(new LocalStorage(lake)).close();
  }

  @Test
  void holdsOnPostgres() throws Exception {
    try (ThrowawayPostgres server = ThrowawayPostgres.start(PostgresVersions.chosen())) {
      PostgresServer bank = server.createDatabase("bank");
      openAccounts(bank);
      bank.run(connection -> Sql.execute(connection, "ALTER TABLE history REPLICA IDENTITY FULL"));
      hold(
          bank, "public", ThrowawayConnect.settingsFor(bank, server.password(), "killed_postgres"));
    }
  }

  @Test
  void holdsOnMySql() throws Exception {
    ThrowawayMySql server = ThrowawayMySql.shared("8.4");
    MySqlServer bank = server.createDatabase("kafka_bank");
    openAccounts(bank);
    hold(bank, "kafka_bank", connect.settingsFor(server, "kafka_bank", "killed_mysql"));
  }

  /** The history has no key, so a change that is applied twice shows. */
  private static void openAccounts(Server bank) throws IOException {
    String accounts =
        IntStream.range(0, ACCOUNTS).mapToObj(id -> "(" + id + ", 0)").collect(joining(", "));
    bank.run(
        connection ->
            Sql.execute(
                connection,
                """
                CREATE TABLE accounts (id int PRIMARY KEY, amount int);
                CREATE TABLE journal (id int PRIMARY KEY, entries int);
                CREATE TABLE history (entry int, account int, amount int);
                INSERT INTO journal VALUES (1, 1);
                INSERT INTO history VALUES (1, 0, 0);
                INSERT INTO accounts VALUES %s
                """
                    .formatted(accounts)));
  }

  private void hold(Server bank, String schema, Map<String, String> connector) throws Exception {
    Path file =
        Files.writeString(
            folder.resolve("pipeline.yaml"),
            PipelineText.ofKafka(kafka.address(), connector.get("topic.prefix"), schema, lake));
    List<FutureTask<Boolean>> tellers = List.of(teller(bank, 0, 1), teller(bank, 1, 150));
    PipelineProcess pipeline = null;
    try {
      connect.run(connector);
      await()
          .atMost(Duration.ofMinutes(1))
          .until(() -> kafka.sizeOf(connector.get("topic.prefix") + ".transaction") > 0);
      pipeline = start(file);
      for (Victim victim : victims()) {
        awaitEntry(pipeline, schema, entriesIn(bank));
        pipeline.runFor(Duration.ofMillis(random.nextInt(1500)));
        switch (victim) {
          case PIPELINE -> {
            pipeline.close();
            pipeline = start(file);
          }
          case CONNECTOR -> {
            connect.kill();
            connect.start();
          }
          case BROKER -> {
            kafka.kill();
            kafka.start();
          }
        }
      }
      open = false;
      for (FutureTask<Boolean> teller : tellers) {
        assertThat(teller.get()).isTrue();
      }
      awaitEntry(pipeline, schema, entriesIn(bank));
      assertThat(pipeline.stop()).as(pipeline.output()).isZero();
    } finally {
      open = false;
      if (pipeline != null) {
        pipeline.close();
      }
      connect.stop();
    }
    Comparison.assertEqual(bank, schema, lake);
    assertThat(auditEachCommit(schema)).hasSizeGreaterThan(KILLS);
    assertThat(Lakes.faults(lake)).isEmpty();
  }

  private List<Victim> victims() {
    List<Victim> victims =
        Lists.newArrayList(Iterables.limit(Iterables.cycle(Victim.values()), KILLS));
    Collections.shuffle(victims, random);
    return victims;
  }

  /**
   * Numbers its transactions in the order of their commits, and rolls some back. Long ones let a
   * kill land in the middle.
   */
  private FutureTask<Boolean> teller(Server bank, int parity, int mostTransfers) {
    Random own = new Random(random.nextLong());
    FutureTask<Boolean> teller =
        new FutureTask<>(
            () ->
                bank.with(
                    connection -> {
                      while (open) {
                        StringBuilder updates = new StringBuilder("BEGIN; ");
                        StringBuilder inserts =
                            new StringBuilder("UPDATE journal SET entries = entries + 1; ");
                        int transfers = own.nextInt(1, mostTransfers + 1);
                        for (int i = 0; i < transfers; i++) {
                          int account = 2 * own.nextInt(ACCOUNTS / 2) + parity;
                          int amount = own.nextInt(1, 100);
                          updates.append(
                              "UPDATE accounts SET amount = amount + %d WHERE id = %d; "
                                  .formatted(amount, account));
                          inserts.append(
                              "INSERT INTO history SELECT entries, %d, %d FROM journal; "
                                  .formatted(account, amount));
                        }
                        Sql.execute(
                            connection,
                            updates.append(inserts)
                                + (own.nextInt(5) == 0 ? "ROLLBACK" : "COMMIT"));
                        // The pause sets the rate.
                        Uninterruptibles.sleepUninterruptibly(
                            Duration.ofMillis(15 + 5L * transfers));
                      }
                      return true;
                    }));
    new Thread(teller).start();
    return teller;
  }

  /** The lake is all that is left of the last run. */
  private PipelineProcess start(Path file) throws IOException {
    FileUtils.deleteDirectory(lake.resolve("_lockstep/pipelines").toFile());
    return new PipelineProcess(file, "", List.of("-Dexecution.checkpointing.interval=500ms"));
  }

  private static int entriesIn(Server bank) throws IOException {
    return Integer.parseInt(
        bank.with(connection -> Sql.value(connection, "SELECT entries FROM journal")));
  }

  private void awaitEntry(PipelineProcess pipeline, String schema, int entry) throws Exception {
    pipeline.await(
        "entry " + entry,
        () -> {
          assertThatCode(connect::revive).doesNotThrowAnyException();
          return Lakes.rows(lake, schema + ".journal").stream()
              .anyMatch(row -> (int) row.get(1) >= entry);
        });
  }

  /** Returns the states that it has seen, by their last entries. */
  private Set<Integer> auditEachCommit(String schema) throws IOException {
    NavigableSet<Integer> states = new TreeSet<>();
    try (Warehouse warehouse = Warehouse.open(lake.toString())) {
      for (long commit = 1; commit <= warehouse.latest().commit(); commit++) {
        Snapshot snapshot = warehouse.at(commit);
        if (states.isEmpty() && snapshot.tables().isEmpty()) {
          continue;
        }
        assertThat(snapshot.outOfStep()).as("commit %d", commit).isEmpty();
        int entries = (int) Lakes.rows(snapshot, schema + ".journal").get(0).get(1);
        BitSet seen = new BitSet();
        int[] balances = new int[ACCOUNTS];
        for (List<Object> row : Lakes.rows(snapshot, schema + ".history")) {
          seen.set((int) row.get(0));
          balances[(int) row.get(1)] += (int) row.get(2);
        }
        assertThat(List.of(seen.cardinality(), seen.length() - 1))
            .as("commit %d", commit)
            .containsOnly(entries);
        assertThat(Lakes.rows(snapshot, schema + ".accounts"))
            .as("commit %d", commit)
            .hasSize(ACCOUNTS)
            .allMatch(row -> row.get(1).equals(balances[(int) row.get(0)]));
        assertThat(states.higher(entries)).as("commit %d", commit).isNull();
        states.add(entries);
      }
    }
    System.out.printf("Audited %d states, up to entry %d.%n", states.size(), states.last());
    return states;
  }
}
