package dev.lockstep.e2e;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.cli.internal.demo.PipelineProcess;
import dev.lockstep.cli.internal.demo.ThrowawayPostgres;
import dev.lockstep.cli.testing.Outcome;
import dev.lockstep.cli.testing.PipelineText;
import dev.lockstep.committer.Snapshot;
import dev.lockstep.committer.Warehouse;
import dev.lockstep.committer.internal.state.Timeline;
import dev.lockstep.committer.internal.timeline.Action;
import dev.lockstep.committer.testing.Lakes;
import dev.lockstep.postgres.internal.PostgresServer;
import dev.lockstep.source.internal.jdbc.Sql;
import dev.lockstep.table.internal.storage.LocalStorage;
import dev.lockstep.table.testing.PlainRows;
import dev.lockstep.table.testing.Seeds;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** The bank under kill -9, with a filter, shards, a history and day partitions on one table. */
class ShapedBankKillTest {
  private static final int SHARDS = 3;
  private static final int ACCOUNTS = 600;
  private static final long CENTS = 1000;
  private static final int KILLS = 5;
  private static final String SHAPE =
      """
      transform:
        - source-table: public.accounts_\\d
          filter: cents <> 0
          partition-keys: day(used)
          mode: history
      route:
        - source-table: public.accounts_\\d
          sink-table: bank.accounts
      """;

  private record Version(List<Object> values, Instant from, Instant to, String transaction) {
    boolean isValidAt(Instant time) {
      return !from.isAfter(time) && (to == null || to.isAfter(time));
    }
  }

  @TempDir Path folder;
  private Path lake;
  private ThrowawayPostgres server;

  /** The ids of the transactions, in the order in which they committed. */
  private final List<String> transfers = new CopyOnWriteArrayList<>();

  @Test
  @Timeout(value = 10, unit = TimeUnit.MINUTES)
  void everyCommitBalancesAndTheHistoryReplaysToIt() throws Exception {
    Random random = new Random(Seeds.one());
    lake = folder.resolve("lake");
    Timeline.create(new LocalStorage(lake)).close();
    try (ThrowawayPostgres started = ThrowawayPostgres.start()) {
      server = started;
      PostgresServer database = server.createDatabase("bank");
      for (int shard = 0; shard < SHARDS; shard++) {
        String create =
            "CREATE TABLE accounts_%1$d (id int PRIMARY KEY, cents int8, used timestamptz); INSERT INTO accounts_%1$d SELECT i, %2$d, '2026-01-01Z' FROM generate_series(1, %3$d) i"
                .formatted(shard, CENTS, ACCOUNTS);
        database.run(connection -> Sql.execute(connection, create));
      }
      Path file =
          Files.writeString(
              folder.resolve("pipeline.yaml"),
              PipelineText.of(database, lake, "scan.incremental.snapshot.chunk.size: 50")
                      .replace("${PGPASSWORD}", server.password())
                  + SHAPE);
      AtomicBoolean open = new AtomicBoolean(true);
      Random tellers = new Random(random.nextLong());
      FutureTask<Void> teller =
          new FutureTask<>(
              () -> {
                database.run(
                    connection -> {
                      while (open.get()) {
                        transfer(connection, tellers);
                      }
                    });
                return null;
              });
      new Thread(teller).start();
      try {
        killRepeatedly(file, random);
      } finally {
        open.set(false);
        teller.get();
      }
      try (PipelineProcess pipeline = start()) {
        String last = transfers.get(transfers.size() - 1);
        pipeline.await(
            "the last transfer",
            () -> history().stream().anyMatch(version -> last.equals(version.transaction)));
        assertThat(pipeline.stop()).as(pipeline.output()).isZero();
      }
      assertThat(Outcome.of("diff", file, "--format", "json").lines()).isEmpty();
    }
    assertHistoryReplaysToEachCommit();
    assertThat(Lakes.faults(lake)).isEmpty();
  }

  /** The first kill is in the first load, and the third in a reload of one shard. */
  private void killRepeatedly(Path file, Random random) throws Exception {
    for (int kill = 0; kill < KILLS; kill++) {
      Action awaited = kill == 0 || kill == 2 ? Action.LOAD : Action.INGEST;
      int wanted =
          Lakes.completed(lake, awaited).size()
              + (awaited == Action.LOAD ? 2 : random.nextInt(4, 9));
      if (kill == 2) {
        Outcome.of("reload", file, "public.accounts_1").lines();
      }
      try (PipelineProcess pipeline = start()) {
        pipeline.await("more commits", () -> Lakes.completed(lake, awaited).size() >= wanted);
        pipeline.runFor(Duration.ofMillis(random.nextInt(200)));
      }
    }
  }

