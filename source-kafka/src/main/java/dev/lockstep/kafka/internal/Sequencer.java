package dev.lockstep.kafka.internal;

import static java.util.Objects.requireNonNull;

import dev.lockstep.source.internal.connector.LogReader;
import dev.lockstep.source.internal.connector.Store;
import dev.lockstep.table.LockstepException;
import java.io.IOException;
import java.util.List;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Puts the records of Debezium's topics back into the database's order, and passes them on. It
 * takes one transaction at a time, in the order of their ENDs, once each table has the events that
 * the END counts. Loose events go between them, by the time at which Debezium made them.
 *
 * <p>It is for one thread, and has no clock or chance of its own.
 */
final class Sequencer implements AutoCloseable {
  private static final long NOTHING = Long.MIN_VALUE;
  private static final long LONGEST_POLL_MILLIS = 50;

  private final Debezium debezium;
  private final Outlet outlet;
  private final Store store;
  private final LongSupplier clock;
  private final Budget budget;
  private final Inbox inbox;
  private final Tables tables;
  private final Snapshots snapshots;
  private final Emitter emitter;
  private final Lull lull;

  private @Nullable Assembly assembly;
  private @Nullable Stall stall;

  /** Whether events have come since the assembly last took its own. */
  private boolean refilled;

  // What keeps it waiting. See Inbox#refill.
  private long wanted = NOTHING;
  private boolean outgrown;

  private long time;
  private long pausedAt;

  /** About three times {@code heapBytes} of events may wait in the heap. */
  Sequencer(
      Cluster cluster,
      Debezium debezium,
      Position start,
      Outlet outlet,
      Store store,
      long heapBytes,
      LongSupplier clock)
      throws IOException {
    this.debezium = debezium;
    this.outlet = outlet;
    this.store = store;
    this.clock = clock;
    budget = new Budget(heapBytes);
    inbox = new Inbox(cluster, debezium, start, budget, clock);
    tables = new Tables(start, debezium.selection(), inbox.feeds, outlet, this::pause);
    snapshots = new Snapshots(start.snapshot(), debezium, inbox, tables, outlet, clock);
    emitter = new Emitter(inbox, tables, outlet, this::pause);
    lull = new Lull(debezium, inbox, snapshots, clock);
  }

  /**
   * Reads from Kafka once, and passes on all that it can. It may be called again after a failure.
   */
  void turn() throws IOException {
    inbox.refill(
        wanted, assembly == null, outgrown, event -> requireNonNull(assembly).passedOver(event));
    if (inbox.log.isRestoring()) {
      return;
    }
    refilled = true;
    while (advance()) {
      lull.end();
      if (outlet.isFull()) {
        pause();
      }
    }
    if (assembly == null
        || outlet.isFull()
        || Math.abs(clock.getAsLong() - pausedAt) >= LONGEST_POLL_MILLIS) {
      pause();
    }
  }

  /** See {@link LogReader#stall}. */
  @Nullable String stall() {
    long now = clock.getAsLong();
    Transaction doubted = inbox.log.doubted();
    if (doubted != null && lull.isLong()) {
      return "Transaction %s is older than those that the lake has. The pipeline waits for a newer one, which shows whether the connector is repeating itself or the database's clock was set back."
          .formatted(doubted.id());
    }
    if (snapshots.state().aheadUntil > 0 && lull.lacksHeartbeats()) {
      return "Debezium's last snapshot may be newer than the transactions in Kafka. It appears with"
          + " the database's next transaction. To have it appear while the database is idle,"
          + " see that the connector runs, and has heartbeat.interval.ms set.";
    }
    return stall == null ? null : stall.describe(now);
  }

  @Override
  public void close() {
    if (assembly != null) {
      assembly.close();
    }
  }

  /** Passes on one transaction or loose event, if it can. */
  private boolean advance() throws IOException {
    wanted = NOTHING;
    outgrown = false;
    gather();
    Event loose = inbox.firstLoose();
    if (loose != null && (assembly == null || goesBefore(loose, assembly))) {
      return passLoose(loose);
    }
    if (assembly != null) {
      return pass(assembly);
    }
    rest();
    return false;
  }

  private void gather() {
    Transaction head = assembly == null ? inbox.log.head() : null;
    if (head != null) {
      assembly = new Assembly(head, inbox, tables, new EventStore(store, budget.limit()));
    }
    if (assembly != null && (head != null || refilled)) {
      assembly.collect();
    }
    if (refilled) {
      inbox.feeds.partitions().forEach(assembly != null ? assembly::collect : this::dropLeftovers);
      refilled = false;
    }
  }

