package dev.lockstep.kafka.internal;

import static java.util.Objects.requireNonNull;

import dev.lockstep.source.internal.connector.Selection;
import dev.lockstep.source.internal.connector.Session;
import dev.lockstep.table.TableName;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Decides which of each table's events are passed on, and when a table begins or lapses. */
final class Tables {
  private final Feeds feeds;
  private final Outlet outlet;
  private final Runnable pause;
  private final boolean late;
  private final Map<TableName, TableState> states = new HashMap<>();

  /** The tables whose topics have been looked at for lost records. */
  private final Set<Feed> reviewed = new HashSet<>();

  /** {@code pause} ends the outlet's poll, with the position as it is. */
  Tables(Position start, Selection selection, Feeds feeds, Outlet outlet, Runnable pause) {
    this.feeds = feeds;
    this.outlet = outlet;
    this.pause = pause;
    late = start.late();
    start.tables().forEach((name, state) -> states.put(TableName.parse(name), state));
    states.keySet().removeIf(table -> !selection.selects(table));
  }

  Map<String, TableState> position() {
    Map<String, TableState> byName = new TreeMap<>();
    states.forEach((table, state) -> byName.put(table.toString(), state));
    return byName;
  }

  Map<TableName, TableState> all() {
    return states;
  }

  boolean isLate() {
    return late;
  }

  /** Only for a table whose topic is being read. */
  TableState of(TableName table) {
    TableState state = states.get(table);
    if (state == null) {
      state = new TableState();
      state.status =
          late || requireNonNull(feeds.find(table)).isWhole()
              ? TableState.Status.NEW
              : TableState.Status.TRIMMED;
      states.put(table, state);
    }
    return state;
  }

  /** Whether a transaction must wait for its events. */
  boolean isAwaited(TableName table) {
    TableState state = feeds.find(table) == null ? states.get(table) : of(table);
    return state == null
        || state.status == TableState.Status.NEW
        || state.status == TableState.Status.FOLLOWED;
  }

  /** Comes before a transaction or a loose event, with the first of its rows in some table. */
  void introduce(Event first) {
    if (of(first.table()).status == TableState.Status.NEW) {
      describe(first, !late, () -> {});
    }
  }

  /** Begins a table in a poll of its own, together with some other change to the position. */
  void describe(Event first, boolean whole, Runnable change) {
    pause.run();
    of(first.table()).status = TableState.Status.FOLLOWED;
    change.run();
    long rows = requireNonNull(feeds.find(first.table())).backlog();
    long rowBytes =
        Arrays.stream(first.change().after())
            .mapToLong(cell -> cell == null ? 0 : cell.length)
            .sum();
    outlet.describe(first.change().layout(), whole, new Session.Size(rows, rows * rowBytes));
    pause.run();
  }

  /** The cause follows its name. */
  void lapse(TableName table, String cause) {
    TableState state = states.computeIfAbsent(table, name -> new TableState());
    if (state.status != TableState.Status.LAPSED) {
      state.status = TableState.Status.LAPSED;
      outlet.lapse(table, cause);
    }
  }

  /**
   * Tells of the tables whose first records were lost, once it is plain that no snapshot follows.
   */
  void reportTrimmed() {
    for (Feed feed : feeds.all()) {
      if (reviewed.add(feed) && of(feed.table()).status == TableState.Status.TRIMMED) {
        lapse(feed.table(), "has older rows than its topic, which has lost records to retention");
      }
    }
  }

  /** A transaction that has changed a table has been passed on. */
  void changed(TableName table, Transaction transaction) {
    TableState state = states.get(table);
    if (state != null) {
      state.changedAt = Math.max(state.changedAt, transaction.ended() * 1000 + 999);
    }
  }

  /**
   * An event is left over. Unless it is a copy or a snapshot has its row, its table has missed it.
   */
  void dropped(Event event) {
    TableState state = of(event.table());
    boolean covered =
        event.origin().micros() <= state.changedAt
            || (state.snapshot != null && event.processed() <= state.snapshot.from)
            || (late && state.changedAt == 0);
    if (!covered && isAwaited(event.table())) {
      lapse(event.table(), "has changes whose transactions are missing from Kafka");
    }
  }

  /** Returns whether a change from the database's log is to be passed on, and notes it if so. */
  boolean admit(Event event, TableState state) {
    TableState.Moment moment = new TableState.Moment(event);
    if (state.truncation != null
        && (moment.isBefore(state.truncation) || moment.equals(state.truncation))) {
      return false;
    }
    boolean followed = state.status == TableState.Status.FOLLOWED;
    String obstacle = followed ? obstacleTo(event, state, moment) : null;
    if (obstacle != null) {
      lapse(event.table(), obstacle);
      return false;
    }
    if (event.transaction() == null && event.op() == Event.Op.TRUNCATE) {
      state.truncation = moment;
    }
    if (followed) {
      state.lastChange = moment;
      state.changedAt = Math.max(state.changedAt, moment.micros());
    }
    return followed;
  }

  private static @Nullable String obstacleTo(
      Event event, TableState state, TableState.Moment moment) {
    boolean loose = event.transaction() == null;
    if (event.op() == Event.Op.TRUNCATE) {
      return loose && state.lastChange != null && moment.isBefore(state.lastChange)
          ? "had a TRUNCATE that came later than the changes after it"
          : null;
    }
    if (!event.change().layout().key().isEmpty()) {
      return null;
    }
    if (loose) {
      return "has no key, and changes without transaction metadata, whose copies cannot be told"
          + " from them";
    }
    return state.snapshot != null
            && state.snapshot.mayBeAhead
            && moment.micros() <= state.snapshot.from / 1000
        ? "has no key, and was changed while its snapshot began, so a row might count twice"
        : null;
  }
}
