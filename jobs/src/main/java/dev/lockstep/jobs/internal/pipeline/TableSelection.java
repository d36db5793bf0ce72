package dev.lockstep.jobs.internal.pipeline;

import dev.lockstep.jobs.internal.database.Recipe;
import dev.lockstep.table.TableName;
import dev.lockstep.table.internal.config.Options;
import dev.lockstep.table.internal.config.Spelling;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * Which source tables a pipeline copies, and what each becomes in the lake.
 *
 * @param tableOptions those of every lake table
 */
public record TableSelection(
    List<TablePattern> included,
    List<TablePattern> excluded,
    List<Route> routes,
    List<Transform> transforms,
    Options tableOptions)
    implements Serializable {

  public boolean selects(TableName table) {
    return TablePattern.anyMatches(included, table) && !TablePattern.anyMatches(excluded, table);
  }

  /** Changes when the user selects other tables. */
  public String patterns() {
    return Stream.of(included, excluded)
        .map(patterns -> patterns.stream().map(pattern -> pattern.names().pattern()).toList())
        .toList()
        .toString();
  }

  /**
   * By the first transform that matches. It lands once for each route that does, or else under its
   * own name.
   */
  public Recipe recipeFor(TableName table) {
    Transform transform =
        transforms.stream().filter(rule -> rule.matches(table)).findFirst().orElse(Transform.NONE);
    List<TableName> routed =
        routes.stream().flatMap(route -> route.targetOf(table).stream()).distinct().toList();
    Map<String, String> options = new HashMap<>(tableOptions.asMap());
    options.putAll(transform.options());
    return new Recipe(
        routed.isEmpty() ? List.of(table) : routed,
        transform.chosen(),
        transform.asText(),
        transform.key(),
        transform.partition(),
        options);
  }

  /** Whether a table that was loaded by a recipe can go on by it. */
  public boolean stillHas(TableName table, Recipe recipe) {
    return selects(table) && recipeFor(table).withoutBuckets().equals(recipe.withoutBuckets());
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
    List<String> problems = new ArrayList<>();
    for (TableName table : selected) {
      for (TableName target : recipeFor(table).targets()) {
        TableName other = sources.put(target, table);
        if (other != null) {
          problems.add(
              "Both %s and %s would land in %s, where equal keys would overwrite each other. Route them to different tables."
                  .formatted(other, table, target));
        }
      }
    }
    return problems;
  }
}
