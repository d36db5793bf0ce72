package dev.lockstep.kafka.internal;

import static java.util.Objects.requireNonNull;

import java.util.Iterator;
import java.util.LinkedHashMap;
import org.jspecify.annotations.Nullable;

/**
 * The transactions that were passed on last, which tell a connector's replay from news. Ids have no
 * order that holds for every database, and times have nearly one: so a transaction that is later
 * than all that have left the window, and is not in it, is new.
 */
final class Window {
  private static final int FEWEST = 1000;
  private static final int MOST = 500_000;
  private static final long SHORTEST_MILLIS = 2000;

  /** MySQL's times may be whole seconds. */
  private static final long TIME_GRAIN_MILLIS = 1000;

  /**
   * What a position keeps of a window. Its members are read again from the topic.
   *
   * @param from the offset of its oldest BEGIN
   * @param older no transaction that has left it began after this time
   * @param newest nor any other after this one
   */
  record State(long from, long older, long newest, @Nullable Member last) {
    static State empty(long from) {
      return new State(from, -1, -1, null);
    }

    /** For a topic that no longer has the members. */
    State forgotten(long next) {
      return new State(
          next,
          newest,
          newest,
          last == null ? null : new Member(last.id, last.begun, last.ended, next, last.sentAfter));
    }
  }

  /** See {@link Transaction}. */
  record Member(String id, long begun, long ended, long from, long sentAfter) {}

  private final LinkedHashMap<String, Member> members = new LinkedHashMap<>();
  private long older;
  private long newest;
  private @Nullable Member last;

  Window(State state) {
    older = state.older;
    newest = state.newest;
    last = state.last;
  }

  @Nullable Member last() {
    return last;
  }

  /**
   * With {@code from} where the members still have to be read, or would begin if there are none.
   */
  State state(long from) {
    return new State(
        members.isEmpty() ? from : Math.min(from, members.values().iterator().next().from),
        older,
        newest,
        last);
  }

  /** Takes one that had been passed on or skipped before the position was stored. */
  void restore(Transaction transaction) {
    if (transaction.begun() > older) {
      put(transaction);
    }
  }

  void add(Transaction transaction) {
    last = put(transaction);
    newest = Math.max(newest, transaction.begun());
    for (Iterator<Member> oldest = members.values().iterator(); members.size() > FEWEST; ) {
      long begun = oldest.next().begun;
      if (begun >= newest - SHORTEST_MILLIS && members.size() <= MOST) {
        break;
      }
      older = Math.max(older, begun);
      oldest.remove();
    }
  }

  /** A database that was restored from a backup gives its ids out again, but later. */
  boolean has(Transaction transaction) {
    Member member = find(transaction.id());
    return member != null && transaction.begun() <= member.ended;
  }

  boolean has(Event event) {
    Member member = find(requireNonNull(event.transaction()));
    return member != null && event.origin().micros() / 1000 <= member.ended + TIME_GRAIN_MILLIS;
  }

  /** Whether one that it does not have may have left it. */
  boolean mayHaveHad(Transaction transaction) {
    return transaction.begun() <= older;
  }

  private @Nullable Member find(String id) {
    return last != null && last.id.equals(id) ? last : members.get(id);
  }

  private Member put(Transaction transaction) {
    Member member =
        new Member(
            transaction.id(),
            transaction.begun(),
            transaction.ended(),
            transaction.from(),
            transaction.sentAfter());
    members.remove(member.id);
    members.put(member.id, member);
    return member;
  }
}
