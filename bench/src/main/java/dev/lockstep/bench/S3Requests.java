package dev.lockstep.bench;

import static java.util.stream.Collectors.joining;

import dev.lockstep.cli.internal.demo.Bank;
import dev.lockstep.cli.internal.demo.PipelineProcess;
import dev.lockstep.cli.internal.demo.ThrowawayPostgres;
import dev.lockstep.committer.TransactionPlan;
import dev.lockstep.committer.Transactions;
import dev.lockstep.committer.internal.read.StateSnapshot;
import dev.lockstep.committer.internal.state.Timeline;
import dev.lockstep.jobs.internal.run.Logging;
import dev.lockstep.source.internal.jdbc.Sql;
import dev.lockstep.table.TableDefinition;
import dev.lockstep.table.TableName;
import dev.lockstep.table.testing.S3Proxy;
import dev.lockstep.table.testing.S3Server;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.types.logical.BigIntType;
import org.apache.flink.util.FileUtils;

/**
 * The S3 requests of {@code lockstep run}, counted by a proxy in front of SeaweedFS. Each source
 * transaction changes every table, and becomes one commit. The arguments are the commits that the
 * warehouse has before (0), and counts of tables (1, 10 and 100).
 */
public final class S3Requests {
  /** One fold's worth. */
  private static final int COMMITS = 50;

  /**
   * The pauses of an idle pipeline grow for some minutes, and it makes its first hourly search for
   * orphans.
   */
  private static final Duration SETTLING = Duration.ofMinutes(6);

  private static final int IDLE_MINUTES = 5;

  private enum Kind {
    TIMELINE,
    DATA,
    HEARTBEAT;

    static Kind of(S3Proxy.Request request) {
      if (!request.target().contains("_lockstep")) {
        return DATA;
      }
      return request.target().contains("pipelines") ? HEARTBEAT : TIMELINE;
    }
  }

  private final Map<Kind, Long> requests = new ConcurrentHashMap<>();
  private final String location = S3Server.newLocation();
  private final Path folder;
  private final int tables;
  private final int history;

  private S3Requests(Path folder, int tables, int history) {
    this.folder = folder;
    this.tables = tables;
    this.history = history;
  }

  public static void main(String[] arguments) throws Exception {
    Logging.silence();
    int history = arguments.length > 0 ? Integer.parseInt(arguments[0]) : 0;
    Path folder = Files.createTempDirectory("lockstep-requests");
    try {
      for (String tables :
          arguments.length > 1
              ? List.of(arguments).subList(1, arguments.length)
              : List.of("1", "10", "100")) {
        new S3Requests(folder, Integer.parseInt(tables), history).run();
      }
    } finally {
      FileUtils.deleteDirectory(folder.toFile());
    }
  }

  private void run() throws Exception {
    S3Server s3 = S3Server.shared();
    try (S3Proxy proxy = new S3Proxy(s3);
        ThrowawayPostgres server = ThrowawayPostgres.start();
        Timeline lake = Timeline.create(S3Server.open(location, s3.port()))) {
      makeHistory(s3);
      Bank bank = Bank.create(server, 0);
      onEveryTable(bank, "CREATE TABLE t%d (id int PRIMARY KEY)");
      proxy.decideBy(
          request -> {
            requests.merge(Kind.of(request), 1L, Long::sum);
            return S3Proxy.Fault.NONE;
          });
      Path file =
          Files.writeString(
              folder.resolve("pipeline.yaml"), bank.pipeline().replace("./lake", location));
      List<String> arguments = new ArrayList<>();
      S3Server.optionsFor(proxy.port())
          .forEach((key, value) -> arguments.addAll(List.of("-o", key + "=" + value)));
      try (PipelineProcess idle = new PipelineProcess(file, server.password(), arguments)) {
        idle.await(
            "its snapshot",
            () -> new StateSnapshot(lake.probe()).tables().contains(TableName.parse("bank.t0")));
        idle.runFor(SETTLING);
        requests.clear();
        idle.runFor(Duration.ofMinutes(IDLE_MINUTES));
        print("an idle minute", IDLE_MINUTES);
        idle.stop();
      }
      arguments.addAll(List.of("-o", "compaction.mode=external"));
      try (PipelineProcess busy = new PipelineProcess(file, server.password(), arguments)) {
        commit(bank, busy, lake, 0);
        requests.clear();
        for (int row = 1; row <= COMMITS; row++) {
          commit(bank, busy, lake, row);
        }
        print("a commit", COMMITS);
      }
    }
  }

  private void makeHistory(S3Server s3) throws IOException {
    try (Transactions transactions = Transactions.open(location, S3Server.optionsFor(s3.port()))) {
      transactions.define(
          TableDefinition.builder("db.history")
              .column("id", new BigIntType())
              .primaryKey("id")
              .build());
      for (int commit = 0; commit < history; commit++) {
        transactions.run(
            TransactionPlan.byRow(),
            transaction -> {
              transaction.write("db.history", GenericRowData.of(1L));
              return 1;
            });
      }
    }
  }

  private void commit(Bank bank, PipelineProcess pipeline, Timeline lake, int row)
      throws Exception {
    long before = lake.probe().head().number();
    onEveryTable(bank, "INSERT INTO t%d VALUES (" + row + ")");
    pipeline.await("a commit", () -> lake.probe().head().number() > before);
  }

  private void onEveryTable(Bank bank, String statement) throws IOException {
    String all = IntStream.range(0, tables).mapToObj(statement::formatted).collect(joining(";"));
    bank.database().run(connection -> Sql.execute(connection, all));
  }

  private void print(String unit, int units) {
    System.out.printf(
        "%d tables, %d earlier commits, %s: %s%n",
        tables,
        history,
        unit,
        Stream.of(Kind.values())
            .map(
                kind ->
                    String.format(
                        Locale.ROOT,
                        "%s %.1f",
                        kind,
                        requests.getOrDefault(kind, 0L) / (double) units))
            .collect(joining(", ")));
  }
}
