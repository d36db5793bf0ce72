package dev.lockstep.kafka.internal;

import com.google.common.collect.ImmutableMultiset;
import com.google.common.collect.Multiset;
import com.google.common.collect.Multisets;
import dev.lockstep.source.simulation.MemoryStore;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.function.BooleanSupplier;
import org.apache.kafka.common.TopicPartition;

/**
 * A {@link Sequencer} between a model of Debezium and a model of the lake. Wherever a commit could
 * be made, the tables must be in one state that the database had, and in no earlier one than
 * before.
 */
final class Simulation {
  final ModelDatabase database;
  final ModelBroker broker;
  final ModelProducer producer;
  final ModelDebezium connector;
  ModelLake lake = new ModelLake();
  long heapBytes = 1 << 20;
  boolean requiresTransactions = true;
  boolean snapshotsReplace = true;

  private final Random random;
  private ModelLake committed = lake.copy();
  private Sequencer sequencer;
  private int state;
  private int committedState;

  Simulation(Random random, boolean hasKeyless) {
    this.random = random;
    database = new ModelDatabase(random, hasKeyless);
    broker = new ModelBroker(random);
    producer = new ModelProducer(broker, random);
    connector = new ModelDebezium(database, broker, producer, random);
  }

  /** The pipeline takes one turn, and starts first if it must. */
  void turn() {
    connector.beat();
    try {
      sequencer = sequencer != null ? sequencer : start();
      sequencer.turn();
    } catch (IOException e) {
      broker.now += 100;
    }
  }

  boolean isStreaming() {
    return Position.parse(committed.position).transactions().next() > 0;
  }

  String stall() {
    return sequencer.stall();
  }

  void crashPipeline() {
    sequencer = null;

    lake = committed.copy();
    state = committedState;
  }

  /** Has the connector deliver all that it has left. */
  void drainConnector() {
    while (!connector.isIdle()) {
      connector.step();
    }
    producer.flush();
  }

  void runUntil(BooleanSupplier condition) {
    for (int turns = 0; !condition.getAsBoolean(); turns++) {
      if (turns > 100_000) {
        throw new AssertionError(
            "It stays at state %d of %d: %s %s %s"
                .formatted(state, database.log.size(), stall(), lake.stopped, lake.position));
      }
      turn();
    }
  }

  /** Runs until the tables that have not stopped are in the database's last state. */
  void catchUp() {
    drainConnector();
    runUntil(
        () ->
            lake.loading.isEmpty()
                && Position.parse(lake.position).hasReached(endOfTransactions())
                && differences(database.log.size()).isEmpty());
  }

  private long endOfTransactions() {
    return broker.sizeOf(new TopicPartition(ModelDebezium.PREFIX + ".transaction", 0));
  }

  private Sequencer start() throws IOException {
    Debezium settings =
        Settings.debezium(
            requiresTransactions,
            snapshotsReplace,
            table -> !table.table().equals(ModelDatabase.UNSELECTED),
            table -> Optional.empty());
    return new Sequencer(
        broker,
        settings,
        Position.parse(lake.position),
        new Handover(lake.subscriptions, this::take),
        new MemoryStore(),
        heapBytes,
        () -> broker.now);
  }

  private void take(Handover.Piece piece) {
    piece.steps().forEach(Runnable::run);
    if (piece.position() == null) {
      return;
    }
    lake.position = piece.position();

    if (!lake.loading.isEmpty() && Position.parse(lake.position).snapshot().isSettled()) {
      lake.loading.clear();
    }
    if (requiresTransactions && (state > 0 || (!lake.tables.isEmpty() && lake.loading.isEmpty()))) {
      check();
    }
    if (random.nextInt(4) == 0) {
      committed = lake.copy();
      committedState = state;
    }
  }

  private void check() {
    int nearest = state;
    for (int next = state + 1;
        next <= database.log.size() && !differences(nearest).isEmpty();
        next++) {
      nearest = differences(next).size() < differences(nearest).size() ? next : nearest;
    }
    if (!differences(nearest).isEmpty()) {
      throw new AssertionError(
          "The database had no such state since %d. The nearest is %d: %s%n%s"
              .formatted(state, nearest, differences(nearest), lake.position));
    }
    state = nearest;
  }

  /** Between one of the database's states and the tables that readers see. */
  private List<String> differences(int number) {
    List<String> found = new ArrayList<>();
    for (String table : database.tables().keySet()) {
      if (!table.equals(ModelDatabase.UNSELECTED)
          && !lake.loading.contains(table)
          && !lake.stopped.containsKey(table)) {
        Multiset<ModelDatabase.Row> right =
            database.states.get(number).getOrDefault(table, ImmutableMultiset.of());
        Multiset<ModelDatabase.Row> shown = lake.tables.getOrDefault(table, ImmutableMultiset.of());
        Multisets.difference(right, shown).forEach(row -> found.add(table + " lacks " + row));
        Multisets.difference(shown, right).forEach(row -> found.add(table + " has " + row));
      }
    }
    return found;
  }
}
