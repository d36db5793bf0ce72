package dev.lockstep.jobs;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.awaitility.Awaitility.await;

import dev.lockstep.committer.testing.Lakes;
import dev.lockstep.jobs.internal.demo.ThrowawayPostgres;
import dev.lockstep.jobs.internal.pipeline.PipelineFile;
import dev.lockstep.jobs.internal.postgres.Database;
import dev.lockstep.jobs.internal.postgres.Sql;
import dev.lockstep.jobs.internal.run.PipelineRun;
import dev.lockstep.jobs.testing.PipelineText;
import dev.lockstep.table.LockstepException;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.flink.util.function.ThrowingRunnable;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;

/** A database of its own for each test, on one real server, and a pipeline in this process. */
abstract class PostgresTest {
  private static final AtomicInteger DATABASES = new AtomicInteger();
  static ThrowawayPostgres server;

  @TempDir Path folder;
  Path lake;
  Database database;
  final Map<String, String> flink =
      new HashMap<>(
          Map.of(
              "execution.checkpointing.interval",
              "100ms",
              "restart-strategy.exponential-delay.initial-backoff",
              "50ms"));
  final StringWriter messages = new StringWriter();

  @BeforeAll
  static void startServer() throws IOException {
    server =
        ThrowawayPostgres.start(
            "max_replication_slots = 100",
            "timezone = 'Asia/Kathmandu'",
            "datestyle = 'SQL, DMY'",
            "bytea_output = escape",
            "standard_conforming_strings = off");
  }

  @AfterAll
  static void stopServer() {
    server.close();
  }

  @BeforeEach
  void createDatabase() throws IOException {
    lake = folder.resolve("lake");
    database = server.createDatabase("db" + DATABASES.incrementAndGet());
  }

  /** Each statement is a transaction, or several statements in one. */
  void sql(String... statements) throws IOException {
    for (String statement : statements) {
      database.run(connection -> Sql.execute(connection, statement));
    }
  }

  String value(String query) throws IOException {
    return database.with(connection -> Sql.value(connection, query));
  }

  String pipeline(String... sourceLines) {
    return PipelineText.of(database, lake, sourceLines);
  }

  PipelineRun prepare(String pipeline, boolean reload) throws IOException {
    Path file = Files.writeString(folder.resolve("pipeline.yaml"), pipeline);

    return new PipelineRun(
        PipelineFile.read(file, Map.of("PGPASSWORD", server.password()), Map.of()),
        flink,
        reload,
        new PrintWriter(messages, true));
  }

  Running start(String... sourceLines) throws IOException {
    return new Running(prepare(pipeline(sourceLines), false));
  }

  List<List<Object>> rows(String table) throws IOException {
    return Files.exists(lake.resolve("_lockstep/warehouse.json"))
        ? Lakes.rows(lake, table)
        : List.of();
  }

  /** A run on a thread of its own. Closing stops it as Ctrl-C would. */
  final class Running implements AutoCloseable {
    private final CompletableFuture<Void> stop = new CompletableFuture<>();
    private final FutureTask<Void> task;
    private boolean failureExpected;

    Running(PipelineRun run) {
      task =
          new FutureTask<>(
              () -> {
                run.run(() -> stop);
                return null;
              });
      new Thread(task).start();
    }

    void until(ThrowingRunnable<Exception> assertion) {
      await()
          .pollInterval(Duration.ofMillis(25))
          .atMost(Duration.ofMinutes(2))
          .failFast(() -> task.isDone() && task.get() == null)
          .untilAsserted(assertion::run);
    }

    @SafeVarargs
    final void awaitRows(String table, List<Object>... expected) {
      until(() -> assertThat(rows(table)).containsExactlyInAnyOrder(expected));
    }

    /** Waits for the run to fail by itself, and returns its message. */
    String failure() {
      String message = failureAfterRestarts();
      assertThat(messages.toString()).doesNotContain("Restarting");
      return message;
    }

    String failureAfterRestarts() {
      failureExpected = true;
      Throwable thrown = catchThrowable(() -> task.get(2, TimeUnit.MINUTES));
      assertThat(thrown).cause().isInstanceOf(LockstepException.class);
      return thrown.getCause().getMessage();
    }

    @Override
    public void close() throws Exception {
      stop.complete(null);
      if (!failureExpected) {
        task.get();
      }
    }
  }
}
