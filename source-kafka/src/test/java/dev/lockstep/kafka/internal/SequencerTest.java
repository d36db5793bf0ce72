package dev.lockstep.kafka.internal;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lockstep.table.LockstepException;
import dev.lockstep.table.testing.Seeds;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What a {@link Sequencer} does where events are lost for good, or its rules are broken. */
class SequencerTest {
  private final Simulation simulation = new Simulation(new Random(Seeds.one()), false);
  private final ModelBroker broker = simulation.broker;

  @BeforeEach
  void takeSnapshot() {
    simulation.drainConnector();
  }

  @Test
  void aTransactionWaitsForItsEventsUntilTheConnectorHasPlainlyGoneOn() {
    simulation.catchUp();
    commitLosing("a");
    simulation.runUntil(() -> simulation.stall() != null);
    assertThat(simulation.stall())
        .containsPattern("Transaction \\d+ waits for table s.a: Kafka has 0 of its \\d+ events");

    long hourLater = broker.now + 3_600_000;
    simulation.runUntil(() -> broker.now > hourLater);
    assertThat(simulation.lake.stopped).isEmpty();

    commit();
    simulation.catchUp();
    assertThat(simulation.lake.stopped).containsOnlyKeys("a");
    assertThat(simulation.lake.stopped.get("a")).contains("of which Kafka has 0", "filters events");
    assertThat(simulation.stall()).isNull();
  }

  @Test
  void aSnapshotEndsTheWaitAndLoadsTheTable() {
    commit();
    simulation.catchUp();
    commitLosing("a");
    snapshotOf("a");
    commit();
    simulation.catchUp();
    assertThat(simulation.lake.stopped).isEmpty();
  }

  @Test
  void aSnapshotMayFollowTheFirstAtOnceAndBeAheadOfTheLog() {
    simulation.database.commit(++broker.now, 100, false);
    snapshotOf("a");
    long place = simulation.database.lsn();
    simulation.runUntil(
        () ->
            new Place("", place, 0)
                .equals(Position.parse(simulation.lake.position).snapshot().place));
    commit();
    simulation.catchUp();
    assertThat(simulation.lake.stopped).isEmpty();
  }

  @Test
  void aSnapshotThatIsAheadOfTheLogOutwaitsADeadConnector() {
    commit();
    simulation.catchUp();
    simulation.database.commit(++broker.now, 200, false);
    snapshotOf("a");
    long hourLater = broker.now + 3_600_000;
    simulation.runUntil(() -> broker.now > hourLater);
    assertThat(simulation.lake.loading).containsExactly("a");

    simulation.catchUp();
    assertThat(simulation.lake.stopped).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void withoutNewHeartbeatsASnapshotSaysThatItWaitsForATransaction(boolean hasOldOnes) {
    simulation.connector.sendsHeartbeats = hasOldOnes;
    commit();
    simulation.catchUp();
    broker.now += 1000;
    simulation.connector.beat();
    simulation.connector.sendsHeartbeats = false;
    snapshotOf("a");
    simulation.runUntil(() -> simulation.stall() != null);
    assertThat(simulation.stall()).contains("next transaction", "heartbeat.interval.ms");

    commit();
    simulation.catchUp();
    assertThat(simulation.stall()).isNull();
  }

  @Test
  void aSnapshotThatRepeatsTheLastIsNotSplitByATransactionOfItsMillisecond() {
    commit();
    simulation.catchUp();
    simulation.database.commit(++broker.now, 0, false);
    snapshotOf("a");
    simulation.connector.takeSnapshot(List.of("a"));
    simulation.connector.step();
    broker.now++;
    simulation.drainConnector();
    long now = broker.now;
    simulation.runUntil(() -> broker.now > now + 60_000);
    simulation.catchUp();
    assertThat(simulation.lake.stopped).isEmpty();
  }

  @Test
  void aFilteredSnapshotThatFollowsTheFirstAtOnceIsMergedIntoIt() {
    simulation.snapshotsReplace = false;
    simulation.database.commit(++broker.now, 0, false);
    simulation.producer.loses = record -> record.partition() == 1;
    snapshotOf("a");
    broker.now += 10;
    simulation.database.commit(broker.now, 0, false);
    simulation.catchUp();
    assertThat(simulation.lake.stopped).isEmpty();
  }

  @Test
  void aNewPipelineStopsATableWhoseFirstRecordsAreGone() {
    broker.expire(ModelDebezium.topicOf("a"));
    commit();
    simulation.runUntil(() -> !simulation.lake.stopped.isEmpty());
    simulation.catchUp();
    assertThat(simulation.lake.stopped).containsOnlyKeys("a");
    assertThat(simulation.lake.stopped.get("a")).contains("retention");
  }

  @Test
  void eventsWhoseTransactionIsGoneStopTheirTables() {
    commit();
    simulation.catchUp();
    simulation.producer.loses = record -> record.topic().endsWith(".transaction");
    commit();
    simulation.producer.loses = record -> false;
    commit();
    simulation.catchUp();
    assertThat(simulation.lake.stopped)
        .containsOnlyKeys("a", "b", "c")
        .allSatisfy((table, cause) -> assertThat(cause).contains("transactions are missing"));
  }

  @Test
  void aRestartRefusesOffsetsThatAreGone() {
    simulation.catchUp();
    String position = simulation.lake.position;
    commit();
    broker.expire(ModelDebezium.topicOf("b"));
    simulation.crashPipeline();
    simulation.lake.position = position;
    assertThatThrownBy(simulation::catchUp)
        .isInstanceOf(LockstepException.class)
        .hasMessageContainingAll("no longer has offset", "p.s.b");
  }

  @Test
  void aSecondPartitionOfTheTransactionTopicEndsTheRun() {
    commit();
    simulation.catchUp();
    broker.partitionsOf("p.transaction", 2);
    assertThatThrownBy(() -> simulation.runUntil(() -> false))
        .isInstanceOf(LockstepException.class)
        .hasMessageContaining("has 2 partitions");
  }

  @Test
  void aConnectorThatStopsSendingMetadataEndsTheRun() {
    commit();
    simulation.catchUp();
    simulation.connector.sendsMetadata = false;
    commit();
    assertThatThrownBy(simulation::catchUp)
        .isInstanceOf(LockstepException.class)
        .hasMessageContaining("provide.transaction.metadata=true");
  }

  /** It is large enough to change each table. */
  private void commit() {
    broker.now += 10;
    simulation.database.commit(broker.now, 200, false);
    simulation.drainConnector();
  }

  private void commitLosing(String table) {
    simulation.producer.loses = record -> record.topic().equals(ModelDebezium.topicOf(table));
    commit();
    simulation.producer.loses = record -> false;
  }

  private void snapshotOf(String table) {
    broker.now += 10;
    simulation.connector.takeSnapshot(List.of(table));
    while (simulation.connector.isInSnapshot()) {
      simulation.connector.step();
    }
  }
}
