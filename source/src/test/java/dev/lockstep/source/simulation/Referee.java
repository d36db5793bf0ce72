package dev.lockstep.source.simulation;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.toSet;
import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.committer.internal.read.StateSnapshot;
import dev.lockstep.committer.internal.read.VisibleTable;
import dev.lockstep.committer.internal.state.Timeline;
import dev.lockstep.committer.internal.state.WarehouseState;
import dev.lockstep.committer.internal.state.WriterState;
import dev.lockstep.committer.internal.timeline.SourcePosition;
import dev.lockstep.committer.internal.timeline.TableStatus;
import dev.lockstep.source.internal.load.StoredShards;
import dev.lockstep.source.internal.load.StoredTable;
import dev.lockstep.source.internal.runtime.PipelineStatus;
import dev.lockstep.source.internal.transform.HistoryLayout;
import dev.lockstep.source.internal.transform.Mode;
import dev.lockstep.source.internal.transform.Replica;
import dev.lockstep.source.internal.transform.Shard;
import dev.lockstep.table.TableName;
import dev.lockstep.table.testing.PlainRows;
import java.io.IOException;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Holds every commit against the model. */
final class Referee {
  private record Shown(Object files, List<Map<String, Object>> rows) {}

  private final ModelDatabase database;
  private final Scenario scenario;
  private final Consumer<String> count;
  private final Map<TableName, Shown> shown = new HashMap<>();

  /** By source table, each key that readers have seen. */
  private final Map<TableName, Set<Object>> seen = new HashMap<>();

  private final HistoryReferee histories;
  private WarehouseState state;

  Referee(ModelDatabase database, Scenario scenario, WarehouseState empty, Consumer<String> count) {
    this.database = database;
    this.scenario = scenario;
    this.state = empty;
    this.count = count;
    histories = new HistoryReferee(database, scenario, count);
  }

  /** A table that is in step equals the model at the commit's position, and no other changes. */
  void checkNewCommits(Timeline timeline) throws IOException {
    for (long head = timeline.latest().head().number(); state.head().number() < head; ) {
      state = state.after(timeline.commits().read(state.head().number() + 1));
      Set<TableName> live = tablesIn(PipelineStatus.State.LIVE);
      for (TableName name :
          ModelDatabase.NAMES.stream().map(scenario::lakeTableOf).distinct().toList()) {
        List<Map<String, Object>> before = rowsOf(name);
        read(name);
        read(historyOf(name));
        if (live.contains(name)) {
          for (StoredTable table : status().storedTables(state, name).values()) {
            check(table.name(), live.contains(historyOf(name)));
          }
        } else if (before != null
            && rowsOf(name) != null
            && lines().stream().anyMatch(line -> line.table().equals(name))) {
          assertThat(printed(rowsOf(name)))
              .as("%s, which is not live in commit %d", name, state.head().number())
              .isEqualTo(printed(before));
        } else if (before == null) {
          assertThat(
                  rowsOf(name) == null
                      || scenario.mode() == Mode.SOFT_DELETE
                      || rowsOf(name).isEmpty())
              .as("whether %s, which is not live, stays out of sight", name)
              .isTrue();
        }
      }
      lines().forEach(line -> count.accept(line.state().toString()));
    }
  }

  /** The last commit's position in the log; -1 if it has none. */
  int position() {
    SourcePosition position = writer().source();
    return position == null ? -1 : Integer.parseInt(position.position());
  }

  List<PipelineStatus.Line> lines() {
    return writer().resumable() == null ? List.of() : status().lines();
  }

  /** The source tables that the pipeline follows, if all are live. */
  Optional<Set<TableName>> liveSources() throws IOException {
    if (!lines().stream().allMatch(line -> line.state() == PipelineStatus.State.LIVE)) {
      return Optional.empty();
    }
    Set<TableName> sources = new HashSet<>();
    for (PipelineStatus.Line line : lines()) {
      status()
          .storedTables(state, line.table())
          .values()
          .forEach(table -> sources.add(table.name()));
    }
    return Optional.of(sources);
  }

  /** Of a table that the source has dropped, only deleted rows and ended versions stay. */
  void checkGone(TableName source) {
    TableName name = scenario.lakeTableOf(source);
    if (!scenario.isShard(source) && scenario.mode() != Mode.SOFT_DELETE) {
      assertThat(rowsOf(name)).as("%s, which was dropped", name).isNull();
    }
    assertThat(rowsOf(source, name))
        .as("the rows of %s", source)
        .allMatch(row -> row.get(Replica.DELETED_AT) != null);
    assertThat(rowsOf(source, historyOf(name)))
        .as("the versions of %s", source)
        .allMatch(row -> row.get(HistoryLayout.VALID_TO) != null);
  }

  /** The values of some columns, in the form of {@link ModelTable#printed}. */
  static List<String> printed(Stream<Map<String, Object>> rows, ModelTable columns) {
    return rows.map(
            row -> {
              Map<String, Object> named = new TreeMap<>();
              columns.columns().forEach(column -> named.put(column.name(), row.get(column.name())));
              return named.toString();
            })
        .sorted()
        .toList();
  }

