package dev.lockstep.kafka.internal;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.LinkedHashMultiset;
import com.google.common.collect.Multiset;
import dev.lockstep.source.internal.connector.LogEvent;
import dev.lockstep.source.internal.connector.Subscriptions;
import dev.lockstep.table.TableName;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;

/** The tables that a pipeline's events make, and its position. */
final class ModelLake {
  final Map<String, Multiset<ModelDatabase.Row>> tables = new TreeMap<>();

  /** Readers see none of these until the position is settled. */
  final Set<String> loading = new TreeSet<>();

  /** With their causes. */
  final Map<String, String> stopped = new TreeMap<>();

  final Subscriptions subscriptions = new Subscriptions(this::apply);
  String position = Position.earliest(null).text();

  private Map<String, Multiset<ModelDatabase.Row>> stored = Map.of();

  /** What a pipeline would go on from. */
  ModelLake copy() {
    ModelLake copy = new ModelLake();
    tables.forEach((name, rows) -> copy.tables.put(name, LinkedHashMultiset.create(rows)));
    copy.loading.addAll(loading);
    copy.stopped.putAll(stopped);
    subscriptions.all().forEach(table -> copy.subscriptions.add(table.table(), null));
    copy.position = position;
    copy.stored = stored;
    return copy;
  }

  private void apply(LogEvent event) {
    if (event instanceof LogEvent.Described described) {
      String name = described.table().name().table();
      subscriptions.add(described.table(), null);
      tables.put(name, LinkedHashMultiset.create());
      loading.add(name);
      stopped.remove(name);
    } else if (event instanceof LogEvent.Lapsed lapsed) {
      stop(lapsed.table(), lapsed.cause());
    } else if (event instanceof LogEvent.NeedsReload needed) {
      stop(needed.table(), needed.reason());
    } else if (event instanceof LogEvent.NeedsLake) {
      stored = copy().tables;
    } else if (event instanceof LogEvent.OfTable change) {
      apply(change, change.table().table(), tables.get(change.table().table()));
    }
  }

  private void apply(LogEvent.OfTable event, String table, Multiset<ModelDatabase.Row> rows) {
    if (event instanceof LogEvent.Insert insert) {
      put(table, rowOf(insert.row()));
    } else if (event instanceof LogEvent.Update update) {
      ModelDatabase.Row row =
          update.omitted() == null
              ? rowOf(update.after())
              : withBody(update.after(), rows, update.after());
      if (update.before() != null) {
        remove(table, rowOf(update.before()));
      }
      put(table, row);
    } else if (event instanceof LogEvent.Moved moved) {
      put(table, withBody(moved.row(), stored.get(table), moved.origin()));
    } else if (event instanceof LogEvent.Delete delete) {
      remove(table, rowOf(delete.row()));
    } else {
      assertThat(event).isInstanceOf(LogEvent.Truncated.class);
      rows.clear();
    }
  }

  private void stop(TableName table, String cause) {
    subscriptions.remove(table);
    stopped.put(table.table(), cause);
  }

  private void put(String table, ModelDatabase.Row row) {
    if (!table.equals(ModelDatabase.KEYLESS)) {
      remove(table, row);
    }
    tables.get(table).add(row);
  }

  private void remove(String table, ModelDatabase.Row row) {
    if (table.equals(ModelDatabase.KEYLESS)) {
      assertThat(tables.get(table).remove(row)).as("%s was there", row).isTrue();
    } else {
      tables.get(table).removeIf(other -> other.id() == row.id());
    }
  }

  private static ModelDatabase.Row withBody(
      byte[][] cells, Multiset<ModelDatabase.Row> rows, byte[][] key) {
    String body =
        rows.stream()
            .filter(row -> row.id() == numberOf(key[0]))
            .map(ModelDatabase.Row::body)
            .findFirst()
            .orElse("unknown");
    return new ModelDatabase.Row(numberOf(cells[0]), numberOf(cells[1]), body);
  }

  private static ModelDatabase.Row rowOf(byte[][] cells) {
    return new ModelDatabase.Row(
        numberOf(cells[0]), numberOf(cells[1]), new String(cells[2], UTF_8));
  }

  private static int numberOf(byte[] cell) {
    return Integer.parseInt(new String(cell, UTF_8));
  }
}
