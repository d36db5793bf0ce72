package dev.lockstep.kafka.internal;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Iterables;
import com.google.common.collect.Iterators;
import com.google.common.collect.PeekingIterator;
import java.util.Arrays;
import java.util.Comparator;
import java.util.Iterator;
import org.jspecify.annotations.Nullable;

/**
 * Every copy of one table's events in one transaction.
 *
 * <p>Copies of an event mostly have one ordinal. But an older connector that restarted in the
 * middle of a transaction numbered the rest from 1 again. Then events are told apart and sorted by
 * their {@link Event#identity}.
 */
final class TableEvents {
  private static final Comparator<Event> LOG_ORDER =
      Comparator.<Event, Place>comparing(event -> event.origin().place()).thenComparing(Event::op);

  private final EventStore store;
  private final int byOrdinal;
  private final int byIdentity;
  private final int byRun;
  private final Transaction transaction;
  private final long resentAt;
  private long copies;
  private long judged = -1;
  private long arrived;
  private @Nullable Iterable<Event> whole;
  private @Nullable Event withRow;
  private @Nullable Event firstResent;
  private long lastProcessed;
  private boolean movesOmitted;
  private boolean ambiguous;
  private long firstProcessed = Long.MAX_VALUE;

  /** Its number is its own in the store. */
  TableEvents(EventStore store, int number, Transaction transaction) {
    this.store = store;
    byOrdinal = 3 * number;
    byIdentity = byOrdinal + 1;
    byRun = byOrdinal + 2;
    this.transaction = transaction;
    resentAt = transaction.resentAt();
  }

  void add(Event event) {
    store.put(
        EventStore.keyIn(byOrdinal, 3 * Long.BYTES)
            .putLong(event.ordinal())
            .putLong(event.processed())
            .putLong(copies++)
            .array(),
        event);
    if (event.op() != Event.Op.TRUNCATE
        && (withRow == null || event.ordinal() < withRow.ordinal())) {
      withRow = event;
    }
    if (resentAt > 0
        && event.ordinal() == 1
        && event.slot().sent() >= resentAt
        && (firstResent == null || LOG_ORDER.compare(event, firstResent) < 0)) {
      firstResent = event;
    }
    firstProcessed = Math.min(firstProcessed, event.processed());
    lastProcessed = Math.max(lastProcessed, event.processed());
    movesOmitted |= event.op() == Event.Op.REKEY;
  }

  /** The first that shows the table's columns. */
  @Nullable Event withRow() {
    return withRow;
  }

  long firstProcessed() {
    return firstProcessed;
  }

  long lastProcessed() {
    return lastProcessed;
  }

  /** Whether a row has got another key while a value was left out. */
  boolean movesOmitted() {
    return movesOmitted;
  }

  /** Whether {@link #whole} has found rows that cannot be told from copies of each other. */
  boolean isAmbiguous() {
    return ambiguous;
  }

  /** How many different ones have come, as of the last {@link #whole}. */
  long arrived() {
    return arrived;
  }

  /** Each event once and in order, if all of an END's count have come. */
  @Nullable Iterable<Event> whole(long count) {
    if (judged != copies) {
      judged = copies;
      arrived = copies;
      whole = copies < count ? null : judge(count);
    }
    return whole;
  }

  private @Nullable Iterable<Event> judge(long count) {
    boolean numberedOnce = true;
    long processed = 0;
    arrived = 0;
    for (PeekingIterator<Event> all = Iterators.peekingIterator(store.group(byOrdinal).iterator());
        all.hasNext(); ) {
      Event event = requireNonNull(all.next());
      if (isOutdated(event, all)) {
        numberedOnce &= Arrays.equals(event.identity(), requireNonNull(all.peek()).identity());
      } else {
        // One that is later than its successor may fill a gap with another event's number.
        numberedOnce &= event.ordinal() <= count && event.processed() >= processed;
        processed = event.processed();
        arrived += event.ordinal() <= count && event.slot().sent() >= resentAt ? 1 : 0;
      }
    }
    if (numberedOnce) {
      return arrived == count ? this::newestCopies : null;
    }
    return judgeByIdentity(count);
  }

  /**
   * After a second BEGIN, the count is that of the rest, from the event that has got the number 1.
   * All before that one has been delivered.
   */
  private @Nullable Iterable<Event> judgeByIdentity(long count) {
    for (Event event : store.group(byOrdinal)) {
      byte[] identity = event.identity();
      store.put(EventStore.keyIn(byIdentity, identity.length).put(identity).array(), event);
      if (resentAt > 0 && event.change().layout().key().isEmpty() && hasTwin(event, identity)) {
        ambiguous = true;
        return null;
      }
    }
    Event first = firstResent;
    arrived =
        Iterables.size(
            Iterables.filter(
                store.group(byIdentity),
                event -> resentAt == 0 || (first != null && LOG_ORDER.compare(event, first) >= 0)));
    return (resentAt > 0 ? arrived >= count : arrived == count) ? store.group(byIdentity) : null;
  }

  /**
   * Whether one run of the connector has sent two equal rows from one place, which would count as
   * one.
   */
  private boolean hasTwin(Event event, byte[] identity) {
    byte[] key =
        EventStore.keyIn(byRun, identity.length + Integer.BYTES)
            .put(identity)
            .putInt(transaction.runOf(event.slot().sent()))
            .array();
    Event other = store.get(key);
    store.put(key, event);
    return other != null && other.ordinal() != event.ordinal();
  }

  private Iterator<Event> newestCopies() {
    PeekingIterator<Event> all = Iterators.peekingIterator(store.group(byOrdinal).iterator());
    return Iterators.filter(all, event -> !isOutdated(event, all));
  }

  private static boolean isOutdated(Event event, PeekingIterator<Event> rest) {
    return rest.hasNext() && requireNonNull(rest.peek()).ordinal() == event.ordinal();
  }
}
