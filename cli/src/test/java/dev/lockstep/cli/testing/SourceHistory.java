package dev.lockstep.cli.testing;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.google.common.collect.Iterables;
import com.google.common.collect.Maps;
import dev.lockstep.cli.internal.diff.PrintedValues;
import dev.lockstep.committer.Table;
import dev.lockstep.committer.internal.read.StateSnapshot;
import dev.lockstep.source.internal.transform.Replica;
import dev.lockstep.table.RowReader;
import dev.lockstep.table.TableName;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import org.apache.commons.codec.digest.DigestUtils;
import org.apache.flink.table.data.RowData;

/**
 * Each state that a {@link RandomApplication} has made, as its database printed it through plain
 * JDBC. Tables are rows of text by column, and have the last part of their names.
 */
public final class SourceHistory {
  private final String schema;
  private final Object application;

  /**
   * By the clock's tick, the states that the source has had with it. Each has a digest of each
   * table.
   */
  private final Map<Integer, List<Map<String, String>>> states = new ConcurrentHashMap<>();

  private List<Object> lastFiles = List.of();
  private int lastTick = -1;
  private volatile int reached = -1;

  SourceHistory(String schema, Object application) {
    this.schema = schema;
    this.application = application;
  }

  void note(int tick, Map<String, List<Map<String, String>>> tables) {
    states.computeIfAbsent(tick, unused -> new CopyOnWriteArrayList<>()).add(digestsOf(tables));
  }

  /** The tick of the last commit that had all tables in step, or -1. */
  public int reached() {
    return reached;
  }

  /**
   * Takes each commit in turn. The tables that are in step must show one state, and no earlier one
   * than before.
   */
  public void check(StateSnapshot commit) throws IOException {
    List<TableName> inStep =
        commit.tables().stream()
            .filter(table -> table.database().equals(schema) && !commit.outOfStep().contains(table))
            .toList();
    List<Object> files = new ArrayList<>();
    for (TableName table : inStep) {
      files.add(
          List.of(table, commit.table(table).definition().rowType(), commit.table(table).runs()));
    }
    if (!inStep.contains(new TableName(schema, "clock")) || files.equals(lastFiles)) {
      return;
    }
    Map<String, List<Map<String, String>>> shown = new HashMap<>();
    for (TableName table : inStep) {
      shown.put(table.table(), rowsOf(commit.table(table)));
    }
    int tick = check("commit " + commit.commit(), shown);
    assertThat(tick).as("the tick of commit %d", commit.commit()).isGreaterThanOrEqualTo(lastTick);
    lastTick = tick;
    lastFiles = files;
    reached = shown.keySet().containsAll(RandomApplication.TABLES) ? tick : reached;
  }

  /** Holds that the source had some tables together, the clock among them, and returns its tick. */
  public int check(String what, Map<String, List<Map<String, String>>> tables) throws IOException {
    int tick = Integer.parseInt(Iterables.getOnlyElement(tables.get("clock")).get("tick"));
    Map<String, List<Map<String, String>>> plain =
        new HashMap<>(Maps.filterKeys(tables, table -> !table.equals("clock")));
    for (Map<String, String> row : Iterables.concat(plain.values())) {
      restore(row);
    }
    Map<String, String> shown = digestsOf(plain);
    if (states.getOrDefault(tick, List.of()).stream()
        .noneMatch(state -> state.entrySet().containsAll(shown.entrySet()))) {
      // The application may have yet to note it.
      synchronized (application) {
        assertThat(states.get(tick))
            .as("the states of %s at tick %d, of which %s must show one", schema, tick, what)
            .anySatisfy(state -> assertThat(state).containsAllEntriesOf(shown));
      }
    }
    return tick;
  }

  /** Gives a lake's row the source's columns. */
  private static void restore(Map<String, String> row) throws IOException {
    row.remove(Replica.ROW);
    String rescued = row.remove(Replica.RESCUED);
    if (rescued != null) {
      new ObjectMapper()
          .readTree(rescued)
          .properties()
          .forEach(
              value -> assertThat(row.put(value.getKey(), value.getValue().asText())).isNull());
    }
  }

  private static List<Map<String, String>> rowsOf(Table table) throws IOException {
    List<Map<String, String>> rows = new ArrayList<>();
    try (RowReader reader = table.scan().open()) {
      for (RowData row = reader.next(); row != null; row = reader.next()) {
        Map<String, String> named = new TreeMap<>();
        List<Object> values = PrintedValues.ofRows(reader.rowType()).apply(row);
        reader
            .rowType()
            .getFieldNames()
            .forEach(column -> named.put(column, Objects.toString(values.get(named.size()), null)));
        rows.add(named);
      }
    }
    return rows;
  }

  private static Map<String, String> digestsOf(Map<String, List<Map<String, String>>> tables) {
    return Map.copyOf(
        Maps.transformValues(
            tables,
            rows ->
                rows.size()
                    + " rows, "
                    + DigestUtils.md5Hex(
                        rows.stream().map(Map::toString).sorted().toList().toString())));
  }
}