  /** A third of them empty the payer's account, which so leaves the filter. */
  private void transfer(Connection connection, Random random) throws SQLException {
    connection.setAutoCommit(false);
    int payer = random.nextInt(SHARDS);
    int id = random.nextInt(1, 30);
    long balance =
        Long.parseLong(
            Sql.value(
                connection,
                "SELECT cents FROM accounts_%d WHERE id = ? AND pg_sleep(0.01) IS NOT NULL"
                    .formatted(payer),
                id));
    long cents = balance != 0 && random.nextInt(3) == 0 ? balance : random.nextInt(1, 500);
    String update =
        "UPDATE accounts_%d SET cents = cents + ?, used = '2026-01-01Z'::timestamptz + ? * interval"
            + " '1 hour' WHERE id = ? RETURNING txid_current()";
    Sql.value(connection, update.formatted(payer), -cents, random.nextInt(96), id);
    String transaction =
        Sql.value(
            connection,
            update.formatted((payer + 1) % SHARDS),
            cents,
            random.nextInt(96),
            random.nextInt(1, 30));
    connection.commit();
    transfers.add(transaction);
  }

  private void assertHistoryReplaysToEachCommit() throws IOException {
    List<Version> history = history();
    List<String> recorded =
        history.stream().map(Version::transaction).filter(Objects::nonNull).toList();
    List<String> sinceLoad =
        transfers.subList(
            recorded.stream().mapToInt(transfers::indexOf).min().orElseThrow(), transfers.size());
    assertThat(recorded.stream().collect(groupingBy(id -> id, Collectors.counting())))
        .as("two versions for each transfer")
        .isEqualTo(sinceLoad.stream().collect(toMap(id -> id, id -> 2L)));

    Set<Instant> replayed = new HashSet<>();
    try (Warehouse warehouse = Warehouse.open(lake.toString())) {
      for (long commit = 1; commit <= warehouse.latest().commit(); commit++) {
        Snapshot snapshot = warehouse.at(commit);
        if (snapshot.tables().isEmpty() || !snapshot.outOfStep().isEmpty()) {
          continue;
        }
        List<List<Object>> rows =
            PlainRows.drain(
                snapshot
                    .table("bank.accounts")
                    .scan()
                    .select("_source", "id", "cents", "used")
                    .open());
        assertThat(rows.stream().mapToLong(row -> (long) row.get(2)).sum())
            .as("the sum in commit %d", commit)
            .isEqualTo(SHARDS * ACCOUNTS * CENTS);
        assertThat(rows).noneMatch(row -> row.get(2).equals(0L));
        Instant time =
            historyIn(snapshot).stream().map(Version::from).max(Instant::compareTo).orElseThrow();
        List<List<Object>> then =
            history.stream()
                .filter(version -> version.isValidAt(time))
                .map(Version::values)
                .toList();
        assertThat(then).as("the history as of commit %d", commit).hasSameSizeAs(rows);
        assertThat(new HashSet<>(then).equals(new HashSet<>(rows)))
            .as("whether the history replays to commit %d", commit)
            .isTrue();
        replayed.add(time);
      }
    }
    assertThat(replayed).hasSizeGreaterThan(KILLS);
    System.out.printf(
        "%d transfers have their versions, which replay to %d different commits%n",
        sinceLoad.size(), replayed.size());
  }

  private List<Version> history() throws IOException {
    try (Warehouse warehouse = Warehouse.open(lake.toString())) {
      return historyIn(warehouse.latest());
    }
  }

  private static List<Version> historyIn(Snapshot snapshot) throws IOException {
    return PlainRows.drain(
            snapshot
                .table("bank.accounts_history")
                .scan()
                .select(
                    "_source", "id", "cents", "used", "_valid_from", "_valid_to", "_transaction")
                .open())
        .stream()
        .map(
            row ->
                new Version(
                    row.subList(0, 4),
                    (Instant) row.get(4),
                    (Instant) row.get(5),
                    (String) row.get(6)))
        .toList();
  }

  private PipelineProcess start() throws IOException {
    return new PipelineProcess(
        folder.resolve("pipeline.yaml"),
        server.password(),
        List.of("-Dexecution.checkpointing.interval=300ms"));
  }
}
