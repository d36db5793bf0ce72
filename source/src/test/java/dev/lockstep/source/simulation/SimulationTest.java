package dev.lockstep.source.simulation;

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

/** The state machine, the sink and the committer against a model of their source. */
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
    System.out.println("Simulated: " + events);
    if (Long.getLong("seed") == null) {
      assertThat(events)
          .containsKeys(
              "table checked",
              "transform checked",
              "file searched",
              "shard checked",
              "months checked",
              "deleted rows checked",
              "history checked",
              "history replayed",
              "loading",
              "stopped",
              "skipped",
              "crash",
              "state lost",
              "edit",
              "reload",
              "refusal",
              "cascade",
              "scope",
              "unrescued",
              "task failed",
              "lookup",
              "lookup failed",
              "preparation failed",
              "range failed",
              "range given up");
    }
  }

  @ParameterizedTest(name = "{0}")
  @CsvSource({
    "a first rescued value outdates the index that its row needs, 146624420748507",
    "a cascade meets a key that a load has left in two partitions, 230303039457134",
    "a cancelled range sends rows of a shard that is then dropped, 10000170",
    "a shard comes while the drop of a column by the last one is on its way, 11058030",
    "a shard comes and goes again while its first drop waits in the hold, 14040159",
    "a shard comes in the checkpoint in which the last one releases the hold, 16059743",
    "the sink refuses the checkpoint in which a table leaves, 19000025",
    "a refused history keeps an older state than its table, 19012625",
    "a refusal discards a change of a history's columns, 19055729",
    "a crash follows the refusal of a merged table's first changes, 19220657",
    "a load adds a column that a hold before it has dropped in vain, 32047326",
    "a shard brings a column back whose drop the sink has refused, 34196481"
  })
  void aRareCaseHolds(String what, long seed) {
    assertThat(new Simulation().apply(seed)).as(what).containsKey("table checked");
  }

  @Test
  void aSeedReplays() {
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
        "the wait for the log to pass a copy | Releases |"
            + " context.settings.connector().hasReached(position, wanted) | true",
        "the second attempt at a range | RangeReports | givenUp(context, table, load, slot,"
            + " (Report.Failed) report); | apply(context, table, load, slot, new Report.Copied(0,"
            + " 0, java.util.Map.of()));",
        "the replacing of rows by a reload | Targets | replaced.contains(lake.name()) | false",
        "the drop of a table that has gone | Targets | context.journal.emit(Change.drop(target)) |"
            + " {}",
        "the wait of a table for its shards | MergedTable | held ? OutOfStep | false ? OutOfStep",
        "the tombstone in the last partition of a row | TableOutput | !areInOnePartition(old,"
            + " stays) | false",
        "the deleted rows that a load must keep | DeletedRows |"
            + " stream.writer.output().keepDeleted(row); | {}",
        "the versions that come during a reload | TableStream | recorder.logged(event); | {}",
        "the lead of the log over a reconciliation | Reconciliation | changed.get(key) != null |"
            + " false",
        "the filter on what a copy has seen | TableStream | return frozen != null &&"
            + " transaction.isWithin().test(frozen); | return false;",
        "the lookup after a key has moved | TableWriter | else if (moves | else if (false",
        "the lookup of a row that enters a filter | TableWriter | mayEnter(after) | false",
        "the passing on of a cascade | ReferentialActions | passOn(row, null, transaction); | {}",
        "the changes that follow a partition's load | ScopedLoads | stream.replay(redo.remove()); |"
            + " redo.remove();",
        "the wait for a reader's barrier | Dispatcher | report.checkpoint <= lastCheckpoint | true"
      })
  void itNoticesTheLossOf(
      String check, String file, String sound, String broken, @TempDir Path folder)
      throws Exception {
    Mutant mutant =
        new Mutant(
            folder,
            Path.of("src/main/java/dev/lockstep/source/internal/load", file + ".java"),
            sound,
            broken);
    System.out.printf("Without %s: %s%n", check, mutant.caughtBy(Simulation.class, 0));
  }
}
