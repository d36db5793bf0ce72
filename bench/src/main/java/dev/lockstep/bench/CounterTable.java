package dev.lockstep.bench;

import static java.util.Objects.requireNonNull;

import dev.lockstep.committer.TransactionPlan;
import dev.lockstep.committer.Transactions;
import dev.lockstep.committer.Warehouse;
import dev.lockstep.committer.internal.concurrency.Concurrency;
import dev.lockstep.committer.internal.concurrency.ConcurrencyOptions;
import dev.lockstep.committer.internal.concurrency.TableLocks;
import dev.lockstep.committer.internal.publish.Ingest;
import dev.lockstep.committer.internal.publish.IngestCommitter;
import dev.lockstep.committer.internal.publish.Publisher;
import dev.lockstep.committer.internal.publish.Reservations;
import dev.lockstep.committer.internal.state.Timeline;
import dev.lockstep.committer.internal.timeline.Action;
import dev.lockstep.committer.internal.timeline.InstantLog;
import dev.lockstep.committer.internal.timeline.OpenInstant;
import dev.lockstep.committer.internal.timeline.Operation;
import dev.lockstep.committer.internal.timeline.WriterStep;
import dev.lockstep.committer.internal.transaction.Transactor;
import dev.lockstep.table.RowReader;
import dev.lockstep.table.TableDefinition;
import dev.lockstep.table.internal.config.Options;
import dev.lockstep.table.internal.run.BlockPacker;
import dev.lockstep.table.internal.run.RowBlock;
import dev.lockstep.table.internal.run.Run;
import dev.lockstep.table.internal.run.RunWriter;
import dev.lockstep.table.internal.schema.TableLayout;
import dev.lockstep.table.internal.storage.LocalStorage;
import dev.lockstep.table.internal.storage.RandomIds;
import dev.lockstep.table.internal.storage.Storage;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.BigIntType;
import org.apache.flink.util.IOUtils;

/** A fresh warehouse with one table of counters, and the two kinds of client that write it. */
final class CounterTable implements AutoCloseable {
  private static final String NAME = "db.counters";
  private static final TableDefinition DEFINITION =
      TableDefinition.builder(NAME)
          .column("id", new BigIntType())
          .column("count", new BigIntType())
          .primaryKey("id")
          .build();

  private final Path folder;
  private final Duration delay;
  private final Concurrency concurrency;
  private final List<AutoCloseable> opened = new ArrayList<>();

  /** Opens the warehouse in a folder, which another process may have made. */
  CounterTable(Path folder, Duration delay, Map<String, String> options) throws IOException {
    this.folder = folder;
    this.delay = delay;
    Map<String, String> patient =
        new HashMap<>(
            Map.of(
                "retry.max-attempts",
                "1000000",
                "lock.wait-timeout",
                "10min",
                "lock.on-timeout",
                "fail"));
    patient.putAll(options);
    concurrency = new Concurrency(Options.parse(patient, ConcurrencyOptions.ALL));
    try (Transactions lake = Transactions.open(folder.toString(), Map.of())) {
      lake.define(DEFINITION);
    }
  }

  /** What a process has: its own view of the timeline, caches, commit queue and session. */
  Transactor connect() throws IOException {
    Transactor transactor = new Transactor(storage(), concurrency);
    opened.add(transactor);
    return transactor;
  }

  /** Adds one to a counter, by reading and writing it. */
  static Clients.Client increments(Transactor transactor, boolean byRow, long key) {
    TransactionPlan plan =
        (byRow ? TransactionPlan.byRow() : TransactionPlan.byTable()).declaring(NAME);
    return () -> {
      AtomicInteger runs = new AtomicInteger();
      return transactor.run(
          plan,
          transaction -> {
            long count = transaction.get(NAME, key).map(row -> row.getLong(1)).orElse(0L);
            transaction.write(NAME, GenericRowData.of(key, count + 1));
            return runs.getAndIncrement();
          });
    };
  }

  /** Stages and publishes one row as the sink would a checkpoint. An abort would end the run. */
  Clients.Client ingests(long key) throws IOException {
    Timeline timeline = Timeline.create(storage());
    TableLocks locks = concurrency.ingestLocks(timeline, Duration.ofHours(1));
    opened.add(locks);
    Publisher publisher = new Publisher(timeline, concurrency.backoff());
    IngestCommitter committer = new IngestCommitter(publisher, locks, List.of());
    TableLayout table =
        new Reservations(
                new Publisher(Timeline.open(new LocalStorage(folder)), concurrency.backoff()))
            .reserve(DEFINITION);
    AtomicReference<WriterStep> next =
        new AtomicReference<>(new WriterStep(RandomIds.next(), null, 1, null));
    return () -> {
      WriterStep step = requireNonNull(next.get());
      List<RowBlock> blocks = new ArrayList<>();
      BlockPacker packer = new BlockPacker(DEFINITION, table.schema(), blocks::add);
      packer.add(GenericRowData.of(key, step.sequence()));
      packer.flush();
      Run run = new RunWriter(timeline.storage(), step.id(), Long.MAX_VALUE).write(table, blocks);
      OpenInstant instant = OpenInstant.request(RandomIds.nextTimed(), Action.INGEST, step, 0);
      InstantLog instants = new InstantLog(timeline.storage());
      instants.record(instant);
      instants.record(instant.inflight(List.of(table.name()), List.of(run.files().get(0).path())));
      committer.commit(
          new Ingest(
              instant.id(),
              timeline.marker().id(),
              step,
              null,
              null,
              List.of(new Operation.Append(table.id(), List.of(run))),
              List.of()));
      next.set(new WriterStep(step.id(), null, step.sequence() + 1, instant.id()));
      return 0;
    };
  }

  /** Fails unless the counters add up to the increments that were acknowledged. */
  void requireTotal(long expected) throws IOException {
    long total = 0;
    try (Warehouse lake = Warehouse.open(folder.toString());
        RowReader rows = lake.latest().table(NAME).scan().open()) {
      for (RowData row = rows.next(); row != null; row = rows.next()) {
        total += row.getLong(1);
      }
    }
    if (total != expected) {
      throw new IllegalStateException(
          "The counters add up to %d, after %d increments".formatted(total, expected));
    }
  }

  @Override
  public void close() throws Exception {
    // Each session takes a moment to end.
    opened.parallelStream().forEach(IOUtils::closeQuietly);
  }

  private Storage storage() {
    return new SlowStorage(new LocalStorage(folder), delay);
  }
}
