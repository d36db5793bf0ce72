package dev.lockstep.source.internal.connector;

import dev.lockstep.table.TableName;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** The tables that a {@link LogReader} follows, and the outlet for its events. */
public final class Subscriptions {
  private final Consumer<LogEvent> events;
  private final Map<TableName, Subscription> byName = new LinkedHashMap<>();
  private final Map<String, Boolean> within = new HashMap<>();
  private @Nullable List<Subscription> all;
  private Predicate<String> transaction = position -> false;
  private long version;
  private long additions;

  public Subscriptions(Consumer<LogEvent> events) {
    this.events = events;
  }

  /**
   * Follows a table from the next transaction on.
   *
   * @param after the position from which the description holds, if the log may not have got there
   */
  public void add(SourceTable table, @Nullable String after) {
    remove(table.name());
    byName.put(table.name(), new Subscription(this, table, after));
    additions++;
    changed();
  }

  /** May be called in the middle of a transaction. */
  public void remove(TableName table) {
    Subscription removed = byName.remove(table);
    if (removed != null) {
      removed.end();
      changed();
    }
  }

  /** Those that there are now. Later changes leave the list as it is. */
  public List<Subscription> all() {
    if (all == null) {
      all = List.copyOf(byName.values());
    }
    return all;
  }

  /** Another server has taken over, which may lack rows that a load has copied ahead of the log. */
  public void reloadCopies() {
    all().stream()
        .filter(table -> table.after() != null)
        .forEach(
            table -> table.reload("was being copied from a server that has since been replaced"));
  }

  public @Nullable Subscription find(TableName table) {
    return byName.get(table);
  }

  /** Rises whenever a table comes, goes or gets a new description. */
  public long version() {
    return version;
  }

  /** Rises whenever a table comes. */
  public long additions() {
    return additions;
  }

  public void begin(LogEvent.Begin next) {
    transaction = next.isWithin();
    within.clear();
    events.accept(next);
  }

  public void found(TableName table) {
    events.accept(new LogEvent.Found(table));
  }

  public void describe(SourceTable table, boolean whole, Session.Size size) {
    events.accept(new LogEvent.Described(table, whole, size));
  }

  public void lapse(TableName table, String cause) {
    events.accept(new LogEvent.Lapsed(table, cause));
  }

  public void needLake() {
    events.accept(new LogEvent.NeedsLake());
  }

  boolean isWithin(String position) {
    return within.computeIfAbsent(position, transaction::test);
  }

  void emit(LogEvent event) {
    events.accept(event);
  }

  void changed() {
    version++;
    all = null;
  }
}
