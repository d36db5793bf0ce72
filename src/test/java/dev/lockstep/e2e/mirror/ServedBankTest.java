package dev.lockstep.e2e.mirror;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.cli.internal.demo.Bank;
import dev.lockstep.cli.internal.demo.PipelineProcess;
import dev.lockstep.cli.internal.demo.Tellers;
import dev.lockstep.cli.internal.demo.ThrowawayPostgres;
import dev.lockstep.cli.testing.Outcome;
import dev.lockstep.committer.internal.state.Timeline;
import dev.lockstep.committer.testing.Lakes;
import dev.lockstep.server.internal.LakeServer;
import dev.lockstep.table.internal.config.Options;
import dev.lockstep.table.internal.storage.LocalStorage;
import dev.lockstep.table.testing.Installed;
import dev.lockstep.table.testing.Seeds;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/**
 * Other engines read a bank through the catalog while a pipeline ingests, compacts, reloads and
 * cleans it.
 */
class ServedBankTest {
  private static final int READS = Integer.getInteger("reads", 8);
  private static final int READS_BETWEEN_RELOADS = 20;

  /** A load that has not been seen by then was missed. */
  private static final int COMMITS_UNTIL_A_LOAD = 30;

  /** A transfer changes both of these sums by the same amount. */
  private static final String OF_ACCOUNTS =
      "SELECT sum(id * (cents - 100000)) FROM %sbank.accounts";

  private static final String OF_AUDIT =
      "SELECT coalesce(sum(cents * (payee - payer)), 0) FROM %sbank.audit";

  private static final String UNBALANCED =
      """
      SELECT count(*) FROM %1$sbank.accounts a
      LEFT JOIN (SELECT payer, sum(cents) AS cents FROM %1$sbank.audit GROUP BY payer) paid ON payer = a.id
      LEFT JOIN (SELECT payee, sum(cents) AS cents FROM %1$sbank.audit GROUP BY payee) got ON payee = a.id
      WHERE a.cents + coalesce(paid.cents, 0) - coalesce(got.cents, 0) <> 100000\
      """;

  /** An engine's connection to the catalog. A query has a place for the catalog's name. */
  private interface Client {
    Object value(String query) throws IOException;
  }

  @TempDir Path folder;
  private Path lake;

  @Test
  @Timeout(value = 15, unit = TimeUnit.MINUTES)
  void slowReadsOfTwoTablesBalanceInEachEngine() throws Exception {
    lake = folder.resolve("lake");
    Timeline timeline = Timeline.create(new LocalStorage(lake));
    Lakes.configure(lake, Map.of("retention.time", "1s", "retention.min-commits", "1"));
    try (ThrowawayPostgres postgres = ThrowawayPostgres.start();
        LakeServer server = serve()) {
      Bank bank = Bank.create(postgres, 0);
      Path file =
          Files.writeString(
              folder.resolve("pipeline.yaml"),
              bank.pipeline()
                  .replace("./lake", lake.toString())
                  .replace(
                      "  slot.name", "  scan.incremental.snapshot.chunk.size: 3\n  slot.name"));
      try (Tellers unused = new Tellers(bank, 20, Seeds.one(), id -> {});
          PipelineProcess pipeline =
              new PipelineProcess(
                  file, postgres.password(), List.of("-Dexecution.checkpointing.interval=500ms"))) {
        pipeline.await(
            "its snapshot",
            () ->
                !Lakes.rows(lake, "bank.accounts").isEmpty()
                    && !Lakes.rows(lake, "bank.audit").isEmpty());
        Set<Object> sums = new HashSet<>();
        int duringLoads = 0;
        for (int read = 0; read < READS || duringLoads == 0; read++) {
          if (read % READS_BETWEEN_RELOADS == 1) {
            long asked = timeline.latest().head().number();
            Outcome.of("reload", file, "bank.accounts").lines();
            pipeline.await(
                "the load",
                () ->
                    isLoading(timeline)
                        || timeline.latest().head().number() > asked + COMMITS_UNTIL_A_LOAD);
          }
          if (read % READS_BETWEEN_RELOADS == 4) {
            pipeline.await("the load's end", () -> !isLoading(timeline));
          }
          boolean loading = isLoading(timeline);
          List<Client> clients = connect(server.uri(), read);
          List<Object> first = values(clients, OF_ACCOUNTS);
          duringLoads += loading && isLoading(timeline) ? 1 : 0;
          long commit = timeline.latest().head().number();
          pipeline.await("a commit", () -> timeline.latest().head().number() > commit);
          Outcome.of("clean", "-w", lake).lines();
          assertThat(values(clients, OF_AUDIT)).as("read %d", read).isEqualTo(first);
          if (read % READS_BETWEEN_RELOADS == 1) {
            assertThat(values(clients, UNBALANCED)).containsOnly("0");
          }
          sums.addAll(first);
        }
        System.out.printf(
            "%d reads, %d of which all engines began during a load, of %d different states%n",
            READS, duringLoads, sums.size());

        assertThat(sums).hasSizeGreaterThan(READS / 2);
        assertThat(pipeline.output()).doesNotContain("Restarting");
      }
    }
  }

