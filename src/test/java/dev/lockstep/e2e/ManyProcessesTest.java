package dev.lockstep.e2e;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.lockstep.cli.testing.Outcome;
import dev.lockstep.committer.Transactions;
import dev.lockstep.committer.testing.Lakes;
import dev.lockstep.committer.testing.Ledger;
import dev.lockstep.lock.testing.Ensemble;
import dev.lockstep.table.testing.ChildJvm;
import dev.lockstep.table.testing.Seeds;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Writers in separate JVMs on the same keys, of which one is killed and one is frozen. */
class ManyProcessesTest {
  @TempDir Path folder;
  private final List<Worker> workers = new ArrayList<>();

  @AfterEach
  void killWorkers() {
    workers.forEach(worker -> worker.process.destroyForcibly());
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "optimistic optimistic optimistic",
        "pessimistic pessimistic pessimistic",
        "pessimistic pessimistic optimistic",
        "optimistic pessimistic pessimistic"
      })
  void theTablesEndRight(String modes) throws Exception {
    long seed = Seeds.one();
    Path lake = folder.resolve("lake");
    Ledger.define(Transactions.open(lake.toString(), Map.of()));
    try (Ensemble ensemble = new Ensemble(folder.resolve("zookeeper"))) {
      for (String mode : modes.split(" ")) {
        workers.add(
            new Worker(
                lake, "worker" + workers.size(), mode, ensemble.url(), seed + workers.size()));
      }
      Worker killed = workers.get(0);
      Worker frozen = workers.get(1);
      Worker steady = workers.get(2);
      workers.forEach(Worker::awaitProgress);

      killed.haltInTransaction();
      killed.process.destroyForcibly().waitFor();
      frozen.haltInTransaction();
      frozen.signal("STOP");
      await()
          .atMost(Duration.ofMinutes(1))
          .until(
              () ->
                  !Outcome.of("locks", "-w", lake, "-o", "lock.zookeeper.url=" + ensemble.url())
                      .lines()
                      .toString()
                      .contains("worker1"));
      steady.awaitProgress();
      frozen.signal("CONT");
      frozen.tell("go");
      frozen.awaitProgress();

      for (Worker worker : List.of(frozen, steady)) {
        worker.process.getOutputStream().close();
        assertThat(worker.process.waitFor()).as("%s", worker.lines()).isZero();
      }
    }
    List<Object> acknowledged =
        workers.stream()
            .flatMap(worker -> worker.lines().stream())
            .filter(line -> line.startsWith("worker"))
            .<Object>map(line -> line)
            .toList();
    assertThat(Ledger.audit(lake)).containsExactlyInAnyOrderElementsOf(acknowledged);
    assertThat(
            Lakes.rows(lake, "db.counters").stream()
                .filter(row -> !row.get(0).equals(0L))
                .map(row -> row.get(1)))
        .containsExactlyInAnyOrderElementsOf(acknowledged);
    assertThat(Lakes.faults(lake)).isEmpty();
  }

  private final class Worker {
    final Process process;
    final Path output;

    Worker(Path lake, String name, String mode, String url, long seed) throws IOException {
      output = folder.resolve(name + ".out");
      process =
          ChildJvm.of(
                  "-XX:TieredStopAtLevel=1",
                  LedgerProcess.class.getName(),
                  lake.toString(),
                  name,
                  mode,
                  url,
                  Long.toString(seed))
              .redirectErrorStream(true)
              .redirectOutput(output.toFile())
              .start();
    }

    void awaitProgress() {
      int wanted = lines().size() + 5;
      await().atMost(Duration.ofMinutes(2)).until(() -> lines().size() >= wanted);
      assertThat(lines()).noneMatch(line -> line.contains("Exception"));
    }

    /** In pessimistic mode it then holds its locks. */
    void haltInTransaction() throws IOException {
      tell("halt");
      await().atMost(Duration.ofMinutes(2)).until(() -> lines().contains("halted"));
    }

    void tell(String order) throws IOException {
      process.getOutputStream().write((order + "\n").getBytes(UTF_8));
      process.getOutputStream().flush();
    }

    void signal(String name) throws Exception {
      assertThat(
              new ProcessBuilder("sh", "-c", "kill -" + name + " " + process.pid())
                  .start()
                  .waitFor())
          .isZero();
    }

    List<String> lines() {
      return org.assertj.core.util.Files.linesOf(output.toFile(), UTF_8);
    }
  }
}
