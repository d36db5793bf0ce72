package dev.lockstep.compaction.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.table.testing.Mutant;
import dev.lockstep.table.testing.Seeds;
import java.nio.file.Path;
import java.util.Map;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SimulationTest {
  private static final int SEEDS = Integer.getInteger("seeds", 1000);

  @Test
  @Timeout(value = 7, unit = TimeUnit.DAYS)
  void everyGuaranteeHolds() {
    Map<String, Integer> events = new ConcurrentSkipListMap<>();
    Seeds.stream(SEEDS)
        .parallel()
        .forEach(
            seed ->
                new Simulation()
                    .apply(seed)
                    .forEach((event, count) -> events.merge(event, count, Integer::sum)));
    events.remove("trace");
    System.out.println("Simulated: " + events);
    if (Long.getLong("seed") == null) {
      assertThat(events)
          .containsKeys(
              "ingest",
              "load",
              "transaction",
              "shared commit",
              "conflict",
              "rollback",
              "restore",
              "clean",
              "fencing",
              "ingest stopped",
              "number reused",
              "outcome unknown",
              "expired read",
              "compaction",
              "compaction discarded",
              "masks",
              "file cleaned",
              "tag",
              "pin held",
              "config",
              "dropped table kept");
    }
  }

  /** In this seed a cleaner has read a release, and another trims it before the first goes on. */
  @Test
  void aCleanerThatIsOvertakenAppliesNoCommitToALaterState() {
    assertThat(new Simulation().apply(54739717623114L)).containsKey("clean");
  }

  /** In this seed the oldest commit that a cleaner means to keep has been trimmed already. */
  @Test
  void aCleanerThatIsOvertakenReportsNoDamage() {
    assertThat(new Simulation().apply(22021420L)).containsKey("clean");
  }

  /** In this seed a commit's reply is lost, and the commit is trimmed before it is looked for. */
  @Test
  void aTransactionThatHasCommittedIsNeverRefused() {
    assertThat(new Simulation().apply(23014385L)).containsKey("outcome unknown");
  }

  @Test
  void aSeedReplaysCallForCall() {
    Seeds.stream(10)
        .forEach(
            seed ->
                assertThat(new Simulation().apply(seed)).isEqualTo(new Simulation().apply(seed)));
  }

  /** Fixed seeds, so that this cannot fail by bad luck. */
  @ParameterizedTest(name = "{0}")
  @CsvSource(
      delimiter = '|',
      value = {
        "the predecessor check | 0 | state/InstantStatus.java | behindHead(instant, step, writer,"
            + " state); | NEXT;",
        "the predecessor check's test for clones | 0 | state/InstantStatus.java |"
            + " instant.equals(completed) | true",
        "the rollback check of ingest | 0 | state/InstantStatus.java | writer.hasRevoked(instant) |"
            + " false",
        "the rollback check of transactions | 0 | transaction/Dependencies.java |"
            + " landed.rollsBack(instant) | false",
        "the horizon check after a create | 0 | publish/Publisher.java |"
            + " timeline.isBelowFloor(created.head().number()) | false",
        "the horizon check after a probe | 1076 | state/Timeline.java | if (!isOutdated(state)) |"
            + " if (true)",
        "validation within a shared commit | 0 | transaction/Candidate.java |"
            + " dependencies.validate(other, commit, state.storage()); | ;"
      })
  void itNoticesTheLossOf(
      String check, long firstSeed, String file, String sound, String broken, @TempDir Path folder)
      throws Exception {
    Mutant mutant =
        new Mutant(
            folder,
            Path.of("../committer/src/main/java/dev/lockstep/committer/internal", file),
            sound,
            broken);
    System.out.printf("Without %s: %s%n", check, mutant.caughtBy(Simulation.class, firstSeed));
  }
}