  private void check(TableName source, boolean withHistory) throws IOException {
    String where =
        "%s in commit %d, at position %d".formatted(source, state.head().number(), position());
    assertThat(database.at(position())).as(where).containsKey(source);
    ModelTable expected = scenario.expected(database.at(position()).get(source));
    TableName name = scenario.lakeTableOf(source);
    assertThat(rowsOf(name)).as(where).isNotNull();
    List<Map<String, Object>> rows = rowsOf(source, name);
    List<Map<String, Object>> present =
        rows.stream().filter(row -> row.get(Replica.DELETED_AT) == null).toList();
    assertThat(printed(present.stream(), expected)).as(where).isEqualTo(expected.printed());
    for (Map<String, Object> row : present) {
      assertThat(row.keySet())
          .as(where)
          .allMatch(
              column ->
                  column.startsWith("_")
                      || expected.description().column(column).isPresent()
                      || (scenario.isShard(source) && row.get(column) == null));
    }
    if (scenario.mode() == Mode.SOFT_DELETE) {
      List<Object> keys = rows.stream().map(row -> row.get("id")).toList();
      Set<Object> known = seen.computeIfAbsent(source, unused -> new HashSet<>());
      known.addAll(keys);
      assertThat(keys).as("the keys of " + where).containsExactlyInAnyOrderElementsOf(known);
      count.accept(keys.size() > present.size() ? "deleted rows checked" : "table checked");
    } else if (scenario.mode() == Mode.HISTORY) {
      assertThat(withHistory || isRefused(historyOf(name)))
          .as("whether the history is live with " + where)
          .isTrue();
      if (withHistory) {
        histories.check(
            source, position(), asShardHasThem(source, rowsOf(source, historyOf(name))), where);
      }
    }
    count.accept("table checked");
    Map.of(
            "transform checked",
            !expected.equals(database.at(position()).get(source)),
            "shard checked",
            scenario.isShard(source),
            "months checked",
            scenario.dated())
        .forEach(
            (event, happened) -> {
              if (happened) {
                count.accept(event);
              }
            });
  }

  /**
   * A history may have a column under another name, while older versions or other shards need its
   * own.
   */
  private List<Map<String, Object>> asShardHasThem(
      TableName source, List<Map<String, Object>> versions) throws IOException {
    if (!scenario.isShard(source)) {
      return versions;
    }
    Map<String, String> names =
        StoredShards.decode(status().storedWith(state, historyOf(Scenario.MERGED)).orElseThrow())
            .orElseThrow()
            .columns()
            .of(source);
    return versions.stream()
        .map(
            version -> {
              Map<String, Object> own = new TreeMap<>();
              names.forEach((column, inLake) -> own.put(column, version.get(inLake)));
              return own;
            })
        .toList();
  }

  /** The sink refuses one lake table, and the source stops its others a commit later. */
  private boolean isRefused(TableName table) {
    TableStatus status = writer().resumable().statuses().get(table.toString());
    return status != null && status.isRefusal();
  }

  private Set<TableName> tablesIn(PipelineStatus.State wanted) {
    return lines().stream()
        .filter(line -> line.state() == wanted)
        .map(PipelineStatus.Line::table)
        .collect(toSet());
  }

  private PipelineStatus status() {
    return new PipelineStatus(Simulation.WRITER, writer(), null);
  }

  private WriterState writer() {
    return state.writer(state.holderOf(Simulation.WRITER).orElse(""));
  }

  private static TableName historyOf(TableName table) {
    return new TableName(table.database(), table.table() + HistoryLayout.SUFFIX);
  }

  /** Null if readers see no such table. */
  private List<Map<String, Object>> rowsOf(TableName table) {
    return shown.containsKey(table) ? shown.get(table).rows : null;
  }

  private List<Map<String, Object>> rowsOf(TableName source, TableName table) {
    return requireNonNullElse(rowsOf(table), List.<Map<String, Object>>of()).stream()
        .filter(row -> !scenario.isShard(source) || row.get(Shard.SOURCE).equals(source.toString()))
        .toList();
  }

  private static List<String> printed(List<Map<String, Object>> rows) {
    return rows.stream().map(Object::toString).sorted().toList();
  }

  private void read(TableName name) throws IOException {
    VisibleTable table = new StateSnapshot(state).find(name).orElse(null);
    if (table == null) {
      shown.remove(name);
      return;
    }
    Object files = List.of(table.layout(), table.runs());
    if (shown.containsKey(name) && shown.get(name).files.equals(files)) {
      return;
    }
    List<String> columns = table.definition().rowType().getFieldNames();
    shown.put(
        name,
        new Shown(
            files,
            PlainRows.drain(table.scan().open()).stream()
                .map(
                    row -> {
                      Map<String, Object> named = new TreeMap<>();
                      IntStream.range(0, columns.size())
                          .forEach(i -> named.put(columns.get(i), row.get(i)));
                      named.remove(Replica.ROW);
                      if (named.get(Replica.RESCUED) instanceof String rescued) {
                        assertThat(rescued).isEqualTo("{\"v\":\"NaN\"}");
                        assertThat(named.put("v", "NaN")).isNull();
                      }
                      return named;
                    })
                .toList()));
  }
}
