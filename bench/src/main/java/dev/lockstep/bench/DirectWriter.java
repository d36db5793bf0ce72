package dev.lockstep.bench;

import dev.lockstep.committer.internal.concurrency.Concurrency;
import dev.lockstep.committer.internal.publish.Publisher;
import dev.lockstep.committer.internal.publish.Reservations;
import dev.lockstep.committer.internal.read.StateSnapshot;
import dev.lockstep.committer.internal.state.Timeline;
import dev.lockstep.committer.internal.timeline.Action;
import dev.lockstep.committer.internal.timeline.Completion;
import dev.lockstep.committer.internal.timeline.Operation;
import dev.lockstep.table.RowReader;
import dev.lockstep.table.TableDefinition;
import dev.lockstep.table.TableName;
import dev.lockstep.table.internal.config.Options;
import dev.lockstep.table.internal.run.BlockPacker;
import dev.lockstep.table.internal.run.RowBlock;
import dev.lockstep.table.internal.run.Run;
import dev.lockstep.table.internal.run.RunWriter;
import dev.lockstep.table.internal.run.WriteBuffer;
import dev.lockstep.table.internal.schema.TableLayout;
import dev.lockstep.table.internal.storage.RandomIds;
import dev.lockstep.table.internal.storage.WriteBehindStorage;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.Map;
import java.util.PrimitiveIterator;
import java.util.function.Supplier;
import java.util.stream.LongStream;
import org.apache.flink.table.api.DataTypes;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;

/** Commits rows of a key and a value with no Flink around it, for benchmarks of maintenance. */
final class DirectWriter {
  private static final long BUFFER_BYTES = 256 << 20;

  private final Publisher publisher;
  private final List<TableLayout> tables = new ArrayList<>();

  DirectWriter(Timeline timeline, int tableCount, int buckets) throws IOException {
    publisher =
        new Publisher(timeline, new Concurrency(Options.parse(Map.of(), List.of())).backoff());
    for (int i = 0; i < tableCount; i++) {
      tables.add(
          new Reservations(publisher)
              .reserve(
                  TableDefinition.builder("db.t" + i)
                      .column("id", DataTypes.BIGINT())
                      .column("v", DataTypes.BIGINT())
                      .primaryKey("id")
                      .option("buckets", Integer.toString(buckets))
                      .build()));
    }
  }

  /** Gives some keys a value in every table, in one commit. */
  void upsert(Supplier<LongStream> keys, long value) throws IOException {
    List<Operation> operations = new ArrayList<>();
    WriteBehindStorage storage = new WriteBehindStorage(publisher.timeline().storage());
    RunWriter writer = new RunWriter(storage, "bench", 128 << 20);
    for (TableLayout table : tables) {
      List<Run> runs = new ArrayList<>();
      WriteBuffer<TableLayout> buffer =
          new WriteBuffer<>(
              () -> BUFFER_BYTES, (layout, blocks) -> runs.add(writer.write(layout, blocks)));
      Deque<RowBlock> full = new ArrayDeque<>();
      BlockPacker packer =
          new BlockPacker(table.schema().toDefinition(table.name()), table.schema(), full::add);
      for (PrimitiveIterator.OfLong key = keys.get().iterator(); key.hasNext(); ) {
        packer.add(GenericRowData.of(key.nextLong(), value));
        if (!key.hasNext()) {
          packer.flush();
        }
        while (!full.isEmpty()) {
          buffer.add(table, full.remove());
        }
      }
      buffer.flush(any -> true);
      operations.add(new Operation.Define(table.id(), table.schema()));
      operations.add(new Operation.Append(table.id(), runs));
    }
    storage.settle();
    Completion rows = Completion.of(RandomIds.nextTimed(), Action.TRANSACTION, null, operations);
    publisher.publish(state -> List.of(rows));
  }

  /** Throws unless each table has so many rows, with values of that sum. */
  static void check(Timeline timeline, long rows, long sum) throws IOException {
    StateSnapshot latest = new StateSnapshot(timeline.latest());
    for (TableName table : latest.tables()) {
      LongSummaryStatistics values = new LongSummaryStatistics();
      try (RowReader reader = latest.table(table).scan().select("v").open()) {
        for (RowData row = reader.next(); row != null; row = reader.next()) {
          values.accept(row.getLong(0));
        }
      }
      if (values.getCount() != rows || values.getSum() != sum) {
        throw new IllegalStateException("%s has %s".formatted(table, values));
      }
    }
  }
}
