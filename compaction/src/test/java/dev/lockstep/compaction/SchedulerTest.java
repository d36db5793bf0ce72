package dev.lockstep.compaction;

import static dev.lockstep.table.testing.PlainRows.insert;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lockstep.committer.testing.Lakes;
import dev.lockstep.committer.testing.TestWriter;
import dev.lockstep.compaction.internal.plan.Decision;
import dev.lockstep.compaction.internal.plan.Scheduler;
import dev.lockstep.table.TableDefinition;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.apache.flink.table.data.RowData;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SchedulerTest extends MaintainedLakeTest {
  private static final class Killed extends Error {}

  @Test
  void itRanksByRunsSavedPerByteAndLeavesShortPilesAlone() throws IOException {
    TableDefinition heavy = Lakes.keyValueBuilder("db.heavy").option("buckets", "1").build();
    TestWriter writer = writer("heavy");
    for (int run = 0; run < 12; run++) {
      writer
          .write(heavy, bulky(0, 10))
          .write(ORDERS, run < 9 ? new RowData[] {insert(1L, "few")} : new RowData[0])
          .commit();
    }
    versions(10);
    assertThat(scheduler().decide(latest()))
        .extracting(decision -> decision.job().table().name())
        .containsExactly(T.name(), heavy.name());
  }

  @Test
  void aDeadCompactorsClaimIsPassedByUntilItLapses() throws IOException {
    versions(10);
    beforeNextCommit(
        () -> {
          throw new Killed();
        });
    assertThatThrownBy(() -> run(decision())).isInstanceOf(Killed.class);
    assertWaits("claimed by instant " + Lakes.undecided(lake).get(0).instant());
    assertThat(cleaner().expire(false).rolledBack()).isEmpty();

    clock.pass(Duration.ofMinutes(3));
    assertThat(decision().isDue()).isTrue();
    assertThat(cleaner().expire(false).rolledBack()).hasSize(1);
    assertThat(Lakes.dataFiles(lake)).hasSize(10);
  }

  @Test
  void aMergeThatOnlyFreesSpaceOutwaitsABurstUnlessTheRunsPileUp() throws IOException {
    settings.put("write.target-file-size", "64kb");
    TestWriter writer = writer("burst");
    writer.write(T, bulky(0, 50)).commit();
    writer.write(T, bulky(0, 50)).commit();
    Scheduler background = scheduler().outwaitingBursts();
    assertThat(decision().isDue()).isTrue();
    assertThat(background.decide(latest()).get(0).reason()).contains("more are coming");
    clock.pass(Duration.ofSeconds(15));
    assertThat(background.decide(latest()).get(0).isDue()).isTrue();
    versions(7);
    assertThat(background.decide(latest()).get(0).isDue()).isFalse();
    versions(1);
    assertThat(background.decide(latest()).get(0).isDue()).isTrue();
  }

  @Test
  void aTableThatIsAboutToBeReplacedWaits() throws IOException {
    versions(10).hold(T, true).commit();
    assertWaits("about to be truncated or replaced");
  }

  @Test
  void itBacksOffLongerAfterEachSetback() throws IOException {
    versions(10);
    Scheduler scheduler = scheduler();
    for (int seconds : List.of(1, 2, 4)) {
      scheduler.backOff(decision().job());
      clock.pass(Duration.ofSeconds(seconds).minusMillis(1));
      assertThat(scheduler.decide(latest()).get(0).reason()).contains("discarded or failed");
      clock.pass(Duration.ofSeconds(seconds + 1L));
      assertThat(scheduler.decide(latest()).get(0).isDue()).isTrue();
    }
  }

  @Test
  void largeMergesWaitForTheWindowUnlessTheBucketIsInDanger() throws IOException {
    settings.putAll(
        Map.of("compaction.large-size", "1b", "compaction.window", "22:00-06:00 Asia/Tokyo"));
    versions(10);
    assertWaits("outside compaction.window");
    clock.pass(Duration.ofHours(1));
    assertThat(decision().verdict()).isEqualTo(Decision.Verdict.RUN);
    clock.pass(Duration.ofHours(8));
    assertWaits("outside compaction.window");

    settings.put("compaction.large-size", 3 * runs(T).get(9).bytes() + "b");
    assertThat(decision().job().inputs()).hasSize(3);
    versions(20);
    assertThat(decision().verdict()).isEqualTo(Decision.Verdict.URGENT);
  }

  @Test
  void largeMergesWaitForAPeakOfIngestToPass() throws IOException {
    settings.put("compaction.large-size", "1b");
    for (int minute = 0; minute < 10; minute++) {
      clock.pass(Duration.ofSeconds(61));
      versions(1);
    }
    assertThat(decision().isDue()).isTrue();
    versions(5);
    assertWaits("ingest is at a peak");
    clock.pass(Duration.ofMinutes(2));
    assertThat(decision().isDue()).isTrue();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"22:00-06:00", "25:00-06:00 UTC", "01:00-01:00 UTC", "22:00-06:00 Mars/Olympus"})
  void aBadWindowIsRefusedWithAnExample(String window) {
    settings.put("compaction.window", window);
    assertThatThrownBy(this::options).hasMessageContaining("such as 22:00-06:00 Europe/Berlin");
  }

  private Decision decision() throws IOException {
    return scheduler().decide(latest()).get(0);
  }

  private void assertWaits(String reason) throws IOException {
    assertThat(decision().isDue()).isFalse();
    assertThat(decision().reason()).contains(reason);
  }
}
