package dev.lockstep.bench;

import static java.util.stream.Collectors.joining;

import dev.lockstep.cli.internal.demo.ThrowawayPostgres;
import dev.lockstep.committer.internal.read.StateSnapshot;
import dev.lockstep.committer.internal.read.VisibleTable;
import dev.lockstep.committer.internal.state.Timeline;
import dev.lockstep.committer.internal.state.WarehouseState;
import dev.lockstep.jobs.internal.run.Logging;
import dev.lockstep.postgres.internal.PostgresServer;
import dev.lockstep.source.internal.jdbc.Server;
import dev.lockstep.source.internal.jdbc.Sql;
import dev.lockstep.table.RowReader;
import dev.lockstep.table.TableName;
import dev.lockstep.table.internal.storage.LocalStorage;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.TimeUnit;
import java.util.function.ToDoubleFunction;
import java.util.stream.IntStream;
import org.apache.flink.table.data.RowData;
import org.apache.flink.util.FileUtils;
import org.postgresql.PGConnection;

/**
 * {@code lockstep run} beside what PostgreSQL can give at all: a load beside COPY to nowhere, and a
 * backlog beside decoding for no client. The arguments are workloads: {@code load}, {@code wide},
 * or a backlog's rows in a transaction.
 */
public final class Feed {
  private static final int ROUNDS = 3;
  private static final long LOAD_ROWS = 10_000_000;
  private static final long WIDE_ROWS = 3_000_000;
  private static final long BACKLOG_ROWS = 5_000_000;
  private static final String NINE_COLUMNS =
      """
      i::int8 AS id, (random() * 1e6)::int AS customer, (ARRAY['new', 'paid', 'sent', 'done'])[1 + i % 4] AS status,
      (random() * 1e4)::numeric(12, 2) AS amount, random() AS score, i % 3 = 0 AS gift,
      '2026-01-01Z'::timestamptz + i * interval '1.000137 s' AS created, '2026-01-01'::date + i % 365 AS due, md5(i::text) AS note
      """;
  private static final String FOUR_MORE =
      ", (random() * 1e5)::int AS n%1$d, 'code ' || i %% 997 AS c%1$d, (random() * 99)::numeric(9,"
          + " 2) AS d%1$d, '2026-01-01'::timestamp + i * interval '%1$d s' AS t%1$d";

  /** In seconds. {@code ours} leaves out the process's start, and {@code cpu} does not. */
  private record Round(double server, double ours, double cpu) {}

  private final Path folder;
  private final PostgresServer database;
  private final Path file;
  private final Path lake;

  private Feed(Path folder, ThrowawayPostgres server) throws IOException {
    this.folder = folder;
    database = server.createDatabase("feed");
    lake = folder.resolve("lake");
    file =
        Files.writeString(
            folder.resolve("pipeline.yaml"),
            """
            source: {type: postgres, hostname: 127.0.0.1, port: %d, username: %s, password: "%s", tables: 'feed.public.\\.*', slot.name: feed}
            sink: {type: lockstep, warehouse: lake}
            pipeline: {name: feed, parallelism: %d}
            """
                .formatted(
                    database.port(),
                    database.user(),
                    server.password(),
                    Integer.getInteger("parallelism", 2)));
  }

  public static void main(String[] arguments) throws Exception {
    Logging.silence();
    for (String workload :
        arguments.length > 0 ? List.of(arguments) : List.of("load", "wide", "1", "10", "1000")) {
      Path folder = Files.createTempDirectory("lockstep-feed");
      try (ThrowawayPostgres server =
          ThrowawayPostgres.start(
              "max_wal_size = 20GB", "shared_buffers = 2GB", "autovacuum = off")) {
        Feed feed = new Feed(folder, server);
        switch (workload) {
          case "load" -> report(workload, LOAD_ROWS, feed.load(LOAD_ROWS, NINE_COLUMNS));
          case "wide" ->
              report(
                  workload,
                  WIDE_ROWS,
                  feed.load(
                      WIDE_ROWS,
                      NINE_COLUMNS
                          + IntStream.rangeClosed(1, 5)
                              .mapToObj(FOUR_MORE::formatted)
                              .collect(joining())));
          default ->
              report(
                  "backlog of " + workload, BACKLOG_ROWS, feed.backlog(Integer.parseInt(workload)));
        }
      } finally {
        FileUtils.deleteDirectory(folder.toFile());
      }
    }
  }

  private List<Round> load(long rows, String columns) throws Exception {
    execute(
        "CREATE TABLE t AS SELECT %s FROM generate_series(1, %d) i".formatted(columns, rows),
        "ALTER TABLE t ADD PRIMARY KEY (id)",
        "VACUUM (FREEZE, ANALYZE) t",
        "CHECKPOINT");
    List<Round> rounds = new ArrayList<>();
    while (rounds.size() < ROUNDS) {
      double server =
          secondsOf(
              connection ->
                  connection
                      .unwrap(PGConnection.class)
                      .getCopyAPI()
                      .copyOut("COPY t TO STDOUT", OutputStream.nullOutputStream()));
      rounds.add(run(server, rows));
      FileUtils.deleteDirectory(lake.toFile());
      execute("SELECT pg_drop_replication_slot('feed')");
    }
    return rounds;
  }

