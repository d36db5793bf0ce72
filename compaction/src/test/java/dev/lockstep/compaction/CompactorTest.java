package dev.lockstep.compaction;

import static dev.lockstep.table.testing.PlainRows.delete;
import static dev.lockstep.table.testing.PlainRows.insert;
import static dev.lockstep.table.testing.PlainRows.values;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.lockstep.committer.Transactions;
import dev.lockstep.committer.Warehouse;
import dev.lockstep.committer.internal.concurrency.TableLocks;
import dev.lockstep.committer.internal.publish.Ingest;
import dev.lockstep.committer.internal.publish.Restores;
import dev.lockstep.committer.internal.publish.Rollbacks;
import dev.lockstep.committer.internal.read.StateSnapshot;
import dev.lockstep.committer.testing.Lakes;
import dev.lockstep.committer.testing.TestWriter;
import dev.lockstep.compaction.internal.CatchUp;
import dev.lockstep.compaction.internal.merge.Compactor;
import dev.lockstep.compaction.internal.merge.IoBudget;
import dev.lockstep.compaction.internal.plan.Decision;
import dev.lockstep.compaction.internal.plan.Scheduler;
import dev.lockstep.table.TableDefinition;
import dev.lockstep.table.internal.parquet.DataFile;
import dev.lockstep.table.internal.run.Run;
import dev.lockstep.table.testing.FaultyStorage;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class CompactorTest extends MaintainedLakeTest {
  @Test
  void aMergeThatIsHeldForTenCheckpointsLandsFirstTimeAndLaterChangesWin() throws IOException {
    TestWriter writer = versions(2);
    writer.write(T, insert(2L, "doomed"), insert(3L, "kept")).commit();
    Decision merge = firstFull();
    beforeNextCommit(
        () -> {
          for (int checkpoint = 1; checkpoint <= 10; checkpoint++) {
            writer.write(T, insert(1L, "later " + checkpoint), delete(2L, null)).commit();
          }
        });
    assertThat(run(merge)).isPresent();
    assertThat(runs(T)).hasSize(11);
    assertThat(rows(T)).containsExactly(values(1L, "later 10"), values(3L, "kept"));
  }

  @ParameterizedTest
  @ValueSource(strings = {"compaction", "truncate", "restore", "rollback"})
  void aMergeYieldsToWhatRemovedItsRunsAndLeavesNothingBehind(String rival) throws IOException {
    TestWriter writer = versions(3);
    Decision merge = firstFull();
    beforeNextCommit(
        () -> {
          switch (rival) {
            case "compaction" -> run(merge);
            case "truncate" -> writer.truncate(T).commit();
            case "restore" ->
                new Restores(publisher(), TableLocks.NONE)
                    .restore(new StateSnapshot(latest()), List.of(T.name()));
            default -> new Rollbacks(publisher()).rollBack(Lakes.undecided(lake).get(0).instant());
          }
        });
    assertThat(run(merge)).isEmpty();
    assertThat(Lakes.dataFiles(lake)).hasSize(rival.equals("compaction") ? 4 : 3);
    assertThat(Lakes.undecided(lake)).isEmpty();
  }

  @Test
  void largeFilesThatOverlapNothingAreCarriedOverAndTheRestIsRolled() throws IOException {
    settings.put("write.target-file-size", "300kb");
    TestWriter writer = writer("w");
    for (long first = 0; first < 2000; first += 25) {
      writer.write(T, bulky(first, first + 25)).commit();
    }
    compactFully();
    List<DataFile> rolled = runs(T).get(0).files();
    assertThat(rolled).hasSizeBetween(4, 12);

    writer.write(T, insert(0L, "changed")).commit();
    compactFully();
    assertThat(runs(T).get(0).files())
        .containsAll(rolled.subList(1, rolled.size() - 1))
        .doesNotContain(rolled.get(0));
    assertThat(rows(T)).hasSize(2000).startsWith(values(0L, "changed"));
    assertThat(Lakes.faults(lake)).isEmpty();
  }

  @Test
  void smallMergesLandInOneCommitAndGoAloneOnceTheyHaveBeenDiscarded() throws IOException {
    TableDefinition wide = Lakes.keyValueBuilder("db.wide").option("buckets", "8").build();
    TestWriter writer = writer("w");
    settings.put("compaction.trigger-runs", "2");
    writer.write(wide, bulky(0, 100)).commit();
    writer.write(wide, bulky(0, 100)).commit();
    List<List<Object>> rows = rows(wide);
    long head = latest().head().number();
    Scheduler scheduler = scheduler();
    List<Decision> batch = scheduler.nextBatch(scheduler.decide(latest()));

    assertThat(new Compactor(publisher(), options(), new IoBudget(Long.MAX_VALUE)).run(batch))
        .isPresent();

    assertThat(latest().head().number()).isEqualTo(head + 1);
    assertThat(runs(wide)).hasSize(8);
    assertThat(rows(wide)).isEqualTo(rows);
    assertThat(Lakes.faults(lake)).isEmpty();

    writer.write(wide, bulky(0, 100)).commit();
    scheduler.decide(latest()).forEach(decision -> scheduler.backOff(decision.job()));
    clock.pass(Duration.ofMinutes(1));
    assertThat(scheduler.nextBatch(scheduler.decide(latest()))).hasSize(1);
  }

  @Test
  void tombstonesGoOnlyOnceNothingOlderIsLeft() throws IOException {
    settings.put("compaction.trigger-runs", "3");
    TestWriter writer = writer("w");
    writer.write(T, bulky(0, 20)).commit();
    writer.write(T, delete(1L, null)).commit();
    writer.write(T, delete(2L, null)).commit();
    run(scheduler().decide(latest()).get(0));
    assertThat(runs(T)).extracting(Run::tombstones).containsExactly(0L, 2L);

    compactFully();
    assertThat(runs(T)).extracting(Run::rows, Run::tombstones).containsExactly(tuple(18L, 0L));
  }

  @Test
  void aTableGrowsWhileAWriterGoesOnWithTheOldCount() throws IOException {
    TestWriter writer = writer("w");
    writer.write(T, bulky(0, 40)).commit();
    Ingest coarse = writer.write(T, insert(1L, "coarse")).stage();
    Transactions.open(lake.toString(), Map.of())
        .define(Lakes.keyValueBuilder("db.t").option("buckets", "4").build());
    writer("fine").write(T, insert(1L, "fine"), insert(2L, "fine")).commit();
    writer.commit(coarse);

    while (!scheduler().decide(latest()).isEmpty()) {
      run(scheduler().decide(latest()).get(0));
    }
    assertThat(runs(T)).allMatch(run -> run.bucket().count() == 4);
    assertThat(rows(T)).hasSize(40).contains(values(1L, "coarse"), values(2L, "fine"));
    assertThat(Lakes.faults(lake)).isEmpty();
  }

  @Test
  void aSplitOnDemandThatLosesItsRaceIsMadeAllTheSame() throws IOException {
    TestWriter writer = writer("w");
    writer.write(T, bulky(0, 40)).commit();
    Transactions.open(lake.toString(), Map.of())
        .define(Lakes.keyValueBuilder("db.t").option("buckets", "2").build());
    beforeNextCommit(
        () -> new Rollbacks(publisher()).rollBack(Lakes.undecided(lake).get(0).instant()));
    List<String> progress = new ArrayList<>();

    new CatchUp(publisher().timeline(), options(), List.of(), false)
        .run(publisher(), progress::add);

    assertThat(progress)
        .anyMatch(line -> line.startsWith("Discarded"))
        .noneMatch(line -> line.startsWith("Left"));
    assertThat(runs(T)).hasSize(2).allMatch(run -> run.bucket().count() == 2);
  }

  @Test
  void masksAreMadeOnlyForBucketsThatChangedAndSpareTheMerge() throws IOException {
    TestWriter writer = versions(5);
    writer.write(ORDERS, insert(1L, "a")).commit();
    writer.write(ORDERS, insert(1L, "b")).commit();
    assertThat(List.of(mask(), mask())).containsExactly(2, 0);
    assertThat(dataFilesOpenedByAScan(values(1L, "v5"))).isEqualTo(1);

    writer.write(T, insert(1L, "later")).commit();
    assertThat(dataFilesOpenedByAScan(values(1L, "later"))).isEqualTo(2);
    assertThat(mask()).isEqualTo(1);

    try (Stream<Path> masks = Files.list(lake.resolve("db/t/masks"))) {
      for (Path mask : masks.toList()) {
        Files.writeString(mask, "damaged");
      }
    }
    assertThat(dataFilesOpenedByAScan(values(1L, "later"))).isEqualTo(6);
  }

  @Test
  void aMergeKeepsToItsBudgetAndRenewsItsLease() throws IOException {
    settings.putAll(Map.of("compaction.io-budget", "10kb", "compaction.lease", "10s"));
    TestWriter writer = writer("w");
    for (long first = 0; first < 200; first += 20) {
      writer.write(T, bulky(first, first + 20)).commit();
    }
    Decision merge = firstFull();
    long start = clock.now;
    beforeNextCommit(() -> assertThat(cleaner().expire(true).rolledBack()).isEmpty());
    long moved = merge.job().bytes() + run(merge).orElseThrow();
    assertThat(clock.now - start).isBetween(moved * 1000 / 10_240 - 3000, moved * 1000 / 10_240);
  }

  private long dataFilesOpenedByAScan(List<Object> onlyRow) throws IOException {
    List<FaultyStorage.Call> calls = new ArrayList<>();
    try (Warehouse warehouse = Warehouse.open(hook(FaultyStorage.recording(calls)))) {
      assertThat(Lakes.rows(warehouse.latest(), "db.t")).containsExactly(onlyRow);
    }
    return calls.stream()
        .map(FaultyStorage.Call::path)
        .filter(path -> path.endsWith(".parquet"))
        .distinct()
        .count();
  }
}
