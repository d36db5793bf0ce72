package dev.lockstep.e2e;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.cli.testing.Outcome;
import dev.lockstep.lock.testing.Ensemble;
import dev.lockstep.server.internal.LakeServer;
import dev.lockstep.table.internal.config.Options;
import dev.lockstep.table.testing.Installed;
import dev.lockstep.table.testing.Seeds;
import java.io.IOException;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Stock clients of PostgreSQL, on the SQL port of a server. */
class ClientsTest {
  private static final int TRANSFERS_EACH = 5;

  @TempDir Path folder;
  private Path lake;
  private LakeServer server;

  @BeforeEach
  void openWallets() throws IOException {
    lake = folder.resolve("lake");
    sql(
        """
        CREATE TABLE wallets (owner BIGINT PRIMARY KEY, cents BIGINT NOT NULL);
        CREATE TABLE moves (payer BIGINT, payee BIGINT, cents BIGINT, at TIMESTAMP);
        INSERT INTO wallets VALUES\
        """
            + IntStream.range(0, 20).mapToObj("(%d, 100000)"::formatted).collect(joining(", ")));
    serve(Map.of());
  }

  @AfterEach
  void stop() throws IOException {
    server.close();
  }

  @ParameterizedTest
  @ValueSource(strings = {"psycopg", "odbc", "pandas"})
  void aPythonClientWritesReadsAndLists(String client) throws Exception {
    assertThat(python(client).lines()).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(strings = {"optimistic", "pessimistic"})
  void sixteenClientsTransferAtOnce(String mode) throws Exception {
    try (Ensemble zooKeeper = new Ensemble(folder)) {
      server.close();
      serve(
          mode.equals("optimistic")
              ? Map.of("transaction.conflicts", "row")
              : Map.of("concurrency.mode", mode, "lock.zookeeper.url", zooKeeper.url()));
      System.out.println(
          mode + " conflicts: " + python("transfers", Seeds.one(), TRANSFERS_EACH).lines());
      server.close();
    }
    assertThat(
            sql(
                """
                SELECT count(*) FROM moves;
                SELECT count(*) FROM wallets WHERE cents = 100000
                  + (SELECT coalesce(sum(cents), 0) FROM moves WHERE payee = owner) - (SELECT coalesce(sum(cents), 0) FROM moves WHERE payer = owner)\
                """))
        .containsSubsequence(Integer.toString(16 * TRANSFERS_EACH), "20");
  }

  @Test
  void aClientThatIsKilledFreesItsLocks() throws Exception {
    try (Ensemble zooKeeper = new Ensemble(folder)) {
      server.close();
      serve(Map.of("concurrency.mode", "pessimistic", "lock.zookeeper.url", zooKeeper.url()));
      Process holder = new ProcessBuilder(psql()).start();
      try (Writer input = holder.outputWriter(UTF_8)) {
        input.write("BEGIN; DELETE FROM wallets; SELECT count(*) FROM wallets;\n");
        input.flush();
        assertThat(holder.inputReader(UTF_8).readLine()).isEqualTo("0");
        holder.destroyForcibly().waitFor();
      }
      assertThat(
              script("DELETE FROM wallets WHERE owner = 1; SELECT count(*) FROM wallets;").lines())
          .containsExactly("19");
      server.close();
    }
  }

  /** It sends a block's statements one by one, and goes on after an error. */
  @Test
  void psqlRunsBlocksAndTransactions() throws Exception {
    Outcome outcome =
        script(
            """
            BEGIN ATOMIC
              UPDATE wallets SET cents = cents + 1 WHERE owner = 1;
              ASSERT FALSE AS 'overdrawn';
              UPDATE wallets SET cents = cents + 10 WHERE owner = 1;
            END;
            BEGIN ATOMIC
              UPDATE wallets SET cents = 1x WHERE owner = 1;
              UPDATE wallets SET cents = cents + 10 WHERE owner = 1;
            END;
            BEGIN ATOMIC
              DECLARE n INT DEFAULT 100;
              IF n > 0 THEN UPDATE wallets SET cents = cents + n WHERE owner = 1; END IF;
              SELECT n;
            END;
            BEGIN; DELETE FROM wallets; ROLLBACK;
            BEGIN; UPDATE wallets SET cents = cents + 1000 WHERE owner = 1; COMMIT;
            SELECT cents FROM wallets WHERE owner = 1;
            """);
    assertThat(outcome.lines()).containsExactly("100", "101100");
    assertThat(outcome.err()).contains("overdrawn", "not a number");
  }

  @Test
  void psqlListsTablesAndColumns() throws Exception {
    Outcome outcome = script("\\dn\n\\dt\n\\d wallets\n");
    assertThat(outcome.err()).isEmpty();
    assertThat(outcome.lines())
        .contains(
            "default|lockstep",
            "default|moves|table|lockstep",
            "owner|bigint||not null|",
            "cents|bigint||not null|");
  }

  private void serve(Map<String, String> options) throws IOException {
    server =
        new LakeServer(
            lake.toString(), Options.parse(options, LakeServer.OPTIONS), "127.0.0.1", 0, 0);
  }

  private List<String> sql(String script) {
    return Outcome.of("sql", "-w", lake, "--format", "csv", "-e", script).lines();
  }

  private List<String> psql() {
    return List.of(
        Installed.program("LOCKSTEP_TEST_POSTGRES_18", "psql").toString(),
        "-XAtq",
        "-h",
        "127.0.0.1",
        "-p",
        Integer.toString(server.sqlPort()));
  }

  private Outcome script(String text) throws Exception {
    return Dist.execute(
        folder,
        Map.of(),
        Stream.concat(
                psql().stream(),
                Stream.of("-f", Files.writeString(folder.resolve("script.sql"), text)))
            .toList());
  }

  private Outcome python(String scenario, Object... arguments) throws Exception {
    Path script = Path.of(System.getProperty("lockstep.readers"), "python/clients.py");
    return Dist.execute(
        folder,
        Map.of(),
        Stream.concat(
                Stream.of(
                    Installed.program("LOCKSTEP_TEST_CLIENTS", "python"),
                    script,
                    scenario,
                    server.sqlPort()),
                Stream.of(arguments))
            .toList());
  }
}
