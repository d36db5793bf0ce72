package dev.lockstep.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.awaitility.Awaitility.await;

import dev.lockstep.cli.internal.demo.Pace;
import dev.lockstep.cli.testing.Comparison;
import dev.lockstep.cli.testing.Outcome;
import dev.lockstep.committer.Warehouse;
import dev.lockstep.committer.internal.state.Timeline;
import dev.lockstep.committer.internal.timeline.Operation;
import dev.lockstep.committer.testing.Lakes;
import dev.lockstep.jobs.internal.pipeline.PipelineFile;
import dev.lockstep.jobs.internal.run.PipelineRun;
import dev.lockstep.server.internal.status.StatusRow;
import dev.lockstep.source.internal.jdbc.Server;
import dev.lockstep.source.internal.jdbc.Sql;
import dev.lockstep.source.internal.load.Reload;
import dev.lockstep.table.LockstepException;
import dev.lockstep.table.TableName;
import dev.lockstep.table.internal.storage.LocalStorage;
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
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.flink.util.function.ThrowingRunnable;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.io.TempDir;

/** A database of its own for each test, on a real server, and a pipeline in this process. */
@Tag("server")
abstract class PipelineTest {
  static final AtomicInteger DATABASES = new AtomicInteger();

  private static final Pattern CURE =
      Pattern.compile("(?m)(?:Run|run:) ([A-Z]{3}.*?)(?:, or |, and |\\. [A-Z]|\\.?\\s*$)");

  @TempDir Path folder;
  Path lake;
  String hashSecret = "a-secret-of-this-test";
  final Map<String, String> flink =
      new HashMap<>(
          Map.of(
              "execution.checkpointing.interval",
              "100ms",
              "restart-strategy.exponential-delay.initial-backoff",
              "50ms"));
  final StringWriter messages = new StringWriter();

  @BeforeEach
  void nameLake() {
    lake = folder.resolve("lake");
  }

  /** Its sessions are in the test's own schema. */
  abstract Server source();

  /** The first part of the tables' names. */
  abstract String schema();

  abstract String password();

  abstract String pipeline(String... sourceLines);

  /** Ends the pipeline's connections, and returns whether it had any. */
  abstract boolean cutConnections() throws IOException;

  /** Each statement is a transaction, or several statements in one. */
  void sql(String... statements) throws IOException {
    for (String statement : statements) {
      source().run(connection -> Sql.execute(connection, statement));
    }
  }

  String value(String query) throws IOException {
    return source().with(connection -> Sql.value(connection, query));
  }

  PipelineRun prepare(String pipeline, boolean reload) throws IOException {
    return prepare(pipeline, Reload.of(reload, List.of()));
  }

