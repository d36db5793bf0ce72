package dev.lockstep.source.internal.transform;

import static java.util.stream.Collectors.toMap;

import dev.lockstep.source.internal.connector.CatalogTable;
import dev.lockstep.source.internal.connector.ForeignKey;
import dev.lockstep.source.internal.connector.Selection;
import dev.lockstep.source.internal.connector.SourceTable;
import dev.lockstep.source.internal.connector.TablePattern;
import dev.lockstep.table.TableName;
import dev.lockstep.table.internal.config.Options;
import dev.lockstep.table.internal.config.Spelling;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentMap;
import java.util.stream.Stream;

/**
 * Which source tables a pipeline copies, and what each becomes in the lake.
 *
 * @param tableOptions those of every lake table
 * @param renames by table, what has become of its withheld columns. It grows as the pipeline learns
 *     of them.
 */
public record TableSelection(
    List<TablePattern> included,
    List<TablePattern> excluded,
    List<Route> routes,
    List<Transform> transforms,
    Options tableOptions,
    HashSecret secret,
    ConcurrentMap<TableName, Map<String, List<String>>> renames)
    implements Selection {
  public TableSelection(
      List<TablePattern> included,
      List<TablePattern> excluded,
      List<Route> routes,
      List<Transform> transforms,
      Options tableOptions,
      HashSecret secret) {
    this(included, excluded, routes, transforms, tableOptions, secret, new ConcurrentHashMap<>());
  }

  /** Takes a table's {@link Shaping#renames}. */
  public void learn(TableName table, Map<String, List<String>> known) {
    if (!known.isEmpty()) {
      renames.put(table, known);
    }
  }

  @Override
  public boolean selects(TableName table) {
    return TablePattern.anyMatches(included, table) && !TablePattern.anyMatches(excluded, table);
  }

  @Override
  public List<String> keyOf(SourceTable table) {
    return mappingFor(table.name()).keyOf(table);
  }

  @Override
  public List<SourceTable.Column> columnsOf(SourceTable table) {
    return mappingFor(table.name()).project(table).read();
  }

  @Override
  public boolean isAppendOnly(TableName table) {
    return transformOf(table).appendOnly();
  }

  /** Whether the lake keeps the rows of a partition that is dropped or detached. */
  public boolean keepsRetiredPartitions(TableName table) {
    return transformOf(table).keepsRetired();
  }

  @Override
  public boolean canFollow(CatalogTable table) {
    return mappingFor(table.name()).problemsWith(table).isEmpty();
  }

  /** What a user should know of a table that is followed, each a sentence. */
  public List<String> remarks(SourceTable table) {
    List<String> remarks = new ArrayList<>(mappingFor(table.name()).remarks(table));
    table.fingerprint().foreignKeys().stream()
        .map(ForeignKey::child)
        .distinct()
        .filter(
            between ->
                !selects(between)
                    || (!between.equals(table.name())
                        && !transformOf(between).shaping().filter().isEmpty()))
        .forEach(
            between ->
                remarks.add(
                    "%s is loaded again whenever a foreign key changes rows of %s that it may refer to. Have all rows of that table in the pipeline, if only with a projection of its keys."
                        .formatted(table.name(), between)));
    return remarks;
  }

  /** Whether a pattern without a wildcard selects the table. */
  public boolean namesInFull(TableName table) {
    return included.stream()
        .anyMatch(pattern -> pattern.namesInFull() && pattern.match(table).isPresent());
  }

  /**
   * By the first transform that matches. It lands once for each route that does, or else under its
   * own name.
   */
  public TableMapping mappingFor(TableName table) {
    Transform transform = transformOf(table);
    List<TableName> routed =
        routes.stream()
            .flatMap(
                route ->
                    route
                        .targetOf(table)
                        .map(
                            target ->
                                route.merges(table, routes) ? Shard.alias(target, table) : target)
                        .stream())
            .collect(
                toMap(
                    Shard::lakeTableOf,
                    target -> target,
                    (first, second) -> first,
                    LinkedHashMap::new))
            .values()
            .stream()
            .toList();
    Map<String, String> options = new HashMap<>(tableOptions.asMap());
    options.putAll(transform.options());
    return new TableMapping(
        routed.isEmpty() ? List.of(table) : routed,
        transform.chosen(),
        transform.asText(),
        transform.key(),
        transform.partition(),
        options,
        transform.appendOnly(),
        transform
            .shaping()
            .with(transform.shaping().secret(), renames.getOrDefault(table, Map.of())),
        transform.mode());
  }

  /** Whether a table that was loaded by a mapping can go on by it. */
  public boolean stillHas(TableName table, TableMapping mapping) {
    return selects(table) && mappingFor(table).essence().equals(mapping.essence());
  }

  /** The routes and transforms that match nothing, which is likely a slip. */
  public List<String> unusedRules(List<TableName> selected) {
    List<String> names = selected.stream().map(TableName::toString).toList();
    return Stream.concat(
            routes.stream()
                .filter(route -> selected.stream().noneMatch(route::matches))
                .map(route -> Map.entry("route from", route.source())),
            transforms.stream()
                .filter(rule -> selected.stream().noneMatch(rule::matches))
                .map(rule -> Map.entry("transform of", rule.source())))
        .map(
            rule ->
                "The %s '%s' matches none of the pipeline's tables. %s"
                    .formatted(
                        rule.getKey(), rule.getValue(), Spelling.suggest(rule.getValue(), names)))
        .toList();
  }

  /** The pairs of tables whose rows would overwrite each other. */
  public List<String> collisions(List<TableName> selected) {
    Map<TableName, TableName> sources = new HashMap<>();
    Set<TableName> unshared = new HashSet<>();
    List<String> problems = new ArrayList<>();
    for (TableName table : selected) {
      for (TableName target : mappingFor(table).allTargets()) {
        TableName lakeTable = Shard.lakeTableOf(target);
        if (!Shard.isAlias(target)) {
          unshared.add(lakeTable);
        }
        TableName other = sources.put(lakeTable, table);
        if (other != null && unshared.contains(lakeTable)) {
          problems.add(collision(other, table, lakeTable));
        }
      }
    }
    return problems;
  }

  public static String collision(TableName first, TableName second, TableName target) {
    return "Both %s and %s would land in %s, where equal keys would overwrite each other. Route them to different tables or, to merge them, by routes with 'shards: true'."
        .formatted(first, second, target);
  }

  private Transform transformOf(TableName table) {
    return transforms.stream()
        .filter(rule -> rule.matches(table))
        .findFirst()
        .orElse(Transform.NONE);
  }
}
