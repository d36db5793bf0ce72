package dev.lockstep.source.internal.load;

import static java.util.stream.Collectors.toMap;

import dev.lockstep.sink.Change;
import dev.lockstep.source.internal.connector.Connector;
import dev.lockstep.source.internal.connector.LogEvent;
import dev.lockstep.source.internal.transform.Evolution;
import dev.lockstep.source.internal.transform.Replica;
import dev.lockstep.table.TableDefinition;
import java.util.Iterator;
import java.util.Map;

/** Takes a table that follows the log, and its lake tables, from one set of columns to the next. */
final class Alterations {
  private Alterations() {}

  /** Follows a new description as far as {@code schema.change.behavior} allows. */
  static void apply(Context context, TableLifecycle table, LogEvent.Altered altered) {
    Connector connector = context.settings.connector();
    SourceSettings.SchemaChanges allowed = context.settings.schemaChanges();
    Evolution evolution = new Evolution(table.replica(), altered.next());
    evolution
        .obstacle(altered.initial(), connector)
        .ifPresent(
            obstacle -> {
              throw new TableWriter.Lost(obstacle);
            });
    if (!evolution.matters() || allowed == SourceSettings.SchemaChanges.IGNORE) {
      if (evolution.renamesKey()) {
        throw new TableWriter.Lost("has renamed a column of its key");
      }
      table.become(evolution.ignored());
    } else if (allowed == SourceSettings.SchemaChanges.EXCEPTION) {
      table.ruleOut("has changed its columns");
    } else {
      Evolution.Step step = evolution.step(allowed.followsAll(), altered.initial(), connector);
      if (table.replica().isShard() && step.changesRowsOf(table.replica())) {
        // The lake would change the other shards' rows too.
        throw new TableWriter.Lost(
            "is a shard, and has dropped or renamed a column or added one with a default");
      }
      take(context, table, step);
    }
  }

  /** Adds the column for rescued values, if it is not there. */
  static void beginRescuing(Context context, TableLifecycle table) {
    Replica replica = table.replica();
    if (!replica.rescues()) {
      Map<String, String> kept =
          replica.rowType().getFieldNames().stream()
              .collect(toMap(column -> column, column -> column));
      take(context, table, new Evolution.Step(replica.rescuing(), kept, Map.of()));
    }
  }

  private static void take(Context context, TableLifecycle table, Evolution.Step step) {
    Iterator<TableDefinition> after = step.next().definitions().iterator();
    table
        .replica()
        .definitions()
        .forEach(
            before ->
                context.journal.emit(
                    Change.alter(before, after.next(), step.kept(), step.initials())));
    table.histories.alter(step);
    table.become(step.next());
  }
}
