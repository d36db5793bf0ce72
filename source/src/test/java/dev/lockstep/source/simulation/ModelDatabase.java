package dev.lockstep.source.simulation;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.lockstep.source.internal.connector.ForeignKey;
import dev.lockstep.source.internal.connector.Scope;
import dev.lockstep.source.internal.connector.SourceTable;
import dev.lockstep.source.internal.connector.Subscription;
import dev.lockstep.table.TableName;
import dev.lockstep.table.internal.storage.Host;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** A database that keeps every state that it has had. A position counts its transactions. */
final class ModelDatabase {
  static final List<TableName> NAMES =
      Stream.of("db.a", "db.b", "db.c").map(TableName::parse).toList();
  private static final int KEYS = 8;

  /** It stops its table. */
  static final String UNPARSABLE = "poison";

  private static final String RESCUED = "NaN";

  /** What the log has of one statement. */
  record Entry(TableName table, Consumer<Subscription> report) {}

  /** Tables that the pipeline's user may not read for now. */
  final Set<TableName> forbidden = new TreeSet<>();

  private final Random random;
  private final Scenario scenario;
  private final ModelKeys keys;
  private final List<Long> times = new ArrayList<>();
  private final List<Map<TableName, ModelTable>> states = new ArrayList<>(List.of(Map.of()));
  private final List<List<Entry>> log = new ArrayList<>();
  private int numbers = KEYS;

  ModelDatabase(Random random, Scenario scenario) {
    this.random = random;
    this.scenario = scenario;
    keys = new ModelKeys(random, !scenario.gentle() && random.nextBoolean());
  }

  /** When a transaction committed, in microseconds. No two did at once. */
  long timeOf(int position) {
    return times.get(position - 1);
  }

  int head() {
    return log.size();
  }

  Map<TableName, ModelTable> at(int position) {
    return states.get(position);
  }

  Map<TableName, ModelTable> now() {
    return at(head());
  }

  List<Entry> transaction(int position) {
    return log.get(position - 1);
  }

  /** Commits a few random statements together. */
  void transact() {
    begin();
    for (int left = random.nextInt(1, 5); left > 0; left--) {
      TableName name = NAMES.get(random.nextInt(NAMES.size()));
      ModelTable table = now().get(name);
      if (table == null) {
        set(
            ModelTable.empty(
                name, scenario, scenario.hasKey(name, random), ++numbers, keys.into(name)),
            subscription -> {});
      } else if (random.nextInt(16) == 0) {
        changeSchema(table);
      } else if (keys.all.isEmpty() && !scenario.gentle() && random.nextInt(16) == 0) {
        swapPartition(table);
      } else {
        changeRow(table);
      }
    }
  }

  /** Removes all that keeps a table from being followed. */
  void cure() {
    forbidden.clear();
    begin();
    for (ModelTable table : List.copyOf(now().values())) {
      table.rows().stream()
          .filter(
              row ->
                  row.containsValue(UNPARSABLE)
                      || (scenario.shapes() && row.containsValue(RESCUED)))
          .forEach(row -> deleteAlone(table.description().name(), row));
    }
  }

  /** It sets off no foreign key. */
  private void deleteAlone(TableName name, Map<Integer, String> row) {
    ModelTable table = now().get(name);
    set(replace(table, row, null), subscription -> subscription.delete(oldCells(table, row)));
  }

  /** The rows of some ids are replaced by others, with nothing in the log but their bounds. */
  private void swapPartition(ModelTable table) {
    List<String> ids = random.ints(2, 0, KEYS).distinct().mapToObj(Integer::toString).toList();
    List<Map<Integer, String>> rows = new ArrayList<>(table.rows());
    rows.removeIf(row -> ids.contains(row.get(0)));
    for (String id : ids.subList(0, random.nextInt(ids.size() + 1))) {
      rows.add(newRow(table));
      rows.get(rows.size() - 1).put(0, id);
    }
    set(
        table.withRows(rows),
        subscription ->
            subscription.reload(new Scope(List.of(new Scope.Level("", ids, false)), false)));
  }

  /** Tells each table that may change with a parent's row, and runs the actions. */
  private void act(TableName parent, String id, String next) {
    byte[][] before = {id.getBytes(UTF_8)};
    byte[][] after = next == null ? null : new byte[][] {next.getBytes(UTF_8)};
    for (TableName name : now().keySet()) {
      for (ForeignKey key : keys.into(name)) {
        if (key.parent().equals(parent) && key.on(next == null) != ForeignKey.Action.NONE) {
          transaction(head())
              .add(new Entry(name, subscription -> subscription.parentChanged(key, before, after)));
        }
      }
    }
    keys.act(now(), parent, id, next);
  }

  private Map<Integer, String> newRow(ModelTable table) {
    Map<Integer, String> row = new HashMap<>();
    table
        .columns()
        .forEach(
            column -> row.put(column.number(), Integer.toString(table.isKeyed() ? ++numbers : 0)));
    row.put(0, Integer.toString(random.nextInt(KEYS)));
    row.put(ModelTable.WITHHELD, ModelTable.CLEAR);
    row.put(
        ModelTable.TIME,
        random.nextInt(8) == 0
            ? null
            : "2020-0%d-0%d".formatted(random.nextInt(1, 4), random.nextInt(1, 3)));
    row.put(
        1,
        !scenario.gentle() && random.nextInt(100) == 0
            ? UNPARSABLE
            : !scenario.gentle() && random.nextInt(40) == 0
                ? RESCUED
                : Integer.toString(random.nextInt(KEYS / 2)));
    return row;
  }

  /** How many come before those that DDL changes. */
  private static int fixedColumns(ModelTable table) {
    return 2 + table.description().numbers(List.of("t", "z")).size();
  }

