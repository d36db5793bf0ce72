package dev.lockstep.source.internal.load;

import dev.lockstep.sink.Change;
import dev.lockstep.source.internal.transform.Evolution;
import dev.lockstep.source.internal.transform.HistoryLayout;
import dev.lockstep.source.internal.transform.Replica;
import dev.lockstep.source.internal.transform.Shard;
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
          stored(target, /* own= */ true)
              .orElse(HistoryLayout.begin(target, table.replica()))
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
      boolean held =
          old == null && !Shard.isAlias(target) && context.effects.describe(target).held();
      // Without a hold, its own columns may be those of changes that the sink has refused.
      HistoryLayout before =
          old != null
              ? old.versions().layout
              : stored(target, held).orElse(HistoryLayout.begin(target, replica));
      HistoryLayout.Step step =
          before.loading(replica, column -> replica.newlyWithholds(column, earlier));
      boolean absent = old == null && isAbsent(target);
      if (old == null) {
        // A second hold would bind the columns anew, as readers see them and not as the first has
        // left them.
        context.journal.emit(
            held ? Change.create(before.definition()) : Change.holdToJoin(before.definition()));
      }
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

  private boolean isAbsent(TableName target) {
    LakeTable lake = context.effects.describe(Shard.lakeTableOf(target));
    return lake.shown() == null && lake.own() == null;
  }

  private Optional<HistoryLayout> stored(TableName target, boolean own) {
    if (Shard.isAlias(target)) {
      return Optional.ofNullable(context.merged.of(target).definitionOf(target))
          .flatMap(definition -> HistoryLayout.of(target, definition));
    }
    LakeTable lake = context.effects.describe(target);
    return Optional.ofNullable(own && lake.own() != null ? lake.own() : lake.shown())
        .flatMap(definition -> HistoryLayout.of(target, definition));
  }
}
