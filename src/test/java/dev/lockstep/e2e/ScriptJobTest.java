package dev.lockstep.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.lockstep.cli.testing.Outcome;
import dev.lockstep.committer.testing.Lakes;
import dev.lockstep.jobs.Application;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A script that is deployed together with the pipeline whose table it reads. */
class ScriptJobTest {
  @TempDir Path folder;

  @Test
  void itWaitsForAMissingTableOnlyIfToldTo() throws Exception {
    Path lake = folder.resolve("lake");
    String script =
        Files.writeString(
                folder.resolve("script.sql"),
                """
                SET 'execution.runtime-mode' = 'batch';
                SET 'rest.bind-address' = '127.0.0.1';
                SET 'jobmanager.bind-host' = '127.0.0.1';
                SET 'taskmanager.bind-host' = '127.0.0.1';
                CREATE CATALOG lake WITH ('type' = 'lockstep', 'warehouse' = '%s');
                USE CATALOG lake;
                CREATE TABLE IF NOT EXISTS total (cents BIGINT);
                INSERT INTO total SELECT SUM(cents) FROM bank.audit;
                """
                    .formatted(lake))
            .toString();
    assertThatThrownBy(() -> Application.main(new String[] {"sql", script}))
        .hasMessageContainingAll("line 8", "'bank' not found");

    FutureTask<Void> submission =
        new FutureTask<>(
            () -> {
              Application.main(new String[] {"sql", script, "--wait-for-tables"});
              return null;
            });
    Thread thread = new Thread(submission);
    thread.start();
    await()
        .atMost(Duration.ofMinutes(1))
        .until(
            () ->
                Arrays.stream(thread.getStackTrace())
                    .anyMatch(frame -> frame.getMethodName().equals("sleep")));
    Outcome.of(
            "sql",
            "-w",
            lake,
            "-e",
            "CREATE SCHEMA bank; CREATE TABLE bank.loading (cents BIGINT); INSERT INTO bank.loading"
                + " VALUES (3), (4); ALTER TABLE bank.loading RENAME TO audit")
        .lines();

    submission.get();
    await()
        .atMost(Duration.ofMinutes(1))
        .untilAsserted(
            () -> assertThat(Lakes.rows(lake, "default.total")).containsExactly(List.of(7L)));
  }
}
