package dev.lockstep.e2e;

import static dev.lockstep.table.testing.PlainRows.insert;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.awaitility.Awaitility.await;

import dev.lockstep.committer.Transactions;
import dev.lockstep.committer.internal.concurrency.Concurrency;
import dev.lockstep.committer.internal.concurrency.ConcurrencyOptions;
import dev.lockstep.committer.internal.concurrency.TableLocks;
import dev.lockstep.committer.internal.state.Timeline;
import dev.lockstep.committer.testing.Lakes;
import dev.lockstep.committer.testing.Ledger;
import dev.lockstep.committer.testing.TestWriter;
import dev.lockstep.jobs.internal.run.Logging;
import dev.lockstep.table.TableDefinition;
import dev.lockstep.table.internal.config.Options;
import dev.lockstep.table.internal.storage.Storage;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.time.Duration;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;

/**
 * A process that makes transfers among a few hot accounts, and ingests beside them. It prints the
 * name of each transfer that was acknowledged, and goes on until its input ends.
 */
final class LedgerProcess {
  static final TableDefinition COUNTERS = Lakes.keyValue("db.counters");

  private LedgerProcess() {}

  /** Arguments: the warehouse, a name, the mode, ZooKeeper's address, a seed. */
  public static void main(String[] arguments) throws Exception {
    Logging.silence();
    String name = arguments[1];
    Map<String, String> options =
        Map.of(
            "writer.name",
            name,
            "concurrency.mode",
            arguments[2],
            "lock.zookeeper.url",
            arguments[3],
            "lock.zookeeper.session-timeout",
            "4s",
            "lock.wait-timeout",
            "2min",
            "retry.max-attempts",
            "100000",
            "retry.max-wait",
            "50ms");
    Random random = new Random(Long.parseLong(arguments[4]));
    BlockingQueue<String> orders = new LinkedBlockingQueue<>();
    new Thread(
            () -> {
              new BufferedReader(new InputStreamReader(System.in, UTF_8))
                  .lines()
                  .forEach(orders::add);
              orders.add("end");
            })
        .start();
    Storage storage = Storage.open(arguments[0], Options.NONE);
    try (Transactions lake = Transactions.open(arguments[0], options);
        TableLocks locks =
            new Concurrency(Options.parse(options, ConcurrencyOptions.ALL))
                .ingestLocks(Timeline.open(storage), Duration.ofMinutes(2))) {
      TestWriter ingest = new TestWriter(storage, name);
      ingest.locks = locks;
      for (int count = 0; !"end".equals(orders.peek()); count++) {
        String transfer = name + "-" + count;
        long payer = random.nextInt(4);
        lake.run(
            Ledger.DECLARED,
            transaction -> {
              Ledger.transfer(transaction, transfer, payer, (payer + 1) % 4);
              if (orders.remove("halt")) {
                System.out.println("halted");
                await().forever().until(() -> orders.remove("go"));
              }
              return null;
            });
        ingest
            .write(COUNTERS, insert(0L, transfer), insert((long) transfer.hashCode(), transfer))
            .commit();
        System.out.println(transfer);
      }
    }
  }
}