  PipelineRun prepare(String pipeline, Reload reload) throws IOException {
    Path file = Files.writeString(folder.resolve("pipeline.yaml"), pipeline);

    return new PipelineRun(
        PipelineFile.read(
            file, Map.of("PGPASSWORD", password(), "HASH_SECRET", hashSecret), Map.of()),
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

  Running startWith(String pipeline) throws IOException {
    return new Running(prepare(pipeline, false));
  }

  /** What is refused before anything is created. */
  String refusal(String pipeline) {
    Throwable thrown =
        catchThrowable(
            () ->
                prepare(pipeline, false)
                    .run(
                        () -> {
                          throw new AssertionError("It was not refused.");
                        }));
    assertThat(thrown).isInstanceOf(LockstepException.class);
    assertThat(lake).doesNotExist();
    return thrown.getMessage();
  }

  /** A column of a table, as the command line prints it. */
  List<String> printed(String table, String column) {
    return Outcome.of(
            "scan", "-w", lake, schema() + "." + table, "--columns", column, "--format", "json")
        .lines();
  }

  /** The rows of a query on the lake, each with commas between its values. */
  List<String> query(String sql) {
    List<String> lines = Outcome.of("sql", "-w", lake, "--format", "csv", "-e", sql).lines();
    return lines.subList(1, lines.size());
  }

  /** The names of a lake table's columns. */
  List<String> columns(String table) throws IOException {
    try (Warehouse warehouse = Warehouse.open(lake.toString())) {
      return warehouse.latest(table).table(table).definition().rowType().getFieldNames();
    }
  }

  /** How often the rows of a table have been replaced by a load. */
  long reloads(String table) throws IOException {
    try (Timeline timeline = Timeline.open(new LocalStorage(lake))) {
      int id = timeline.latest().table(new TableName(schema(), table)).orElseThrow().id();
      return reloads(operation -> operation.table() == id);
    }
  }

  private long reloads(Predicate<Operation> counted) throws IOException {
    try (Timeline timeline = Timeline.open(new LocalStorage(lake))) {
      return timeline.latest().commitsAfter(0).stream()
          .flatMap(commit -> commit.instants().stream())
          .flatMap(instant -> instant.operations().stream())
          .filter(
              operation ->
                  operation instanceof Operation.Hold hold && hold.replaces() && counted.test(hold))
          .count();
    }
  }

  /** What {@code lockstep status} says of a table. */
  StatusRow status(String table) throws IOException {
    assertThat(lake.resolve("_lockstep/warehouse.json")).exists();
    try (Timeline timeline = Timeline.open(new LocalStorage(lake))) {
      List<StatusRow> rows =
          StatusRow.readAll(timeline).stream()
              .filter(row -> (schema() + "." + table).equals(row.table()))
              .toList();
      assertThat(rows).as("the status of %s", table).hasSize(1);
      return rows.get(0);
    }
  }

  /** The lake has just the source's tables, with their columns and rows. They must print alike. */
  void assertInStep() throws IOException {
    assertThat(lake.resolve("_lockstep/warehouse.json")).exists();
    Comparison.assertEqual(source(), schema(), lake);
  }

  /** Runs a command on the file of the last run, with the password written out. */
  Outcome command(String name, Object... arguments) throws IOException {
    Path file =
        Files.writeString(
            folder.resolve("plain.yaml"),
            Files.readString(folder.resolve("pipeline.yaml"))
                .replace("${PGPASSWORD}", password())
                .replace("${HASH_SECRET}", hashSecret));
    return Outcome.of(Stream.concat(Stream.of(name, file), Stream.of(arguments)).toArray());
  }

  /** Runs every statement that a message advises, as the administrator. */
  void cure(String message) throws IOException {
    List<String> cures = CURE.matcher(message).results().map(cure -> cure.group(1)).toList();
    assertThat(cures).as("the cures in: %s", message).isNotEmpty();
    sql(cures.toArray(String[]::new));
  }

  /** A run on a thread of its own. Closing stops it as Ctrl-C would. */
  final class Running implements AutoCloseable {
    private final CompletableFuture<Void> stop = new CompletableFuture<>();
    private final CompletableFuture<Void> checked = new CompletableFuture<>();
    private final FutureTask<Void> task;
    private boolean failureExpected;

    Running(PipelineRun run) {
      task =
          new FutureTask<>(
              () -> {
                run.run(
                    () -> {
                      checked.complete(null);
                      return stop;
                    });
                return null;
              });
      new Thread(task).start();
    }

    void until(ThrowingRunnable<Exception> assertion) {
      Pace pace = new Pace();
      await()
          .pollInterval((polls, previous) -> pace.nextRest())
          .atMost(Duration.ofSeconds(Integer.getInteger("patience", 120)))
          .failFast(() -> task.isDone() && task.get() == null)
          .untilAsserted(assertion::run);
    }

    @SafeVarargs
    final void awaitRows(String table, List<Object>... expected) {
      until(() -> assertThat(rows(table)).containsExactlyInAnyOrder(expected));
    }

    void awaitQuery(String sql, String... expected) {
      until(() -> assertThat(query(sql)).as(sql).containsExactlyInAnyOrder(expected));
    }

    /** Waits for a table to get into a state, and returns the reason and the cure. */
    String awaitState(String table, String state) {
      AtomicReference<StatusRow> seen = new AtomicReference<>();
      until(
          () -> {
            seen.set(status(table));
            assertThat(seen.get().state()).as("%s", seen).isEqualTo(state);
          });
      return seen.get().reason() + " " + seen.get().cure();
    }

    /** Runs statements, and waits until the lake equals the source. */
    void follow(String... statements) throws IOException {
      sql(statements);
      until(PipelineTest.this::assertInStep);
    }

    /** The same, and holds that no table was loaded again for them. */
    void followWithoutLoads(String... statements) throws IOException {
      long before = reloads(operation -> true);
      follow(statements);
      assertThat(reloads(operation -> true))
          .as("loads after %s", List.of(statements))
          .isEqualTo(before);
    }

    /** Waits for the checks to end first, since a failure among them rightly ends the run. */
    void cutConnections() {
      until(() -> assertThat(checked).isDone());
      until(() -> assertThat(PipelineTest.this.cutConnections()).isTrue());
    }

    void awaitEnd() throws Exception {
      task.get(2, TimeUnit.MINUTES);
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
