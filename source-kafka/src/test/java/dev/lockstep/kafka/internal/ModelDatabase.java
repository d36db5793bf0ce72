package dev.lockstep.kafka.internal;

import com.google.common.collect.ImmutableMultiset;
import com.google.common.collect.Iterables;
import com.google.common.collect.Maps;
import com.google.common.collect.Multiset;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;

/** A database that keeps its log, and the state that it had after each transaction. */
final class ModelDatabase {
  static final String KEYLESS = "history";
  static final String UNSELECTED = "ignored";

  record Row(int id, int n, String body) {}

  /**
   * One event.
   *
   * @param op as Debezium has it, or {@code k} for the insert that ends a change of key
   */
  record Change(String table, char op, Row before, Row after, long lsn) {
    boolean keepsBody() {
      return before != null && after != null && before.body.equals(after.body);
    }
  }

  record Commit(int xid, long millis, List<Change> changes) {}

  final List<Commit> log = new ArrayList<>();

  /** The first is from before the log. */
  final List<Map<String, Multiset<Row>>> states = new ArrayList<>();

  private final Random random;
  private final Map<String, List<Row>> tables = new TreeMap<>();
  private long lsn = 1;

  ModelDatabase(Random random, boolean hasKeyless) {
    this.random = random;
    for (String table : List.of("a", "b", UNSELECTED, hasKeyless ? KEYLESS : "c")) {
      create(table);
      for (int id = random.nextInt(6); id >= 0; id--) {
        tables.get(table).add(new Row(id, 0, "first" + id));
      }
    }
    remember();
  }

  void create(String table) {
    tables.putIfAbsent(table, new ArrayList<>());
  }

  Map<String, List<Row>> tables() {
    return tables;
  }

  long lsn() {
    return lsn;
  }

  void commit(long millis, int size, boolean mayTruncate) {
    List<Change> changes = new ArrayList<>();
    for (int i = 0; i < size; i++) {
      change(anyTable(), changes, mayTruncate);
    }
    append(millis, changes);
  }

  /** As in MySQL, where that is a transaction of its own. */
  void truncateAlone(long millis) {
    append(millis, List.of(truncate(anyTable())));
  }

  private void append(long millis, List<Change> changes) {
    // Transactions do not commit in the order of their ids.
    log.add(new Commit((log.size() + 8) ^ 5, millis, changes));
    lsn++;
    remember();
  }

  private String anyTable() {
    return Iterables.get(tables.keySet(), random.nextInt(tables.size()));
  }

  private Change truncate(String table) {
    tables.get(table).clear();
    return new Change(table, 't', null, null, ++lsn);
  }

  private void change(String table, List<Change> changes, boolean mayTruncate) {
    if (mayTruncate && random.nextInt(60) == 0) {
      changes.add(truncate(table));
      return;
    }
    List<Row> rows = tables.get(table);
    int id = random.nextInt(12);
    int n = (int) ++lsn;
    Row old = rows.stream().filter(row -> row.id == id).findFirst().orElse(null);
    if (old == null || (table.equals(KEYLESS) && rows.size() < 12 && random.nextBoolean())) {
      Row row = old != null ? old : new Row(id, n, "body" + n);
      rows.add(row);
      changes.add(new Change(table, 'c', null, row, lsn));
      return;
    }
    rows.remove(old);
    int other = random.nextInt(24);
    if (random.nextInt(4) == 0) {
      changes.add(new Change(table, 'd', old, null, lsn));
    } else if (other < 12
        && !table.equals(KEYLESS)
        && rows.stream().noneMatch(row -> row.id == other)
        && other != id) {
      rows.add(new Row(other, n, old.body));
      changes.add(new Change(table, 'd', old, null, lsn));
      changes.add(new Change(table, 'k', old, Iterables.getLast(rows), lsn));
    } else {
      rows.add(new Row(id, n, random.nextBoolean() ? old.body : "body" + n));
      changes.add(new Change(table, 'u', old, Iterables.getLast(rows), lsn));
    }
  }

  private void remember() {
    states.add(Map.copyOf(Maps.transformValues(tables, ImmutableMultiset::copyOf)));
  }
}
