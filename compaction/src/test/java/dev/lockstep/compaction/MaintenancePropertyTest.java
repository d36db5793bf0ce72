package dev.lockstep.compaction;

import static dev.lockstep.table.testing.RandomValues.type;
import static java.util.stream.Collectors.groupingBy;
import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.committer.Snapshot;
import dev.lockstep.committer.Warehouse;
import dev.lockstep.committer.testing.Lakes;
import dev.lockstep.committer.testing.TestWriter;
import dev.lockstep.compaction.internal.plan.Decision;
import dev.lockstep.table.Filter;
import dev.lockstep.table.TableDefinition;
import dev.lockstep.table.internal.storage.LocalStorage;
import dev.lockstep.table.testing.PlainRows;
import dev.lockstep.table.testing.Seeds;
import java.io.IOException;
import java.math.BigInteger;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.SplittableRandom;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.apache.flink.table.data.RowData;
import org.apache.flink.types.RowKind;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * A twin warehouse gets the same writes and no maintenance. The two must never read differently.
 */
class MaintenancePropertyTest extends MaintainedLakeTest {
  private static final String NAME = "db.t";

  @TempDir Path twin;
  private Random random;
  private int shape;
  private int buckets = 1;

  /** What each commit of the maintained warehouse must read as. */
  private final TreeMap<Long, List<List<Object>>> expected = new TreeMap<>();

  static LongStream seeds() {
    return Seeds.stream(16);
  }

  @ParameterizedTest(name = "seed {0}")
  @MethodSource("seeds")
  void noSequenceOfMergesMasksAndCleaningChangesARetainedSnapshot(long seed) throws IOException {
    random = new Random(new SplittableRandom(seed).nextLong());
    shape = (int) (seed % 4);
    settings.putAll(Map.of("write.target-file-size", "64kb", "retention.min-commits", "25"));
    List<TestWriter> writers = List.of(writer("w"), new TestWriter(new LocalStorage(twin), "w"));
    Deque<Decision> planned = new ArrayDeque<>();
    for (int step = 0; step < 45; step++) {
      write(writers);
      expected.put(latest().head().number(), Lakes.rows(twin, NAME));
      settings.put("compaction.trigger-runs", Integer.toString(random.nextInt(2, 6)));
      (random.nextInt(8) == 0 ? scheduler().decideFully(latest()) : scheduler().decide(latest()))
          .stream().limit(random.nextInt(3)).forEach(planned::add);
      // Some merges run only after more has been written.
      while (!planned.isEmpty() && random.nextInt(4) > 0) {
        run(planned.remove());
      }
      if (random.nextInt(3) == 0) {
        mask();
      }
      if (random.nextInt(15) == 0) {
        cleaner().expire(false);
        cleaner().removeOrphans(false);
      }
      check(latest().head().number());
    }
    for (long commit = Math.max(expected.firstKey(), latest().head().horizon());
        commit <= latest().head().number();
        commit++) {
      check(commit);
    }
    assertThat(Lakes.faults(lake)).isEmpty();
  }

  private void write(List<TestWriter> writers) throws IOException {
    buckets = Math.min(4, buckets * (random.nextInt(20) == 0 ? 2 : 1));
    TableDefinition table = definition();
    int control = random.nextInt(40);
    long from = random.nextInt(200);
    RowData[] rows =
        Stream.generate(() -> row(from + random.nextInt(30)))
            .limit(random.nextInt(1, 30))
            .toArray(RowData[]::new);
    for (TestWriter writer : writers) {
      switch (control) {
        case 0 -> writer.truncate(table);
        case 1, 2 -> writer.hold(table, control == 1);
        case 3, 4, 5, 6, 7, 8 -> writer.release(table);
        default -> {}
      }
      writer.write(table, rows).commit();
    }
  }

  /** Keyless, keyed, ordered or partitioned. */
  private TableDefinition definition() {
    TableDefinition.Builder table =
        TableDefinition.builder(NAME)
            .column("id", type("BIGINT"))
            .column("part", type("INT"))
            .column("version", type("INT"))
            .column("text", type("STRING"))
            .option("buckets", "" + buckets);
    return switch (shape) {
      case 0 -> table.build();
      case 1 -> table.primaryKey("id").build();
      case 2 -> table.primaryKey("id").option("ordering.field", "version").build();
      default -> table.primaryKey("id", "part").partitionedBy("part").build();
    };
  }

  private RowData row(long id) {
    return PlainRows.row(
        shape > 0 && random.nextInt(4) == 0 ? RowKind.DELETE : RowKind.INSERT,
        id,
        (int) id % 2,
        random.nextInt(5),
        new BigInteger(random.nextBoolean() ? 10 : 12_000, random).toString(32));
  }

  private void check(long commit) throws IOException {
    List<List<Object>> rows = expected.floorEntry(commit).getValue();
    try (Warehouse warehouse = Warehouse.open(lake.toString())) {
      Snapshot snapshot = warehouse.at(commit);
      assertThat(counted(Lakes.rows(snapshot, NAME).stream()))
          .as("commit %d", commit)
          .isEqualTo(counted(rows.stream()));
      if (!rows.isEmpty()) {
        long least = random.nextInt(200);
        assertThat(
                counted(
                    PlainRows.drain(
                        snapshot
                            .table(NAME)
                            .scan()
                            .where(Filter.atLeast("id", least))
                            .where(Filter.equalTo("version", 1))
                            .open())
                        .stream()))
            .as("commit %d, filtered", commit)
            .isEqualTo(
                counted(
                    rows.stream()
                        .filter(row -> (long) row.get(0) >= least && row.get(2).equals(1))));
      }
    }
  }

  private static Map<List<Object>, Long> counted(Stream<List<Object>> rows) {
    return rows.collect(groupingBy(row -> row, Collectors.counting()));
  }
}