  @Test
  void theManualsRecipesGiveTheBanksTotal() throws Exception {
    lake = folder.resolve("lake");
    Outcome.of(
            "sql",
            "-w",
            lake,
            "-e",
            """
            CREATE SCHEMA bank;
            CREATE TABLE bank.accounts (id BIGINT PRIMARY KEY, cents BIGINT);
            INSERT INTO bank.accounts VALUES (17, 1000), (42, 500);
            CREATE TABLE bank.audit (payer BIGINT, payee BIGINT, cents BIGINT)\
            """)
        .lines();
    try (LakeServer server = serve()) {
      String manual =
          Files.readString(Path.of("../../docs/server.md"))
              .replace("localhost:8181", "127.0.0.1:" + server.uri().getPort())
              .replace("localhost:5433", "127.0.0.1:" + server.sqlPort())
              .replace(
                  "bank@1200",
                  "bank@" + Timeline.open(new LocalStorage(lake)).latest().head().number());
      List<Object> totals = new ArrayList<>();
      for (MatchResult recipe :
          Pattern.compile("(?s)```(python|sql)\n(.*?)```").matcher(manual).results().toList()) {
        if (recipe.group(1).equals("python")) {
          Process python =
              new ProcessBuilder(
                      Installed.program("LOCKSTEP_TEST_CLIENTS", "python").toString(),
                      "-c",
                      recipe.group(2))
                  .redirectErrorStream(true)
                  .start();
          totals.add(new String(python.getInputStream().readAllBytes(), UTF_8).strip());
          continue;
        }
        for (String statement : recipe.group(2).split(";\n")) {
          Shown shown =
              recipe.group(2).contains("spark")
                  ? OutsideReader.spark(statement)
                  : OutsideReader.trino(statement);
          totals.addAll(statement.startsWith("SELECT") ? shown.rows().get(0) : List.of());
        }
      }
      assertThat(totals).hasSize(6).containsOnly("1500");
    }
  }

  private static boolean isLoading(Timeline timeline) throws IOException {
    return !timeline.latest().outOfStep().isEmpty();
  }

  private LakeServer serve() throws IOException {
    return new LakeServer(lake.toString(), Options.NONE, "127.0.0.1", 0, 0);
  }

  private static List<Object> values(List<Client> clients, String query) throws IOException {
    List<Object> values = new ArrayList<>();
    for (Client client : clients) {
      values.add(client.value(query));
    }
    return values;
  }

  /** Each is given nothing but the address, and what it needs to read local files. */
  private static List<Client> connect(URI address, long number) throws IOException {
    String name = "served" + number;
    for (String setting :
        List.of(" = org.apache.iceberg.spark.SparkCatalog", ".type = rest", ".uri = " + address)) {
      OutsideReader.spark("SET spark.sql.catalog." + name + setting);
    }
    OutsideReader.trino("DROP CATALOG IF EXISTS \"served%d\"".formatted(number - 1));
    OutsideReader.trino(
        """
        CREATE CATALOG %s USING iceberg WITH ("iceberg.catalog.type" = 'rest', "iceberg.rest-catalog.uri" = '%s',
          "fs.local.enabled" = 'true', "local.location" = '/')\
        """
            .formatted(name, address));
    return List.of(
        query -> only(OutsideReader.spark(query.formatted(name + "."))),
        query -> only(OutsideReader.trino(query.formatted(name + "."))),
        query ->
            only(
                Shown.of(
                    ReaderProcess.python("clients")
                        .ask("catalog", address + "\n" + query.formatted(""), number))));
  }

  private static Object only(Shown shown) {
    return shown.rows().get(0).get(0);
  }
}
