package dev.lockstep.compaction;

import static dev.lockstep.table.testing.PlainRows.insert;
import static dev.lockstep.table.testing.PlainRows.values;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lockstep.committer.PinnedSnapshot;
import dev.lockstep.committer.Warehouse;
import dev.lockstep.committer.internal.concurrency.TableLocks;
import dev.lockstep.committer.internal.publish.Restores;
import dev.lockstep.committer.internal.publish.Tags;
import dev.lockstep.committer.internal.read.StateSnapshot;
import dev.lockstep.committer.internal.state.WarehouseState;
import dev.lockstep.committer.internal.timeline.Action;
import dev.lockstep.committer.testing.Lakes;
import dev.lockstep.committer.testing.TestWriter;
import dev.lockstep.compaction.internal.clean.Cleaner;
import dev.lockstep.compaction.internal.merge.IoBudget;
import dev.lockstep.compaction.internal.merge.Masker;
import dev.lockstep.compaction.internal.plan.Share;
import dev.lockstep.table.RowReader;
import dev.lockstep.table.testing.PlainRows;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import org.junit.jupiter.api.Test;

class CleanerTest extends MaintainedLakeTest {
  @Test
  void byDefaultAnHourAndTenCommitsStayAndAnIdleWarehouseSettles() throws IOException {
    settings.clear();
    versions(20);
    compactFully();
    clock.pass(Duration.ofMinutes(59));
    assertThat(cleaner().expire(false).horizon()).isZero();

    clock.pass(Duration.ofMinutes(2));
    for (int round = 0; round < 3; round++) {
      assertThat(cleaner().expire(false).horizon()).isEqualTo(13);
    }
    assertThat(Lakes.completed(lake, Action.CLEAN)).hasSize(1);
    assertThatThrownBy(() -> open().at(12))
        .hasMessage("Commit 12 has expired. The oldest one left is 13.");
    assertThat(Lakes.rows(open().at(13), "db.t")).containsExactly(values(1L, "v12"));
  }

  @Test
  void aDryRunNamesWhatARealOneDeletesAndStrangersFilesStay() throws IOException {
    versions(160);
    compactFully();
    Path stranger = Files.createFile(lake.resolve("db/t/data/mine.parquet"));
    Cleaner.Report rehearsal = cleaner().expire(true);
    assertThat(Lakes.completed(lake, Action.CLEAN)).isEmpty();

    assertThat(cleaner().expire(false).deleted().paths())
        .hasSizeGreaterThanOrEqualTo(160)
        .isEqualTo(rehearsal.deleted().paths());
    assertThat(cleaner().removeOrphans(false).paths()).isEmpty();
    assertThat(Lakes.dataFiles(lake)).hasSize(2).contains(stranger);
    assertThat(lake.resolve("_lockstep/commits/00000000000000000049.json")).doesNotExist();
    assertThat(Lakes.faults(lake)).isEmpty();
  }

  @Test
  void aPinnedReaderKeepsItsFilesAndAnyOtherIsToldOfTheExpiry() throws IOException {
    TestWriter writer = writer("w");
    for (int version = 0; version < 2; version++) {
      writer.write(ORDERS, bulky(0, 20)).commit();
    }
    PinnedSnapshot pinned = open().pin(3, Duration.ofMinutes(10));
    List<RowReader> paused =
        List.of(
            pinned.table("db.orders").scan().open(),
            new StateSnapshot(publisher().timeline().at(3)).table("db.orders").scan().open());
    for (RowReader reader : paused) {
      assertThat(reader.next()).isNotNull();
    }
    compactFully();
    clock.pass(Duration.ofMinutes(9));
    pinned.renew();
    clock.pass(Duration.ofMinutes(9));
    assertThat(cleaner().expire(false).kept()).isEqualTo(3);
    assertThat(PlainRows.drain(paused.get(0))).hasSize(19);

    clock.pass(Duration.ofMinutes(2));
    cleaner().expire(false);
    assertThatThrownBy(() -> PlainRows.drain(paused.get(1)))
        .hasMessage("Commit 3 has expired. The oldest one left is 7.");
    assertThatThrownBy(pinned::renew).hasMessageContaining("has expired");
    assertThatThrownBy(() -> open().pin(3, Duration.ofMinutes(1)))
        .hasMessageContaining("has expired");
  }

  @Test
  void aTagOutlivesItsCommitCanBeRestoredAndFreesItsFilesWhenDropped() throws IOException {
    TestWriter writer = versions(2);
    new Tags(publisher()).create("audit", new StateSnapshot(latest()));
    for (int commit = 0; commit < 160; commit++) {
      writer.truncate(T).commit();
    }
    cleaner().expire(false);
    assertThat(open().tagged("audit").commit()).isEqualTo(3);
    assertThat(Lakes.rows(open().tagged("audit"), "db.t")).containsExactly(values(1L, "v2"));
    assertThatThrownBy(() -> new Tags(publisher()).create("audit", new StateSnapshot(latest())))
        .hasMessageContaining("names commit 3");

    new Restores(publisher(), TableLocks.NONE)
        .restore(StateSnapshot.tagged(latest(), "audit"), List.of(T.name()));
    new Tags(publisher()).drop("audit");
    cleaner().expire(false);
    assertThat(rows(T)).containsExactly(values(1L, "v2"));
    writer.truncate(T).commit();
    cleaner().expire(false);
    assertThat(Lakes.dataFiles(lake)).isEmpty();
  }

  @Test
  void filesThatARestoreBroughtBackStayWhenTheirRemovalExpires() throws IOException {
    TestWriter writer = versions(1);
    StateSnapshot before = new StateSnapshot(latest());
    writer.truncate(T).commit();
    new Restores(publisher(), TableLocks.NONE).restore(before, List.of(T.name()));
    settings.put("retention.min-commits", "2");
    assertThat(cleaner().expire(false).horizon()).isEqualTo(3);
    assertThat(rows(T)).containsExactly(values(1L, "v1"));
  }

  @Test
  void aRoundOfMasksThatOutlastsItsCommitLeavesTheTableToTheNext() throws IOException {
    TestWriter writer = versions(2);
    WarehouseState expired = latest();
    compactFully();
    writer.write(T, insert(1L, "v3")).commit();
    cleaner().expire(false);
    Masker masker = new Masker(Share.ALL, new IoBudget(Long.MAX_VALUE));
    Deque<WarehouseState> states = new ArrayDeque<>(List.of(expired, latest()));
    assertThat(masker.round(states::remove)).isZero();
    assertThat(masker.round(this::latest)).isOne();

    writer.write(T, insert(1L, "v4")).commit();
    Files.delete(lake.resolve(runs(T).get(2).files().get(0).path()));
    assertThatThrownBy(this::mask).hasMessageContaining("is missing");
  }

  private Warehouse open() throws IOException {
    return Warehouse.open(lake.toString());
  }
}
