package dev.lockstep.kafka.internal;

import static java.util.Objects.requireNonNull;

import dev.lockstep.table.TableName;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Gathers the events of the oldest transaction that has not been passed on. */
final class Assembly implements AutoCloseable {
  /** A table that lacks some of its events. */
  record Lack(TableName table, long count, long arrived) {}

  final Transaction transaction;

  private final Inbox inbox;
  private final Tables tables;
  private final EventStore store;
  private final Map<TableName, TableEvents> events = new LinkedHashMap<>();
  private final Map<TableName, Long> counts = new LinkedHashMap<>();
  private final Set<Partition> touched = new LinkedHashSet<>();

  Assembly(Transaction transaction, Inbox inbox, Tables tables, EventStore store) {
    this.transaction = transaction;
    this.inbox = inbox;
    this.tables = tables;
    this.store = store;
  }

  /** Takes its events from the fronts of the partitions. */
  void collect() {
    counts.clear();
    transaction
        .counts()
        .forEach(
            (collection, count) -> {
              TableName table = inbox.topics.tableOf(collection);
              if (table != null) {
                counts.put(table, count);
                inbox.feeds.partitionsOf(table).forEach(this::collect);
              }
            });
    if (transaction.resentAt() > 0) {
      // Its END does not count the tables that only its first part has changed.
      inbox.feeds.partitions().forEach(this::collect);
    }
  }

  /** Also drops what is known to be left over from earlier transactions. */
  void collect(Partition partition) {
    for (Event first = partition.firstChange(); first != null; first = partition.firstChange()) {
      if (transaction.id().equals(first.transaction())) {
        touched.add(partition);
        of(first.table()).add(partition.takeChange());
      } else if (inbox.log.window().has(first)
          || first.isOvertakenBy(transaction.begun(), transaction.sentAfter())) {
        tables.dropped(partition.dropChange());
      } else {
        return;
      }
    }
  }

  /**
   * Is told of an event that a search has passed over. One of a later transaction will come again.
   */
  void passedOver(Event event) {
    if (event.origin().micros() / 1000 < transaction.begun()) {
      tables.dropped(event);
    }
  }

  /** Has the partitions of those tables searched. */
  List<Lack> findLacks() {
    if (transaction.resentAt() > 0) {
      // No count would show that an event of its first part is lacking.
      inbox.feeds.partitions().forEach(this::search);
    }
    List<Lack> lacks = lacks();
    if (lacks.isEmpty()) {
      return lacks;
    }
    lacks.forEach(lack -> inbox.feeds.partitionsOf(lack.table).forEach(this::search));
    return lacks();
  }

  /** For each table that it has changed. */
  Map<TableName, TableEvents> parts() {
    return events;
  }

  /** Only for a table that lacks none. */
  Iterable<Event> inOrder(TableName table) {
    return requireNonNull(of(table).whole(counts.getOrDefault(table, 0L)));
  }

  /** Whether it has an event that was made before a loose one. */
  boolean beginsBefore(Event loose) {
    return events.values().stream().anyMatch(part -> part.firstProcessed() <= loose.processed());
  }

  /** Whether it has events, and all were made after a loose one. */
  boolean liesAfter(Event loose) {
    return !beginsBefore(loose)
        && events.values().stream().anyMatch(part -> part.firstProcessed() < Long.MAX_VALUE);
  }

  /** It has been passed on. */
  @Override
  public void close() {
    touched.forEach(Partition::passChanges);
    store.close();
  }

  private void search(Partition partition) {
    touched.add(partition);
    partition.search(transaction.id(), this::passedOver);
    collect(partition);
  }

  private List<Lack> lacks() {
    counts.keySet().forEach(this::of);
    List<Lack> lacks = new ArrayList<>();
    events.forEach(
        (table, part) -> {
          long count = counts.getOrDefault(table, 0L);
          if (!tables.isAwaited(table) || part.whole(count) != null) {
            return;
          }
          if (part.isAmbiguous()) {
            tables.lapse(
                table,
                "has no key, and equal rows in a transaction that the connector numbered anew when"
                    + " it restarted");
          } else {
            lacks.add(new Lack(table, count, part.arrived()));
          }
        });
    return lacks;
  }

  private TableEvents of(TableName table) {
    return events.computeIfAbsent(
        table, name -> new TableEvents(store, events.size(), transaction));
  }
}
