package dev.lockstep.source.internal.load;

import dev.lockstep.sink.Change;
import dev.lockstep.source.internal.transform.Evolution;
import dev.lockstep.source.internal.transform.HistoryLayout;
import dev.lockstep.source.internal.transform.Replica;
import dev.lockstep.source.internal.transform.Shard;
import dev.lockstep.table.TableDefinition;
import dev.lockstep.table.TableName;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The {@link HistoryWriter} of each of one table's targets. They outlast its loads, and their holds
 * are not given up with the table's.
 */
final class Histories {
  private final Context context;
  private final TableLifecycle table;
  private final Map<TableName, HistoryWriter> byTarget = new LinkedHashMap<>();

  Histories(Context context, TableLifecycle table) {
    this.context = context;
    this.table = table;
  }

  Collection<HistoryWriter> all() {
    return byTarget.values();
  }

  boolean areReady() {
    return byTarget.isEmpty() || all().stream().allMatch(HistoryWriter::isReady);
  }

  /** Goes on from a commit, with the table's replica. */
  void resume() {
    for (TableName target : table.replica().mapping().histories()) {
      // Somebody may have dropped the history from the lake.
      HistoryLayout layout =
          layoutOf(target, describe(target).written())
              .loading(table.replica(), column -> false)
              .next();
      byTarget.put(target, new HistoryWriter(context, table, layout, 0));
    }
  }

  /** The table has a replica for a new load. */
  void beginLoad(@Nullable Replica earlier) {
    Replica replica = table.replica();
    for (TableName target : replica.mapping().histories()) {
      HistoryWriter old = byTarget.get(target);
      boolean absent = false;
      HistoryLayout before;
      if (old == null) {
        LakeTable lake = describe(target);
        absent = lake.written() == null;
        before = hold(target, lake);
      } else {
        before = old.versions().layout;
      }
      HistoryLayout.Step step =
          before.loading(replica, column -> replica.newlyWithholds(column, earlier));
      boolean drops =
          before.columns().stream().anyMatch(column -> !step.kept().containsKey(column.name()));
      if (drops || !step.next().equals(before)) {
        context.journal.emit(
            Change.alter(before.definition(), step.next().definition(), step.kept(), Map.of()));
      }
      if (old != null && !drops && old.versions().hasKeyOf(new Versions(step.next(), replica))) {
        old.follow(step.next(), replica);
        continue;
      }
      drop(target);
      HistoryWriter history =
          new HistoryWriter(context, table, step.next(), context.journal.record(table));
      byTarget.put(target, history);
      if (absent) {
        history.beginEmpty();
      }
    }
  }

  void alter(Evolution.Step change) {
    for (HistoryWriter history : all()) {
      HistoryLayout before = history.versions().layout;
      HistoryLayout.Step step =
          before.following(change.next().rowType(), change.kept(), change.initials());
      context.journal.emit(
          Change.alter(
              before.definition(), step.next().definition(), step.kept(), change.initials()));
      history.follow(step.next(), change.next());
    }
  }

  void release() {
    for (HistoryWriter history : all()) {
      history.released();
      context.journal.emit(Change.release(history.versions().definition));
    }
  }

  void drop(TableName target) {
    HistoryWriter history = byTarget.remove(target);
    if (history != null) {
      history.drop();
    }
  }

  /** Puts a history on hold unless it is, and returns the columns that it has there. */
  private HistoryLayout hold(TableName target, LakeTable lake) {
    if (lake.held() && !Shard.isAlias(target)) {
      // A second hold would bind the columns anew, as readers see them and not as the first has
      // left them.
      HistoryLayout layout = layoutOf(target, lake.written());
      context.journal.emit(Change.create(layout.definition()));
      return layout;
    }
    // Without a hold, its own columns may be those of changes that the sink has refused.
    HistoryLayout layout = layoutOf(target, lake.shown());
    context.journal.emit(Change.holdToJoin(layout.definition()));
    return layout;
  }

  private LakeTable describe(TableName target) {
    return context.effects.describe(Shard.lakeTableOf(target));
  }

  /** A shard has the columns that its merged table gives it, whatever is stored. */
  private HistoryLayout layoutOf(TableName target, @Nullable TableDefinition stored) {
    return Optional.ofNullable(
            Shard.isAlias(target) ? context.merged.of(target).definitionOf(target) : stored)
        .flatMap(definition -> HistoryLayout.of(target, definition))
        .orElseGet(() -> HistoryLayout.begin(target, table.replica()));
  }
}
