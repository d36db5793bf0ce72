package dev.lockstep.kafka.internal;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.annotation.JsonAutoDetect;
import com.google.common.collect.Sets;
import java.io.IOException;
import java.util.Set;
import java.util.function.LongSupplier;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.jspecify.annotations.Nullable;

/**
 * Passes on the rows of Debezium's initial and blocking snapshots. They go into loads, which no
 * reader sees until the position {@linkplain State#isSettled is settled}.
 *
 * <p>A snapshot has no counts. It is whole once its last row or a later transaction has come, and
 * the partitions have then been {@linkplain Horizon#isQuietSince quiet}.
 */
final class Snapshots {
  /**
   * What a {@link Position} keeps of them. Times are in milliseconds since 1970, by the connector's
   * clock.
   */
  @JsonAutoDetect(
      fieldVisibility = JsonAutoDetect.Visibility.ANY,
      isGetterVisibility = JsonAutoDetect.Visibility.NONE)
  static final class State {
    boolean open;

    /** That of the last row so far. */
    @Nullable Place place;

    /** Whether that row was marked as the last of all. */
    boolean finished;

    /** The timestamp of that row's record. */
    long sent;

    /**
     * A blocking snapshot has changes that the topics bring after it, up to this time; 0 for none.
     */
    long aheadUntil;

    boolean isSettled() {
      return !open && aheadUntil == 0;
    }
  }

  /** The same for one table's last snapshot. Its times are those of {@link Event#processed}. */
  @JsonAutoDetect(fieldVisibility = JsonAutoDetect.Visibility.ANY)
  static final class Part {
    /** Its place in the log. An earlier one may still have rows under way. */
    TableState.@Nullable Moment id;

    TableState.@Nullable Moment former;
    long from;
    long until;
    boolean open;

    /** Whether the table's last row has come, and whether the last of all tables has. */
    boolean ended;

    boolean finished;
    boolean replaces;
    boolean skipped;
    boolean mayBeAhead;
  }

  private static final long NEVER = Long.MAX_VALUE;

  private final State state;
  private final Debezium debezium;
  private final Inbox inbox;
  private final Tables tables;
  private final Outlet outlet;
  private final LongSupplier clock;

  /** Since when it has seemed to be over, by the reader's clock. */
  private long overSince = NEVER;

  Snapshots(
      State state,
      Debezium debezium,
      Inbox inbox,
      Tables tables,
      Outlet outlet,
      LongSupplier clock) {
    this.state = state;
    this.debezium = debezium;
    this.inbox = inbox;
    this.tables = tables;
    this.outlet = outlet;
    this.clock = clock;
  }

  State state() {
    return state;
  }

  boolean goesOnWith(Event row) {
    return state.open && !state.finished && row.origin().place().equals(state.place);
  }

  /** Comes before each row, which may begin another snapshot, or another attempt at the same. */
  void expect(Event row) throws IOException {
    if (row.slot().sent() >= state.sent && !row.origin().place().equals(state.place)) {
      if (state.open && !state.finished) {
        lookForEnd(row.slot().sent());
      }
      state.place = row.origin().place();
    }
  }

  void pass(Event row) {
    TableState table = tables.of(row.table());
    TableState.Moment id = idOf(row);
    Part part = table.snapshot;
    if (part != null && id.equals(part.former)) {
      return;
    }
    if (part == null || !id.equals(part.id) || beginsAgain(part, row)) {
      part = begin(row, table, id);
    } else if (!part.open && part.replaces) {
      tables.lapse(row.table(), "had rows of its snapshot arrive after that had seemed whole");
      return;
    } else if (part.ended && row.processed() > part.until) {
      // Another snapshot of the same state follows at once, and its end must be waited for too.
      part.ended = part.finished = state.finished = false;
    }
    if (!part.skipped && part.open) {
      outlet.begin(null, part.from / 1000);
      outlet.change(row.change());
    }
    part.until = Math.max(part.until, row.processed());
    Event.Marker marker = row.origin().marker();
    part.ended |= marker == Event.Marker.LAST_OF_TABLE || marker == Event.Marker.LAST;
    state.sent = Math.max(state.sent, row.slot().sent());
    overSince = NEVER;
    if (marker == Event.Marker.LAST) {
      finish(row.origin().place());
    }
  }