  private void begin() {
    states.add(new TreeMap<>(now()));
    log.add(new ArrayList<>());
    times.add(1000 * Host.current().millis() + head());
  }

  private void changeRow(ModelTable table) {
    Map<Integer, String> row = newRow(table);
    Map<Integer, String> namesake =
        table.rows().stream()
            .filter(other -> other.get(0).equals(row.get(0)))
            .findFirst()
            .orElse(null);
    if (!table.isKeyed()) {
      if (namesake != null && random.nextInt(4) == 0) {
        delete(table, namesake);
      } else if (!table.rows().isEmpty() && random.nextInt(4) == 0) {
        update(table, table.rows().get(random.nextInt(table.rows().size())), row);
      } else {
        insert(table, row);
      }
    } else if (namesake != null) {
      if (random.nextInt(4) == 0) {
        delete(table, namesake);
      } else {
        update(table, namesake, row);
      }
    } else if (!table.rows().isEmpty() && random.nextInt(5) == 0) {
      update(table, table.rows().get(random.nextInt(table.rows().size())), row);
    } else {
      insert(table, row);
    }
  }

  private void insert(ModelTable table, Map<Integer, String> row) {
    set(
        replace(table, null, row),
        subscription -> subscription.insert(table.cells(table.description(), row)));
  }

  private void delete(ModelTable table, Map<Integer, String> row) {
    deleteAlone(table.description().name(), row);
    act(table.description().name(), row.get(0), null);
  }

  /** The log may leave the last column out, as PostgreSQL does with a large value. */
  private void update(ModelTable table, Map<Integer, String> old, Map<Integer, String> row) {
    byte[][] cells = table.cells(table.description(), row);
    BitSet omitted = new BitSet();
    int last = cells.length - 1;
    if (last >= fixedColumns(table)
        && !table.description().logsWholeRows()
        && !scenario.gentle()
        && keys.all.isEmpty()
        && random.nextInt(3) == 0) {
      int number = table.columns().get(last).number();
      row.put(number, old.get(number));
      cells[last] = null;
      omitted.set(last);
    }
    boolean moves = !old.get(0).equals(row.get(0));
    byte[][] before = moves || table.description().logsWholeRows() ? oldCells(table, old) : null;
    set(replace(table, old, row), subscription -> subscription.update(before, cells, omitted));
    if (moves) {
      act(table.description().name(), old.get(0), row.get(0));
    }
  }

  private void changeSchema(ModelTable table) {
    TableName name = table.description().name();
    List<SourceTable.Column> columns = new ArrayList<>(table.columns());
    // Few names, so that they come back.
    String free =
        Stream.of("w", "x", "y")
            .filter(each -> table.description().column(each).isEmpty())
            .findFirst()
            .orElse(null);
    int choice = scenario.gentle() ? 1 : random.nextInt(6);
    if (choice == 0) {
      now().remove(name);
      transaction(head()).add(new Entry(name, Subscription::drop));
    } else if (choice == 1) {
      set(table.withRows(List.of()), Subscription::truncate);
    } else if (choice == 2) {
      set(
          filled(table, 1).inFile(++numbers),
          subscription -> subscription.reload("had its values rewritten"));
    } else if (free != null && (choice == 3 || columns.size() == fixedColumns(table))) {
      int number = ++numbers;
      columns.add(ModelTable.column(number, free));
      if (random.nextBoolean()) {
        alter(table.withColumns(columns), Map.of());
      } else {
        ModelTable next = filled(table.withColumns(columns), number);
        alter(next, Map.of(number, Integer.toString(numbers).getBytes(UTF_8)));
      }
    } else {
      int position = random.nextInt(fixedColumns(table), columns.size());
      if (free != null && choice == 4) {
        columns.set(position, columns.get(position).withName(free));
      } else {
        columns.remove(position);
      }
      alter(table.withColumns(columns), Map.of());
    }
  }

  /** As in MySQL's log, a statement is read against the description that the pipeline has. */
  private void alter(ModelTable next, Map<Integer, byte[]> initial) {
    SourceTable before = now().get(next.description().name()).description();
    set(
        next,
        subscription -> {
          if (subscription.table().equals(before)) {
            subscription.alter(next.description(), initial);
          } else {
            subscription.reload("was altered unseen");
          }
        });
  }

  private ModelTable filled(ModelTable table, int column) {
    String value = Integer.toString(++numbers);
    List<Map<Integer, String>> rows =
        table.rows().stream().<Map<Integer, String>>map(HashMap::new).toList();
    rows.forEach(row -> row.put(column, value));
    return table.withRows(rows);
  }

  private void set(ModelTable next, Consumer<Subscription> report) {
    SourceTable description = next.description();
    ModelTable before = now().put(description.name(), next);
    boolean rowsOnly = before != null && before.description().equals(description);
    transaction(head())
        .add(
            new Entry(
                description.name(),
                subscription -> {
                  if (rowsOnly && !subscription.table().hasShapeOf(description)) {
                    subscription.reload("has rows of another shape");
                  } else {
                    report.accept(subscription);
                  }
                }));
  }

  private static ModelTable replace(
      ModelTable table, Map<Integer, String> old, Map<Integer, String> row) {
    List<Map<Integer, String>> rows = new ArrayList<>(table.rows());
    if (old != null) {
      rows.remove(old);
    }
    if (row != null) {
      rows.add(row);
    }
    return table.withRows(rows);
  }

  private static byte[][] oldCells(ModelTable table, Map<Integer, String> row) {
    return table.cells(
        table.description(), table.description().logsWholeRows() ? row : Map.of(0, row.get(0)));
  }
}
