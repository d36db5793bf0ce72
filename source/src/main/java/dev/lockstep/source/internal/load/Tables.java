package dev.lockstep.source.internal.load;

import static java.util.Objects.requireNonNull;

import dev.lockstep.sink.Resumption;
import dev.lockstep.source.internal.connector.Session;
import dev.lockstep.source.internal.load.StoredTable.Flag;
import dev.lockstep.source.internal.transform.Shard;
import dev.lockstep.source.internal.transform.TableSelection;
import dev.lockstep.table.TableName;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** The tables of a pipeline, and which lake table is whose. */
final class Tables {
  private final Context context;
  private final Map<TableName, TableLifecycle> bySource = new LinkedHashMap<>();
  private final Map<TableName, TableLifecycle> byTarget = new HashMap<>();

  /** Of each lake table, its own name or else the aliases of its shards. */
  private final Map<TableName, Set<TableName>> targets = new HashMap<>();

  /** Those that were found again while they were being looked for, or leaving. */
  private final Set<TableName> foundAgain = new HashSet<>();

  Tables(Context context) {
    this.context = context;
  }

  Collection<TableLifecycle> all() {
    return List.copyOf(bySource.values());
  }

  @Nullable TableLifecycle find(TableName source) {
    return bySource.get(source);
  }

  @Nullable TableLifecycle ownerOf(TableName target) {
    return byTarget.get(target);
  }

  /** Those whose rows a lake table has. */
  List<TableLifecycle> ownersOf(TableName lakeTable) {
    return targets.getOrDefault(lakeTable, Set.of()).stream()
        .map(target -> requireNonNull(byTarget.get(target)))
        .toList();
  }

  /** Takes in the stored tables, and what the pipeline file has changed for them. */
  void restore(LoadMachine.Restored restored) {
    Map<TableName, StoredTable> storedByTarget = restored.tables();
    TableSelection selection = context.settings.selection();
    Map<TableName, StoredTable> stays = new TreeMap<>();
    storedByTarget.forEach(
        (target, stored) -> {
          if (selection.selects(stored.name()) && targetsOf(stored.name()).contains(target)) {
            stays.put(stored.name(), stored);
          } else {
            context.giveUp(target);
          }
        });
    for (StoredTable stored : stays.values()) {
      TableLifecycle table = new TableLifecycle(context, stored.name());
      if (claim(table).isEmpty()) {
        bySource.put(table.name, table);
        table.restore(
            stored,
            targetsOf(table.name),
            restored.sizes().getOrDefault(table.name, Session.Size.NONE),
            refusalOf(table.name, restored));
      } else {
        targetsOf(table.name).stream()
            .filter(target -> stored.equals(storedByTarget.get(target)))
            .forEach(context::giveUp);
      }
    }
  }

  /** Takes in a table that the source has, unless it is known. */
  TableLifecycle found(TableName name) {
    TableLifecycle table = bySource.get(name);
    if (table == null) {
      table = new TableLifecycle(context, name);
      bySource.put(name, table);
      admit(table);
    } else if (table.stream() == null || table.is(Flag.GONE)) {
      foundAgain.add(name);
    }
    return table;
  }

  /** Takes a dropped shard in again, if the sink has refused the changes that it left with. */
  void recall(TableName target) {
    if (context.merged.departed(target) != null
        && context.settings.selection().selects(Shard.sourceOf(target))) {
      found(Shard.sourceOf(target));
    }
  }

  /** Gives a table its lake tables, if they are free. Returns whether it has them. */
  boolean admit(TableLifecycle table) {
    if (table.targets.all().isEmpty()) {
      claim(table).ifPresentOrElse(table::exclude, () -> table.admit(targetsOf(table.name)));
    }
    return !table.targets.all().isEmpty();
  }

  /** The source is asked for a table, whose answer outdates what was found before. */
  void lookFor(TableName name) {
    foundAgain.remove(name);
  }

  /** Forgets a table that has left. One that has been found since comes back as a new one. */
  void remove(TableLifecycle table) {
    bySource.remove(table.name);
    for (TableName target : table.targets.all()) {
      byTarget.remove(target);
      requireNonNull(targets.get(Shard.lakeTableOf(target))).remove(target);
    }
    context.outOfStep.remove(table);
    if (foundAgain.remove(table.name)) {
      found(table.name);
    }
  }

  /** Returns why the table cannot have its lake tables, if it cannot. */
  private Optional<String> claim(TableLifecycle table) {
    List<TableName> own = targetsOf(table.name);
    for (TableName target : own) {
      TableName lakeTable = Shard.lakeTableOf(target);
      TableName other = targets.getOrDefault(lakeTable, Set.of()).stream().findFirst().orElse(null);
      if (other != null && !(Shard.isAlias(other) && Shard.isAlias(target))) {
        return Optional.of(
            TableSelection.collision(
                requireNonNull(byTarget.get(other)).name, table.name, lakeTable));
      }
    }
    if (byTarget.size() >= SourceSettings.MOST_TABLES
        && Set.copyOf(byTarget.values()).size() >= SourceSettings.MOST_TABLES) {
      return Optional.of(
          "A pipeline takes up to %d tables. Divide them among several."
              .formatted(SourceSettings.MOST_TABLES));
    }
    for (TableName target : own) {
      byTarget.put(target, table);
      targets
          .computeIfAbsent(Shard.lakeTableOf(target), unused -> new LinkedHashSet<>())
          .add(target);
    }
    return Optional.empty();
  }

  /**
   * Of the first refused target. The sink has not even stored one whose first changes it refused.
   */
  private TableLifecycle.@Nullable Refused refusalOf(
      TableName source, LoadMachine.Restored restored) {
    for (TableName target : targetsOf(source)) {
      TableName lakeTable = Shard.lakeTableOf(target);
      Resumption.Refusal refusal = restored.committed().refusals().get(lakeTable);
      if (refusal == null && !restored.tables().containsKey(target)) {
        refusal =
            new Resumption.Refusal(
                "The lake has not taken the changes of %s.".formatted(lakeTable), false);
      }
      if (refusal != null) {
        return new TableLifecycle.Refused(target, refusal);
      }
    }
    return null;
  }

  private List<TableName> targetsOf(TableName source) {
    return context.settings.selection().mappingFor(source).allTargets();
  }
}