  private void dropLeftovers(Partition partition) {
    Window window = inbox.log.window();
    Window.Member last = window.last();
    for (Event first = partition.firstChange();
        first != null
            && last != null
            && (window.has(first) || first.isOvertakenBy(last.begun(), last.sentAfter()));
        first = partition.firstChange()) {
      tables.dropped(partition.dropChange());
    }
  }

  /**
   * A snapshot may begin in the middle of a transaction, all of which then follows it. No
   * transaction may split one, though their records can have the same timestamp.
   */
  private boolean goesBefore(Event loose, Assembly next) {
    long ended = next.transaction.sent();
    long sent = loose.slot().sent();
    if (loose.op() != Event.Op.SNAPSHOT) {
      return sent < ended && !next.beginsBefore(loose);
    }
    return sent < ended
        || (sent == ended && (snapshots.goesOnWith(loose) || next.liesAfter(loose)));
  }

  private boolean passLoose(Event event) throws IOException {
    if (!await(event.slot().sent(), inbox.coversFirstLoose())
        || (assembly == null && !inbox.hasAllTransactions())) {
      return false;
    }
    boolean isSnapshot = event.op() == Event.Op.SNAPSHOT;
    if (!isSnapshot
        && ((assembly == null && followsOpenTransaction(event)) || !snapshots.close())) {
      return false;
    }
    requireAllowed(event);
    if (isSnapshot) {
      snapshots.expect(event);
    }
    Partition partition = inbox.partitionOf(event);
    inbox.takeLoose(partition);
    if (isSnapshot) {
      snapshots.pass(event);
    } else {
      emitter.emit(event);
      if (event.op() != Event.Op.INCREMENTAL) {
        long millis = event.origin().micros() / 1000;
        snapshots.reached(millis);
        time = Math.max(time, millis);
      }
    }
    partition.passLoose();
    return true;
  }

  private boolean followsOpenTransaction(Event loose) {
    return inbox.horizon().transactionsAfter() > 0
        && inbox.feeds.partitions().stream()
            .map(Partition::firstChange)
            .anyMatch(change -> change != null && change.processed() <= loose.processed());
  }

  /**
   * Changes from before the connector sent metadata are harmless, since no reader sees them alone.
   */
  private void requireAllowed(Event loose) {
    if (loose.lacksMetadata()
        && debezium.requiresTransactions()
        && (assembly == null || inbox.log.window().last() != null)) {
      throw new LockstepException(
          "Table %s has a change without transaction metadata. %s"
              .formatted(loose.table(), debezium.metadataCure()));
    }
  }

  private boolean pass(Assembly next) throws IOException {
    Transaction transaction = next.transaction;
    if (!await(transaction.sent(), inbox.covers(transaction)) || !snapshots.close()) {
      return false;
    }
    List<Assembly.Lack> lacks = next.findLacks();
    if (!lacks.isEmpty()) {
      inbox.findFrontier();
      stall = stall != null ? stall : new Stall(transaction, debezium, inbox, clock.getAsLong());
      return stall.review(lacks, tables, clock.getAsLong());
    }
    emitter.emit(next);
    next.close();
    inbox.log.pass();
    assembly = null;
    stall = null;
    snapshots.reached(transaction.begun());
    time = Math.max(time, transaction.ended());
    return true;
  }

  /** Nothing waits that it could pass on. */
  private void rest() throws IOException {
    Snapshots.State snapshot = snapshots.state();
    if (!inbox.hasAllTransactions() || !await(snapshot.open ? snapshot.sent : NOTHING, true)) {
      return;
    }
    if (snapshot.finished) {
      snapshots.close();
    }
    if (!snapshot.open && inbox.hasAllThrough(Long.MAX_VALUE - 1)) {
      tables.reportTrimmed();
    }
    time = Math.max(time, lull.goOn());
  }

  /** Returns whether all that was sent up to a time has come, and otherwise asks for it. */
  private boolean await(long sent, boolean covered) {
    wanted = sent;
    outgrown = !covered;
    return covered && inbox.hasAllThrough(sent);
  }

  private void pause() {
    pausedAt = clock.getAsLong();
    outlet.pause(
        new Position(
                inbox.logPosition(),
                inbox.feeds.position(),
                tables.position(),
                snapshots.state(),
                tables.isLate(),
                null)
            .text(),
        time);
  }
}