  private List<Round> backlog(int rowsInATransaction) throws Exception {
    execute(
        "CREATE TABLE t AS SELECT %s FROM generate_series(1, 0) i".formatted(NINE_COLUMNS),
        "ALTER TABLE t ADD PRIMARY KEY (id)");
    run(0, 0);
    Path empty = Files.move(lake, folder.resolve("empty"));
    execute(
        "SELECT pg_copy_logical_replication_slot('feed', 'kept')",
        "SET synchronous_commit = off",
        "DO $$ BEGIN FOR k IN 0..%d LOOP INSERT INTO t SELECT %s FROM generate_series(k * %3$d + 1, (k + 1) * %3$d) i; COMMIT; END LOOP; END $$"
            .formatted(BACKLOG_ROWS / rowsInATransaction - 1, NINE_COLUMNS, rowsInATransaction),
        "CHECKPOINT");
    List<Round> rounds = new ArrayList<>();
    while (rounds.size() < ROUNDS) {
      double server =
          secondsOf(
              connection ->
                  Sql.value(
                      connection,
                      "SELECT count(*) FROM pg_logical_slot_peek_binary_changes('kept', NULL, NULL,"
                          + " 'proto_version', '1', 'publication_names', 'feed')"));
      FileUtils.copy(
          new org.apache.flink.core.fs.Path(empty.toUri()),
          new org.apache.flink.core.fs.Path(lake.toUri()),
          false);
      execute(
          "SELECT pg_drop_replication_slot('feed')",
          "SELECT pg_copy_logical_replication_slot('kept', 'feed')");
      rounds.add(run(server, BACKLOG_ROWS));
      FileUtils.deleteDirectory(lake.toFile());
    }
    return rounds;
  }

  /** Runs the pipeline until readers see so many rows, timed from its first commit to that one. */
  private Round run(double server, long rows) throws Exception {
    try (Timeline timeline = Timeline.create(new LocalStorage(lake))) {
      long before = timeline.latest().head().number();
      ProcessBuilder builder =
          new ProcessBuilder(
                  Path.of("target/dist/bin/lockstep").toAbsolutePath().toString(),
                  "run",
                  file.toString())
              .directory(folder.toFile())
              .redirectErrorStream(true)
              .redirectOutput(folder.resolve("out").toFile());
      builder.environment().put("LOCKSTEP_JAVA_OPTS", "-Xmx1g");
      Process pipeline = builder.start();
      try {
        WarehouseState state = timeline.latest();
        for (; rowsIn(state) != rows; state = timeline.latest()) {
          if (pipeline.waitFor(100, TimeUnit.MILLISECONDS)) {
            throw new IllegalStateException(Files.readString(folder.resolve("out")));
          }
        }
        double cpu = pipeline.info().totalCpuDuration().orElseThrow().toMillis() / 1e3;
        check(new StateSnapshot(state));
        return new Round(
            server, (state.head().time() - timeline.commits().read(before + 1).time()) / 1e3, cpu);
      } finally {
        pipeline.destroy();
        pipeline.waitFor();
      }
    }
  }

  private static long rowsIn(WarehouseState state) throws IOException {
    VisibleTable table = new StateSnapshot(state).find(TableName.parse("public.t")).orElse(null);
    return table == null
        ? -1
        : table.runs().stream().mapToLong(placed -> placed.run().rows()).sum();
  }

  private void check(StateSnapshot snapshot) throws IOException {
    long cents = 0;
    try (RowReader rows = snapshot.table("public.t").scan().select("amount").open()) {
      for (RowData row = rows.next(); row != null; row = rows.next()) {
        cents += row.getDecimal(0, 12, 2).toUnscaledLong();
      }
    }
    if (cents
        != Long.parseLong(
            database.with(
                connection ->
                    Sql.value(connection, "SELECT coalesce(100 * sum(amount), 0)::int8 FROM t")))) {
      throw new IllegalStateException("The lake has other amounts than the source.");
    }
  }

  private void execute(String... statements) throws IOException {
    database.run(
        connection -> {
          for (String statement : statements) {
            Sql.execute(connection, statement);
          }
        });
  }

  private double secondsOf(Server.Work<Object> work) throws IOException {
    long start = System.nanoTime();
    Object unused = database.with(work);
    return (System.nanoTime() - start) / 1e9;
  }

  private static void report(String workload, long rows, List<Round> rounds) {
    System.out.printf(
        "%s: server %s k rows/s, ours %s, ratio %s, %s k rows for a CPU-second%n",
        workload,
        spread(rounds, "%.0f", round -> rows / round.server / 1e3),
        spread(rounds, "%.0f", round -> rows / round.ours / 1e3),
        spread(rounds, "%.2f", round -> round.server / round.ours),
        spread(rounds, "%.0f", round -> rows / round.cpu / 1e3));
  }

  private static String spread(List<Round> rounds, String format, ToDoubleFunction<Round> figure) {
    double[] sorted = rounds.stream().mapToDouble(figure).sorted().toArray();
    return String.format(
        Locale.ROOT,
        "%1$s (%1$s to %1$s)".formatted(format),
        sorted[sorted.length / 2],
        sorted[0],
        sorted[sorted.length - 1]);
  }
}
