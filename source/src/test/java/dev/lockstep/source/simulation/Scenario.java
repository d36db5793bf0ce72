package dev.lockstep.source.simulation;

import static java.util.stream.Collectors.toMap;

import dev.lockstep.source.internal.connector.Section;
import dev.lockstep.source.internal.transform.HashSecret;
import dev.lockstep.source.internal.transform.Mode;
import dev.lockstep.source.internal.transform.Route;
import dev.lockstep.source.internal.transform.Transform;
import dev.lockstep.table.TableName;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;

/**
 * What one run's database and pipeline file are like.
 *
 * @param shapes whether {@link #SHAPED} has a filter, an expression and a column {@code z} that is
 *     withheld
 * @param sharded whether {@link #SHARDS} share {@link #MERGED}
 * @param dated whether tables have a column {@code t}, and are partitioned by its month
 * @param wholeRows whether the log has all of an old row also where there is a key
 * @param gentle whether the log tells of every change, so that a history must have each
 */
record Scenario(
    boolean shapes,
    boolean sharded,
    Mode mode,
    boolean dated,
    boolean wholeRows,
    boolean gentle,
    boolean keyedShards) {
  static final TableName SHAPED = TableName.parse("db.b");
  static final TableName MERGED = TableName.parse("db.merged");
  static final List<TableName> SHARDS = List.of(TableName.parse("db.a"), SHAPED);

  static Scenario of(Random random) {
    Mode mode =
        random.nextInt(3) > 0
            ? Mode.MIRROR
            : random.nextInt(3) == 0 ? Mode.SOFT_DELETE : Mode.HISTORY;
    return new Scenario(
        random.nextInt(3) == 0,
        random.nextInt(4) == 0,
        mode,
        random.nextInt(4) == 0,
        random.nextInt(4) == 0,
        mode == Mode.HISTORY && random.nextInt(3) == 0,
        random.nextInt(4) > 0);
  }

  boolean hasKey(TableName table, Random random) {
    return mode != Mode.MIRROR || (isShard(table) ? keyedShards : random.nextInt(4) > 0);
  }

  boolean isShaped(TableName table) {
    return shapes && table.equals(SHAPED);
  }

  boolean isShard(TableName table) {
    return sharded && SHARDS.contains(table);
  }

  TableName lakeTableOf(TableName table) {
    return isShard(table) ? MERGED : table;
  }

  List<Route> routes() {
    return sharded
        ? List.of(
            Route.parse(
                section(Map.of("source-table", "db.[ab]", "sink-table", MERGED.toString()))))
        : List.of();
  }

  List<Transform> transforms() {
    return ModelDatabase.NAMES.stream().map(this::transformOf).toList();
  }

  /** What the lake must have of a table. */
  ModelTable expected(ModelTable table) {
    return isShaped(table.description().name()) ? table.shaped() : table;
  }

  private Transform transformOf(TableName table) {
    Map<String, String> keys =
        new HashMap<>(Map.of("source-table", table.toString(), "mode", mode.toString()));
    if (isShaped(table)) {
      keys.put("projection", "\\*, 10 * id + COALESCE(v, 0) AS s");
      keys.put("exclude-columns", "z");
      keys.put("filter", "(id + COALESCE(v, 0)) % 3 <> 0");
    }
    if (dated) {
      keys.put("partition-keys", "month(t)");
    }
    return Transform.parse(section(keys), HashSecret.NONE);
  }

  private static Section section(Map<String, String> keys) {
    return new Section(
        "",
        keys.entrySet().stream()
            .collect(toMap(Map.Entry::getKey, key -> new Section.Setting(key.getValue(), ""))));
  }
}