  /**
   * Is called while all events before something later have been passed on. Returns whether none is
   * open.
   */
  boolean close() {
    if (!state.open) {
      return true;
    }
    overSince = Math.min(overSince, clock.getAsLong());
    if (!inbox.horizon().isQuietSince(overSince)) {
      return false;
    }
    tables
        .all()
        .forEach(
            (name, table) -> {
              Part part = table.snapshot;
              if (part != null && part.open) {
                part.open = false;
                // Where a later attempt has passed it over, the table has become empty.
                boolean latest = requireNonNull(part.id).place().equals(state.place);
                if (part.replaces && !part.finished && !(part.ended && latest)) {
                  tables.lapse(name, "had a snapshot that was broken off");
                }
              }
            });
    state.open = false;
    return true;
  }

  /** Looks whether the open one has ended in a table that is not selected, by some time. */
  void lookForEnd(long by) throws IOException {
    Set<String> others =
        Sets.difference(inbox.topics.all().keySet(), inbox.topics.selected().keySet());
    for (ConsumerRecord<byte[], byte[]> record : inbox.tails(others)) {
      if (record.timestamp() >= state.sent
          && record.timestamp() <= by
          && Envelope.endsSnapshot(record)) {
        finish(requireNonNull(state.place));
      }
    }
  }

  /** The topics have brought all changes up to a time. */
  void reached(long millis) {
    state.aheadUntil = millis > state.aheadUntil ? 0 : state.aheadUntil;
  }

  /**
   * A snapshot that starts again in an idle database has the same place. Only rows without a key
   * mind.
   */
  private static TableState.Moment idOf(Event row) {
    return new TableState.Moment(
        row.change().layout().key().isEmpty() ? row.origin().micros() : 0, row.origin().place());
  }

  /** The rest of one that had seemed broken off is no new one. */
  private static boolean beginsAgain(Part part, Event row) {
    return !part.open
        && row.processed() > part.until
        && (part.ended
            || part.finished
            || !part.replaces
            || row.origin().marker() == Event.Marker.FIRST_OF_TABLE);
  }

  private Part begin(Event row, TableState table, TableState.Moment id) {
    Part earlier = table.snapshot;
    Part part = new Part();
    part.id = id;
    part.former = earlier == null || id.equals(earlier.id) ? null : earlier.id;
    part.from = row.processed();
    part.open = true;
    part.mayBeAhead = inbox.log.window().last() != null || state.finished || state.aheadUntil > 0;
    boolean hasRows =
        table.status == TableState.Status.FOLLOWED
            && !(earlier != null && earlier.open && earlier.replaces && !earlier.finished);
    part.replaces =
        requireNonNull(inbox.feeds.find(row.table())).hasAllFrom(row)
            && (debezium.snapshotsReplace() || !hasRows);
    part.skipped = !part.replaces && row.change().layout().key().isEmpty();
    Runnable begin =
        () -> {
          table.snapshot = part;
          state.open = true;
          state.finished = false;
          state.aheadUntil = part.mayBeAhead ? part.from / 1_000_000 : 0;
        };
    if (part.replaces) {
      tables.describe(row, /* whole= */ true, begin);
    } else {
      tables.introduce(row);
      part.skipped |= table.status != TableState.Status.FOLLOWED;
      begin.run();
    }
    return part;
  }

  private void finish(Place place) {
    state.finished = true;
    for (TableState table : tables.all().values()) {
      if (table.snapshot != null && requireNonNull(table.snapshot.id).place().equals(place)) {
        table.snapshot.finished = true;
      }
    }
  }
}
