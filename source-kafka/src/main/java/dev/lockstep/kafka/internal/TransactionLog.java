package dev.lockstep.kafka.internal;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.function.Predicate;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.record.TimestampType;
import org.jspecify.annotations.Nullable;

/**
 * The transaction topic, which gives each of the source's transactions once, in commit order.
 *
 * <p>A connector that restarts sends again all that came after its stored offset. A transaction
 * that is too old for the {@link Window} is judged by what follows it: a replay goes on into the
 * window before it brings anything new.
 */
final class TransactionLog {
  private static final int MOST_WAITING = 1000;

  /**
   * Brokers that stamp records themselves do so neither in the order of sending nor by one clock.
   */
  private static final long BROKERS_DIFFER_MILLIS = 60_000;

  /** It takes a connector longer than this to restart. */
  private static final long RESTART_MILLIS = 1000;

  private record Begun(Boundary boundary, long offset, long sent, List<Long> restarts) {}

  private final Predicate<Transaction> matters;
  private final Window window;
  private final Boundary.Decoder decoder = new Boundary.Decoder();
  private final Deque<Transaction> waiting = new ArrayDeque<>();
  private final long restoredFrom;
  private final long restoredUntil;
  private @Nullable Begun open;
  private long cursor;
  private long next;

  /** The one whose successors are being looked at. They are read again if it proves new. */
  private @Nullable Transaction doubted;

  /** No END before this offset is part of a replay from before the window. */
  private long trustedBefore;

  TransactionLog(Position.Log start, long beginning, Predicate<Transaction> matters) {
    this.matters = matters;
    next = start.id() == null ? beginning : start.next();
    Window.State kept =
        start.window().from() < beginning ? start.window().forgotten(next) : start.window();
    window = new Window(kept);
    cursor = restoredFrom = kept.from();
    restoredUntil = next;
  }

  Position.Log position(@Nullable String topicId) {
    long read = waiting.isEmpty() && doubted == null ? Math.max(next, cursor) : next;
    return new Position.Log(
        topicId, next, read, window.state(cursor < restoredUntil ? restoredFrom : next));
  }

  Window window() {
    return window;
  }

  long cursor() {
    return cursor;
  }

  boolean isRestoring() {
    return cursor < restoredUntil;
  }

  boolean isFull() {
    return waiting.size() >= MOST_WAITING;
  }

  @Nullable Transaction doubted() {
    return doubted;
  }

  /** Takes the records from the cursor on, and the offset that follows them. */
  void add(List<ConsumerRecord<byte[], byte[]>> records, long following) {
    cursor = following;
    for (ConsumerRecord<byte[], byte[]> record : records) {
      Transaction ended = record.value() == null ? null : pair(decoder.decode(record), record);
      if (ended == null) {
        continue;
      }
      if (ended.offset() < restoredUntil) {
        window.restore(ended);
      } else if (doubted == null) {
        waiting.add(ended);
      } else if (window.has(ended)) {
        doubted = null;
        next = ended.offset() + 1;
      } else if (!window.mayHaveHad(ended)) {
        doubted = null;
        trustedBefore = ended.offset();
        cursor = next;
        return;
      }
    }
  }

  /** The first that has not been passed on, if it is known. */
  @Nullable Transaction head() {
    for (Transaction first = waiting.peek(); first != null; first = waiting.peek()) {
      boolean doubtful = window.mayHaveHad(first) && first.offset() >= trustedBefore;
      if (window.has(first) || (doubtful && !matters.test(first))) {
        next = waiting.remove().offset() + 1;
      } else if (doubtful) {
        judge(first);
      } else {
        return first;
      }
    }
    return null;
  }

  /** The head has been passed on. */
  void pass() {
    Transaction head = waiting.remove();
    window.add(head);
    next = head.offset() + 1;
  }

  private void judge(Transaction first) {
    Transaction telling =
        waiting.stream()
            .filter(later -> window.has(later) || !window.mayHaveHad(later))
            .findFirst()
            .orElse(null);
    if (telling == null) {
      doubted = first;
      waiting.clear();
    } else if (window.has(telling)) {
      while (next <= telling.offset()) {
        next = waiting.remove().offset() + 1;
      }
    } else {
      trustedBefore = telling.offset();
    }
  }

  /** An END without its BEGIN is where a replay or the topic starts, so it makes no transaction. */
  private @Nullable Transaction pair(Boundary boundary, ConsumerRecord<byte[], byte[]> record) {
    Begun begun =
        open != null && open.boundary.id().equals(boundary.id()) && open.offset < record.offset()
            ? open
            : null;
    boolean byBroker = record.timestampType() == TimestampType.LOG_APPEND_TIME;
    long sent = record.timestamp();
    if (boundary.begins()) {
      if (begun == null) {
        open = new Begun(boundary, record.offset(), sent, List.of());
      } else if (begun.sent != sent) {
        List<Long> restarts = new ArrayList<>(begun.restarts);
        restarts.add(byBroker ? sent - RESTART_MILLIS : sent);
        open = new Begun(begun.boundary, begun.offset, sent, restarts);
      }
      return null;
    }
    if (begun == null) {
      return null;
    }
    open = null;
    long millis = begun.boundary.millis();
    return new Transaction(
        boundary.id(),
        millis,
        Math.max(millis, boundary.millis()),
        boundary.counts(),
        begun.offset,
        record.offset(),
        sent,
        byBroker ? sent - BROKERS_DIFFER_MILLIS : sent,
        begun.restarts);
  }
}
