package dev.lockstep.jobs.internal.pipeline;

import dev.lockstep.table.LockstepException;
import dev.lockstep.table.TableName;
import dev.lockstep.table.internal.config.Spelling;
import java.io.Serializable;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Which source tables a pipeline copies, and what each is called in the lake. */
public record TableSelection(
    List<TablePattern> included, List<TablePattern> excluded, List<Route> routes)
    implements Serializable {

  public boolean selects(TableName table) {
    return matchesAny(included, table) && !matchesAny(excluded, table);
  }

  /** One name for each route that matches, or else the table's own. */
  public List<TableName> targetsOf(TableName table) {
    List<TableName> routed =
        routes.stream().flatMap(route -> route.targetOf(table).stream()).distinct().toList();
    return routed.isEmpty() ? List.of(table) : routed;
  }

  /** Refuses a route that matches nothing, and two tables whose rows would overwrite each other. */
  public void checkRoutes(List<TableName> selected) {
    for (Route route : routes) {
      if (selected.stream().allMatch(table -> route.targetOf(table).isEmpty())) {
        throw new LockstepException(
            "The route from '%s' matches none of the pipeline's tables. %s"
                .formatted(
                    route.source(),
                    Spelling.suggest(
                        route.source(), selected.stream().map(TableName::toString).toList())));
      }
    }
    Map<TableName, TableName> sources = new HashMap<>();
    for (TableName table : selected) {
      for (TableName target : targetsOf(table)) {
        TableName other = sources.put(target, table);
        if (other != null) {
          throw new LockstepException(
              "Both %s and %s would land in %s, where equal keys would overwrite each other. Route them to different tables."
                  .formatted(other, table, target));
        }
      }
    }
  }

  private static boolean matchesAny(List<TablePattern> patterns, TableName table) {
    return patterns.stream().anyMatch(pattern -> pattern.match(table).isPresent());
  }
}
