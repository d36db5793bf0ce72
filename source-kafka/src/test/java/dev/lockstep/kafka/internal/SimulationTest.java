package dev.lockstep.kafka.internal;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lockstep.table.testing.Seeds;
import java.util.List;
import java.util.Random;
import java.util.SplittableRandom;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** Random runs of the {@link Simulation}. {@code -Dseeds=N} sets how many. */
class SimulationTest {
  private enum Kind {
    /** Partitions are delivered in any order, and a crash loses any of them. */
    UNRULY,
    /** The same with blocking snapshots, which no crash breaks off. */
    RELOADED,
    /**
     * With events that nothing counts, which are delivered as they are sent, to known partitions.
     */
    LOOSE,
    /** Only the last state is promised. */
    WITHOUT_METADATA,
    /** A replay reaches back further than the {@link Window}. */
    LONG
  }

  @Test
  @Timeout(value = 30, unit = TimeUnit.DAYS)
  void everyGuaranteeHolds() {
    Seeds.stream(Integer.getInteger("seeds", 1000))
        .forEach(
            seed -> {
              try {
                run(seed, simulation -> {});
              } catch (AssertionError | RuntimeException e) {
                throw new AssertionError("Replay with -Dseed=" + seed, e);
              }
            });
  }

  /** In these seeds an uncounted event lies behind a later transaction's, or in a new topic. */
  @Test
  void aTransactionThatIsNumberedAnewKeepsAllOfItsFirstPart() {
    run(2035425, simulation -> {});
    run(3108581, simulation -> {});
  }

  @Test
  void itNoticesATransactionThatIsTorn() {
    assertThatThrownBy(
            () ->
                LongStream.range(0, 20)
                    .forEach(seed -> run(seed, simulation -> simulation.connector.forgotten = "b")))
        .isInstanceOf(AssertionError.class)
        .hasMessageContaining("no such state");
  }

  private static void run(long seed, Consumer<Simulation> plant) {
    Random random = new Random(new SplittableRandom(seed).nextLong());
    Kind kind =
        random.nextInt(100) == 0
            ? Kind.LONG
            : Kind.values()[random.nextInt(Kind.values().length - 1)];
    Simulation simulation = new Simulation(random, kind == Kind.UNRULY || kind == Kind.LONG);
    simulation.heapBytes = 1L << random.nextInt(9, 21);
    simulation.requiresTransactions =
        simulation.connector.sendsMetadata = kind != Kind.WITHOUT_METADATA;
    simulation.connector.truncatesLoosely = kind == Kind.LOOSE;
    simulation.connector.renumbers = random.nextBoolean();
    simulation.connector.omitsBodies = kind == Kind.UNRULY || kind == Kind.LONG;
    simulation.broker.failsOneIn = random.nextBoolean() ? 0 : 200;
    plant.accept(simulation);

    int commits = kind == Kind.LONG ? 2500 : random.nextInt(5, 100);
    simulation.broker.meanwhile =
        () -> IntStream.range(0, random.nextInt(12)).forEach(i -> act(simulation, kind, random));
    while (simulation.database.log.size() < commits) {
      int choice = random.nextInt(200);
      if (choice == 0) {
        simulation.crashPipeline();
      } else if (choice < 100) {
        simulation.turn();
      } else {
        simulation.broker.meanwhile.run();
      }
    }
    simulation.broker.meanwhile = () -> {};
    simulation.catchUp();
    simulation.crashPipeline();
    simulation.catchUp();
    assertThat(simulation.lake.stopped)
        .as("%s", kind)
        .allSatisfy(
            (table, cause) ->
                assertThat(
                        cause.contains("broken off")
                            ? simulation.connector.emptied.contains(table)
                            : cause.contains("numbered anew") && simulation.connector.renumbers)
                    .as(cause)
                    .isTrue());
  }

  /** One step of the database, the connector or the broker. */
  private static void act(Simulation simulation, Kind kind, Random random) {
    ModelDatabase database = simulation.database;
    ModelDebezium connector = simulation.connector;
    ModelBroker broker = simulation.broker;
    boolean inOrder = kind == Kind.LOOSE || kind == Kind.WITHOUT_METADATA;
    int choice = random.nextInt(1000);
    broker.now += random.nextInt(2);
    if (choice < 50) {
      database.commit(broker.now, random.nextInt(random.nextInt(10) == 0 ? 40 : 5), !inOrder);
    } else if (choice < 52 && kind == Kind.LOOSE) {
      database.truncateAlone(broker.now);
    } else if (choice == 52 && kind == Kind.LOOSE && connector.isIdle()) {
      connector.sendChunk("a");
    } else if (choice < 56
        && kind == Kind.RELOADED
        && !connector.isInSnapshot()
        && simulation.isStreaming()
        && !database.tables().get("a").isEmpty()) {
      connector.takeSnapshot(List.of("a"));
    } else if (choice == 56) {
      database.create("later" + random.nextInt(3));
    } else if (choice == 57 && kind != Kind.LOOSE) {
      broker.partitionsOf(ModelDebezium.topicOf("b"), random.nextInt(3, 8));
    } else if (choice < 60) {
      broker.lag(random.nextInt(20_000));
    } else if (choice < 63
        && (kind == Kind.LONG
            ? random.nextInt(60) == 0
            : kind != Kind.RELOADED || !connector.isInSnapshot())) {
      connector.crash();
      broker.now += 1000 + random.nextInt(10_000);
    } else if (choice < 75 && (kind != Kind.LONG || random.nextInt(400) == 0)) {
      connector.storeOffset();
    } else if (choice < 80 && kind != Kind.LONG && !connector.isInSnapshot()) {
      simulation.producer.flush();
      broker.now += random.nextInt(8000);
    } else if (choice < 750) {
      connector.step();
    } else {
      simulation.producer.deliver();
    }
    if (inOrder) {
      simulation.producer.flush();
    }
  }
}
