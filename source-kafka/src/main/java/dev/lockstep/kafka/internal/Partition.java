package dev.lockstep.kafka.internal;

import com.google.common.primitives.Longs;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Objects;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * One partition of a table's topic, with the events that were read from it and wait. Those of
 * transactions wait apart from the loose ones, so that neither kind holds up the other.
 *
 * <p>Where it must be read on and the heap is spent, events are skipped and read again later.
 */
final class Partition {
  private static final long NONE = Long.MAX_VALUE;

  /** So that one fetch serves a few transactions. */
  private static final int FEWEST_KEPT = 16;

  /** Is told of an event that is not passed on from here. */
  interface Drops {
    void dropped(Event event);
  }

  final TopicPartition name;

  private final Budget budget;
  private final Deque<Event> changes = new ArrayDeque<>();
  private final Deque<Event> loose = new ArrayDeque<>();
  private final long start;
  private @Nullable RetryFilter retries;
  private long cursor;
  private long end;

  /** The timestamp up to which every event was kept. */
  private long reached;

  private long skippedFrom = NONE;
  private boolean skippedLoose;

  /** The first events that were taken, and have not been passed on yet. */
  private long takenChange = NONE;

  private long takenLoose = NONE;

  // The offsets after the last loose event that was read, taken and passed on.
  private long looseRead;
  private long looseTaken;
  private long loosePassed;

  /** The transaction whose events it is searched for. */
  private @Nullable String sought;

  Partition(TopicPartition name, Position.Offsets offsets, long beginning, Budget budget) {
    this.name = name;
    this.budget = budget;
    start = offsets.next();
    looseRead = looseTaken = loosePassed = offsets.loose();
    // The filter needs to see the last loose events again.
    long recalled = Math.max(Math.min(beginning, start), start - RetryFilter.REACH);
    cursor = loosePassed > recalled ? recalled : start;
  }

  Position.Offsets offsets() {
    long waiting =
        Longs.min(
            cursor,
            skippedFrom,
            takenChange,
            takenLoose,
            offsetOf(changes.peek()),
            offsetOf(loose.peek()));
    return new Position.Offsets(Math.max(start, waiting), loosePassed);
  }

  long cursor() {
    return cursor;
  }

  long end() {
    return end;
  }

  void endsAt(long offset) {
    end = offset;
  }

  /** Every event with an earlier timestamp than this has been kept, of those before its end. */
  long frontier() {
    return cursor >= end && skippedFrom >= end ? Long.MAX_VALUE : reached;
  }

  /**
   * Returns whether it should be read now, from its cursor.
   *
   * @param wanted the timestamp that its frontier should pass
   * @param forLoose whether only a loose event waits for that, so that no change is taken meanwhile
   */
  boolean prepareToRead(long wanted, boolean forLoose) {
    boolean needed =
        frontier() <= wanted && !(forLoose && budget.isOverdrawn() && !changes.isEmpty());
    if (needed || (sought == null && !budget.isSpent())) {
      rewind();
      return true;
    }
    return sought != null;
  }

  /** Takes the next record, with its event if it has one. */
  void add(ConsumerRecord<byte[], byte[]> record, @Nullable Event event, long wanted, Drops drops) {
    if (event != null && event.transaction() != null && event.transaction().equals(sought)) {
      found(event, drops);
    } else if (skippedFrom != NONE
        || (budget.isOverdrawn()
            && reached > wanted
            && changes.size() + loose.size() >= FEWEST_KEPT)) {
      skippedFrom = Math.min(skippedFrom, record.offset());
      skippedLoose |= event != null && event.transaction() == null;
    } else if (event != null && event.transaction() == null) {
      addLoose(event, record.value());
    } else if (event != null && record.offset() >= start) {
      keep(changes, event);
    }
    if (skippedFrom == NONE) {
      reached = record.timestamp();
    }
  }

  void readUpTo(long offset) {
    cursor = offset;
  }

  @Nullable Event firstChange() {
    return changes.peek();
  }

  @Nullable Event firstLoose() {
    return loose.peek();
  }

  /** The position stays before it until {@link #passChanges}. */
  Event takeChange() {
    Event event = dropChange();
    takenChange = Math.min(takenChange, event.slot().offset());
    return event;
  }

  Event dropChange() {
    Event event = changes.remove();
    budget.free(event);
    return event;
  }

  /** The position stays before it until {@link #passLoose}. */
  Event takeLoose() {
    Event event = loose.remove();
    budget.free(event);
    takenLoose = Math.min(takenLoose, event.slot().offset());
    looseTaken = event.slot().offset() + 1;
    return event;
  }

  /** The transaction that its events were taken or sought for has been passed on. */
  void passChanges() {
    takenChange = NONE;
    sought = null;
  }

  void passLoose() {
    takenLoose = NONE;
    loosePassed = looseTaken;
  }

  /**
   * Looks for a transaction's events behind those of others, now and as they come. Only a replay
   * puts one there, which sends all later transactions again. So what lies before it is dropped.
   */
  void search(String transaction, Drops drops) {
    if (transaction.equals(sought)) {
      return;
    }
    sought = transaction;
    rewind();
    List<Event> hits =
        changes.stream().filter(event -> transaction.equals(event.transaction())).toList();
    if (!hits.isEmpty()) {
      dropOthersBefore(hits.get(hits.size() - 1).slot().offset(), drops);
    }
  }

  private void found(Event event, Drops drops) {
    Event last = changes.peekLast();
    if (last != null && !Objects.equals(sought, last.transaction())) {
      dropOthersBefore(event.slot().offset(), drops);
    }
    skippedFrom = skippedLoose ? skippedFrom : NONE;
    keep(changes, event);
  }

  private void dropOthersBefore(long offset, Drops drops) {
    changes.removeIf(
        event -> {
          boolean other =
              event.slot().offset() < offset && !Objects.equals(sought, event.transaction());
          if (other) {
            budget.free(event);
            drops.dropped(event);
          }
          return other;
        });
  }

  private void addLoose(Event event, byte[] value) {
    retries = retries != null ? retries : new RetryFilter();
    if (!retries.isCopy(event, value) && event.slot().offset() >= Math.max(start, looseRead)) {
      looseRead = event.slot().offset() + 1;
      keep(loose, event);
    }
  }

  private void keep(Deque<Event> queue, Event event) {
    budget.take(event);
    queue.add(event);
  }

  private void rewind() {
    cursor = Math.min(cursor, skippedFrom);
    skippedFrom = NONE;
    skippedLoose = false;
  }

  private static long offsetOf(@Nullable Event event) {
    return event == null ? NONE : event.slot().offset();
  }
}
