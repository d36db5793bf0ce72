package dev.lockstep.e2e;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.lockstep.cli.internal.demo.Bank;
import dev.lockstep.cli.internal.demo.PipelineProcess;
import dev.lockstep.cli.internal.demo.Tellers;
import dev.lockstep.cli.internal.demo.ThrowawayPostgres;
import dev.lockstep.committer.Snapshot;
import dev.lockstep.committer.Warehouse;
import dev.lockstep.committer.internal.timeline.Action;
import dev.lockstep.committer.testing.Lakes;
import dev.lockstep.table.testing.ChildJvm;
import dev.lockstep.table.testing.Seeds;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.Statement;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Sixteen SQL clients share two tables with a pipeline and its compaction, and are killed. */
class SqlBankTest {
  private static final int PROCESSES = 4;
  private static final int TRANSFERS_EACH = 3;

  @TempDir Path folder;

  private final long seed = Seeds.one();
  private final List<Process> processes = new ArrayList<>();

  @AfterEach
  void endProcesses() {
    processes.forEach(Process::destroyForcibly);
  }

  @Test
  void everyCommitBalancesAndEachAcknowledgedTransferIsThereOnce() throws Exception {
    Path lake = folder.resolve("lake");
    String url = "jdbc:lockstep:" + lake + "?transaction.conflicts=row";
    try (ThrowawayPostgres server = ThrowawayPostgres.start()) {
      Bank bank = Bank.create(server, 0);
      try (Tellers unused = new Tellers(bank, 10, seed, id -> {});
          PipelineProcess pipeline =
              new PipelineProcess(
                  Files.writeString(folder.resolve("pipeline.yaml"), bank.pipeline()),
                  server.password(),
                  List.of("-Dexecution.checkpointing.interval=1s"))) {
        pipeline.await("the log", () -> pipeline.output().contains("streaming"));
        try (Connection connection = DriverManager.getConnection(url);
            Statement statement = connection.createStatement()) {
          statement.execute(
              "INSERT INTO bank.accounts SELECT -id, 100000 FROM bank.accounts WHERE id BETWEEN 1"
                  + " AND "
                  + SqlTellers.ACCOUNTS);
        }
        long opened = Lakes.timeline(lake).size();
        while (processes.size() < PROCESSES) {
          start(url);
        }
        awaitTransfers(0, PROCESSES);
        for (int killed = 0; killed < 2; killed++) {
          processes.get(killed).destroyForcibly().waitFor();
          start(url);
        }
        awaitTransfers(2, PROCESSES + 2);
        pipeline.await(
            "compactions and ingests among the transfers",
            () ->
                Stream.of(Action.COMPACTION, Action.INGEST)
                    .allMatch(action -> hasSince(lake, action, opened)));
        for (Process process : processes) {
          process.destroyForcibly().waitFor();
        }
        assertThat(pipeline.output()).doesNotContain("Restarting");
      }
    }
    assertEveryCommitBalances(lake);
    List<Object> audited = Lakes.rows(lake, "bank.audit").stream().map(row -> row.get(0)).toList();
    assertThat(audited).doesNotHaveDuplicates();
    for (int process = 0; process < processes.size(); process++) {
      assertThat(audited).containsAll(acknowledged(process));
    }
    assertThat(Lakes.faults(lake)).isEmpty();
  }

  private void start(String url) throws IOException {
    processes.add(
        ChildJvm.of(
                "-Xmx256m",
                "-XX:+UseSerialGC",
                "-XX:TieredStopAtLevel=1",
                SqlTellers.class.getName(),
                url,
                Integer.toString(processes.size()),
                Long.toString(seed))
            .redirectOutput(output(processes.size()).toFile())
            .redirectError(ProcessBuilder.Redirect.INHERIT)
            .start());
  }

  /** Until each client of some processes has made a few. */
  private void awaitTransfers(int from, int to) {
    await()
        .atMost(Duration.ofMinutes(3))
        .failFast(() -> !processes.subList(from, to).stream().allMatch(Process::isAlive))
        .untilAsserted(
            () -> {
              for (int process = from; process < to; process++) {
                assertThat(
                        acknowledged(process).stream()
                            .collect(groupingBy(id -> id / 1_000_000, Collectors.counting()))
                            .values())
                    .hasSize(SqlTellers.CLIENTS)
                    .allMatch(count -> count >= TRANSFERS_EACH);
              }
            });
  }

  /** A kill may have cut the last line. */
  private List<Long> acknowledged(int process) throws IOException {
    String text = Files.readString(output(process));
    return text.substring(0, text.lastIndexOf('\n') + 1).lines().map(Long::valueOf).toList();
  }

  private Path output(int process) {
    return folder.resolve("acknowledged" + process);
  }

  private static boolean hasSince(Path lake, Action action, long commit) {
    try {
      return Lakes.completed(lake, action).stream().anyMatch(line -> line.commit() > commit);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Each balance is what the audit rows make it. */
  private static void assertEveryCommitBalances(Path lake) throws IOException {
    try (Warehouse warehouse = Warehouse.open(lake.toString())) {
      for (long commit = 1; commit <= warehouse.latest().commit(); commit++) {
        Snapshot snapshot = warehouse.at(commit);
        Map<Object, Long> opening =
            Lakes.rows(snapshot, "bank.accounts").stream()
                .collect(toMap(row -> row.get(0), row -> (Long) row.get(1)));
        for (List<Object> move : Lakes.rows(snapshot, "bank.audit")) {
          opening.merge(move.get(1), (Long) move.get(3), Long::sum);
          opening.merge(move.get(2), -(Long) move.get(3), Long::sum);
        }
        assertThat(Set.copyOf(opening.values())).as("commit %d", commit).isSubsetOf(100_000L);
      }
    }
  }
}
