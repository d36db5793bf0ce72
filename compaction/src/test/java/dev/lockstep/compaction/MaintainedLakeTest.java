package dev.lockstep.compaction;

import static dev.lockstep.table.testing.PlainRows.insert;
import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.committer.internal.publish.Publisher;
import dev.lockstep.committer.internal.read.StateSnapshot;
import dev.lockstep.committer.internal.state.PlacedRun;
import dev.lockstep.committer.internal.state.Timeline;
import dev.lockstep.committer.internal.state.WarehouseState;
import dev.lockstep.committer.testing.LakeTest;
import dev.lockstep.committer.testing.Lakes;
import dev.lockstep.committer.testing.TestWriter;
import dev.lockstep.compaction.internal.clean.Cleaner;
import dev.lockstep.compaction.internal.clean.Dependents;
import dev.lockstep.compaction.internal.merge.Compactor;
import dev.lockstep.compaction.internal.merge.IoBudget;
import dev.lockstep.compaction.internal.merge.Masker;
import dev.lockstep.compaction.internal.plan.Decision;
import dev.lockstep.compaction.internal.plan.IngestWatch;
import dev.lockstep.compaction.internal.plan.MaintenanceOptions;
import dev.lockstep.compaction.internal.plan.Scheduler;
import dev.lockstep.compaction.internal.plan.Share;
import dev.lockstep.table.TableDefinition;
import dev.lockstep.table.internal.config.Options;
import dev.lockstep.table.internal.run.Run;
import dev.lockstep.table.internal.storage.Host;
import dev.lockstep.table.internal.storage.LocalStorage;
import java.io.IOException;
import java.math.BigInteger;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.Random;
import java.util.stream.LongStream;
import org.apache.flink.table.data.RowData;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;

/** A warehouse, and maintenance to run on it step by step. */
abstract class MaintainedLakeTest extends LakeTest {
  static final TableDefinition T = Lakes.keyValueBuilder("db.t").option("buckets", "1").build();

  final Map<String, String> settings = new HashMap<>(Lakes.NO_HISTORY);
  final FakeClock clock = new FakeClock();
  private final Host real = Host.current();

  /** Time that passes only when told to, or slept through. */
  final class FakeClock extends Host {
    long now = Instant.parse("2026-01-01T12:00:00Z").toEpochMilli();

    void pass(Duration time) {
      now += time.toMillis();
    }

    @Override
    public long random() {
      return real.random();
    }

    @Override
    public long millis() {
      return now;
    }

    @Override
    public void sleep(long nanos) {
      now += nanos / 1_000_000;
    }
  }

  @BeforeEach
  void fakeTime() {
    clock.enter();
  }

  @AfterEach
  void realTime() {
    real.enter();
  }

  Options options() {
    return Options.parse(settings, MaintenanceOptions.ALL);
  }

  Publisher publisher() throws IOException {
    return new Publisher(Timeline.open(storage()), TestWriter.HASTY);
  }

  WarehouseState latest() throws IOException {
    return Timeline.open(storage()).latest();
  }

  Scheduler scheduler() {
    return new Scheduler(options(), Share.ALL, new IngestWatch(null));
  }

  OptionalLong run(Decision decision) throws IOException {
    return new Compactor(
            publisher(), options(), new IoBudget(options().get(MaintenanceOptions.IO_BUDGET)))
        .run(decision);
  }

  Decision firstFull() throws IOException {
    return scheduler().decideFully(latest()).get(0);
  }

  void compactFully() throws IOException {
    while (!scheduler().decideFully(latest()).isEmpty()) {
      assertThat(run(firstFull())).isPresent();
    }
  }

  int mask() throws IOException {
    return new Masker(Share.ALL, new IoBudget(Long.MAX_VALUE)).round(this::latest);
  }

  Cleaner cleaner() throws IOException {
    Lakes.startWith(new LocalStorage(lake), settings);
    return new Cleaner(publisher(), Options.NONE, Dependents.NONE);
  }

  List<Run> runs(TableDefinition table) throws IOException {
    return new StateSnapshot(latest())
        .table(table.name()).runs().stream().map(PlacedRun::run).toList();
  }

  /** Commits so many versions of key 1, one by one. */
  TestWriter versions(int count) throws IOException {
    TestWriter writer = writer("w" + real.random());
    for (int version = 1; version <= count; version++) {
      writer.write(T, insert(1L, "v" + version)).commit();
    }
    return writer;
  }

  /** Rows that do not compress, of about 1 KB each. */
  static RowData[] bulky(long from, long to) {
    Random random = new Random(from);
    return LongStream.range(from, to)
        .mapToObj(id -> insert(id, new BigInteger(8000, random).toString(32)))
        .toArray(RowData[]::new);
  }
}
