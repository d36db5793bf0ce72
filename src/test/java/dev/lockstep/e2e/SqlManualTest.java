package dev.lockstep.e2e;

import static dev.lockstep.table.testing.PlainRows.values;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.lockstep.cli.internal.demo.Bank;
import dev.lockstep.cli.internal.demo.ThrowawayPostgres;
import dev.lockstep.committer.testing.Lakes;
import dev.lockstep.source.internal.jdbc.Sql;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.core.execution.JobClient;
import org.apache.flink.table.api.TableEnvironment;
import org.apache.flink.table.api.TableResult;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Runs every example of {@code docs/flink-sql.md}, from top to bottom. */
class SqlManualTest {
  private static final Pattern STATEMENT =
      Pattern.compile("(?s)EXECUTE STATEMENT SET.*?END(?=;)|[^;\\s][^;]*");
  private static final Pattern SET = Pattern.compile("SET '(.*)' = '(.*)'");

  @TempDir Path folder;
  private final Deque<String> examples = new ArrayDeque<>();
  private final Configuration settings = new Configuration();
  private final List<String> setUp = new ArrayList<>();
  private JobClient lastJob;
  private CompletableFuture<?> lastResult;

  @Test
  void everyExampleDoesWhatThePageSays() throws Exception {
    Path lake = folder.resolve("lake");
    for (String address :
        List.of("rest.bind-address", "jobmanager.bind-host", "taskmanager.bind-host")) {
      settings.setString(address, "127.0.0.1");
    }
    settings.setString("restart-strategy.type", "none");
    Files.writeString(
        folder.resolve("customers.json"),
        """
        {"before":null,"after":{"id":1,"name":"Ann"},"op":"c"}
        {"before":null,"after":{"id":2,"name":"Bob"},"op":"c"}
        {"before":{"id":1,"name":"Ann"},"after":{"id":1,"name":"Anna"},"op":"u"}
        {"before":{"id":2,"name":"Bob"},"after":null,"op":"d"}
        """);
    try (ThrowawayPostgres server = ThrowawayPostgres.start()) {
      dev.lockstep.postgres.internal.PostgresServer bank = Bank.create(server, 0).database();
      String page =
          Files.readString(Path.of("../../docs/flink-sql.md"))
              .replace("/data/", folder + "/")
              .replace("'5432'", "'" + bank.port() + "'")
              .replace("'secret'", "'" + server.password() + "'");
      Pattern.compile("(?s)```sql\n(.*?)```")
          .matcher(page)
          .results()
          .forEach(block -> examples.add(block.group(1)));

      runNext("CREATE CATALOG");
      runNext("'connector' = 'lockstep'");
      runNext("STATEMENT SET");
      assertThat(Lakes.rows(lake, "bank.audit")).hasSize(2);
      assertThat(runNext("FOR SYSTEM_TIME"))
          .containsExactlyInAnyOrder(
              "+I[1, 705]", "+I[2, 300]", "+I[1000]", "+I[2]", "+I[ingest, [bank.audit]]");
      assertThat(session().executeSql("SELECT * FROM balances").collect()).toIterable().hasSize(2);
      runNext("sys.restore");
      assertThat(Lakes.rows(lake, "bank.accounts")).hasSize(3).contains(values(1L, 700L));

      runNext("debezium-json");
      until(
          () -> assertThat(Lakes.rows(lake, "bank.customers")).containsExactly(values(1L, "Anna")));

      runNext("postgres-cdc");
      try {
        until(() -> assertThat(Lakes.rows(lake, "bank.mirror")).hasSize(1000));
        bank.run(
            connection ->
                Sql.execute(
                    connection,
                    "DELETE FROM accounts WHERE id > 1; UPDATE accounts SET cents = 7"));
        until(() -> assertThat(Lakes.rows(lake, "bank.mirror")).containsExactly(values(1L, 7L)));
      } finally {
        if (!lastResult.isDone()) {
          lastJob.cancel().get();
          await().atMost(Duration.ofMinutes(1)).until(lastResult::isDone);
        }
      }
    }
    assertThat(examples).isEmpty();
  }

  /** Does for SET what the SQL client does. Returns the rows of the example's queries. */
  private List<String> runNext(String about) throws Exception {
    assertThat(examples.element()).contains(about);
    TableEnvironment session = session();
    List<String> rows = new ArrayList<>();
    for (String statement :
        STATEMENT.matcher(examples.remove()).results().map(MatchResult::group).toList()) {
      Matcher set = SET.matcher(statement);
      if (set.matches()) {
        settings.setString(set.group(1), set.group(2));
        session = session();
        continue;
      }
      TableResult result = session.executeSql(statement);
      if (statement.startsWith("INSERT INTO")) {
        lastJob = result.getJobClient().orElseThrow();
        lastResult = lastJob.getJobExecutionResult();
      }
      if (statement.matches("(?s)(USE|CREATE CATALOG|CREATE TEMPORARY).*")) {
        setUp.add(statement);
      } else if (statement.startsWith("SELECT")) {
        result.collect().forEachRemaining(row -> rows.add(row.toString()));
      }
    }
    return rows;
  }

  private TableEnvironment session() {
    TableEnvironment session = TableEnvironment.create(settings);
    setUp.forEach(session::executeSql);
    return session;
  }

  private void until(org.awaitility.core.ThrowingRunnable assertion) {
    await()
        .atMost(Duration.ofMinutes(1))
        .failFast(() -> lastResult.isCompletedExceptionally() && lastResult.get() == null)
        .untilAsserted(assertion);
  }
}
