package dev.lockstep.bench;

import dev.lockstep.bench.shared.Percentiles;
import dev.lockstep.committer.Transaction;
import dev.lockstep.committer.TransactionPlan;
import dev.lockstep.committer.Transactions;
import dev.lockstep.committer.internal.state.Timeline;
import dev.lockstep.compaction.internal.Maintenance;
import dev.lockstep.compaction.internal.clean.Dependents;
import dev.lockstep.jobs.internal.run.Logging;
import dev.lockstep.table.internal.config.Options;
import dev.lockstep.table.internal.storage.LocalStorage;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Random;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.TimestampData;
import org.apache.flink.util.FileUtils;

/**
 * The time of an atomic block that moves money between two of 10 million wallets, through JDBC and
 * as text, beside the same transfer through the Java API. The two take turns.
 */
public final class SqlTransfer {
  private static final int WALLETS = 10_000_000;
  private static final int WARM_UP = 300;
  private static final int TRANSFERS = 500;

  private static final String BLOCK =
      """
      BEGIN ATOMIC
        INSERT INTO moves VALUES (%1$d, %2$d, 250, current_timestamp());
        UPDATE wallets SET cents = cents - 250 WHERE owner = %1$d;
        UPDATE wallets SET cents = cents + 250 WHERE owner = %2$d;
      END;
      """;

  private SqlTransfer() {}

  public static void main(String[] arguments) throws Exception {
    Logging.silence();
    Path lake = Files.createTempDirectory("lockstep-sql");
    try (Connection connection = DriverManager.getConnection("jdbc:lockstep:" + lake);
        Statement sql = connection.createStatement();
        Transactions api = Transactions.open(lake.toString(), Map.of())) {
      load(sql, api);
      SteadyIngest.cli(lake, "compact", "--full");
      Maintenance unused =
          new Maintenance(
              () -> Timeline.open(new LocalStorage(lake)),
              Options.parse(Map.of(), List.of()),
              Dependents.NONE,
              null,
              0,
              1);
      try (unused) {
        measure(sql, api);
      }
      try (ResultSet total =
          sql.executeQuery("SELECT SUM(cents), (SELECT COUNT(*) FROM moves) FROM wallets")) {
        if (!total.next()
            || total.getLong(1) != 100_000L * WALLETS
            || total.getLong(2) != 2 * (WARM_UP + TRANSFERS)) {
          throw new IllegalStateException("The wallets do not balance.");
        }
      }
    } finally {
      FileUtils.deleteDirectory(lake.toFile());
    }
  }

  private static void load(Statement sql, Transactions api) throws IOException, SQLException {
    sql.execute("CREATE TABLE wallets (owner BIGINT PRIMARY KEY, cents BIGINT NOT NULL)");
    sql.execute("CREATE TABLE moves (payer BIGINT, payee BIGINT, cents BIGINT, at TIMESTAMP)");
    api.run(
        TransactionPlan.byTable(),
        transaction -> {
          for (long owner = 0; owner < WALLETS; owner++) {
            transaction.write("default.wallets", GenericRowData.of(owner, 100_000L));
          }
          return WALLETS;
        });
  }

  private static void measure(Statement sql, Transactions api) throws IOException, SQLException {
    Random random = new Random(1);
    long[][] micros = new long[2][TRANSFERS];
    for (int round = -WARM_UP; round < TRANSFERS; round++) {
      for (int kind = 0; kind < 2; kind++) {
        long payer = random.nextLong(WALLETS);
        long payee = random.nextLong(WALLETS);
        long start = System.nanoTime();
        if (kind == 0) {
          sql.execute(BLOCK.formatted(payer, payee));
        } else {
          api.run(TransactionPlan.byRow(), transaction -> transfer(transaction, payer, payee));
        }
        micros[kind][Math.max(0, round)] = (System.nanoTime() - start) / 1000;
      }
    }
    for (int kind = 0; kind < 2; kind++) {
      Arrays.sort(micros[kind]);
      System.out.printf(
          Locale.ROOT,
          "%s: p50 %.1f ms, p99 %.1f ms%n",
          kind == 0 ? "SQL" : "Java API",
          Percentiles.of(micros[kind], 50) / 1000.0,
          Percentiles.of(micros[kind], 99) / 1000.0);
    }
  }

  private static long transfer(Transaction transaction, long payer, long payee) throws IOException {
    transaction.write(
        "default.moves",
        GenericRowData.of(
            payer, payee, 250L, TimestampData.fromEpochMillis(System.currentTimeMillis())));
    for (long[] change : new long[][] {{payer, -250}, {payee, 250}}) {
      transaction.write(
          "default.wallets",
          GenericRowData.of(
              change[0],
              transaction.get("default.wallets", change[0]).orElseThrow().getLong(1) + change[1]));
    }
    return payer;
  }
}
