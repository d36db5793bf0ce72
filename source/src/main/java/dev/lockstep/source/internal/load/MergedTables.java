package dev.lockstep.source.internal.load;

import dev.lockstep.sink.Change;
import dev.lockstep.sink.Resumption;
import dev.lockstep.sink.internal.wire.Detail;
import dev.lockstep.source.internal.transform.Replica;
import dev.lockstep.source.internal.transform.Shard;
import dev.lockstep.table.TableName;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Passes changes on to the sink, those of a {@link Shard} through its {@link MergedTable}. */
final class MergedTables {
  private final MergedTable.Writer writer;
  private final Map<TableName, MergedTable> byName = new TreeMap<>();
  private final Map<TableName, MergedTable> byAlias = new HashMap<>();
  private final Set<MergedTable> changed = new LinkedHashSet<>();

  /** By table, the serial with which its last refusal is taken back. */
  private final Map<TableName, Long> abandonedAt = new HashMap<>();

  /** The tables whose columns have yet to land, each with the serial that they land with. */
  private final Map<MergedTable, Long> redefining = new HashMap<>();

  /** By table, the serial with which its last flush lands. */
  private final Map<MergedTable, Long> flushedAt = new HashMap<>();

  MergedTables(MergedTable.Writer writer, Map<TableName, StoredShards> stored) {
    this.writer = writer;
    stored.forEach((name, shards) -> named(name).restore(shards));
  }

  /** Takes a row or a control of a target. */
  void emit(Change change) {
    TableName target =
        change.detail() instanceof Detail.Named named ? named.table() : change.table().name();
    if (!Shard.isAlias(target)) {
      writer.effects().emit(change);
    } else if (change.kind() == Change.Kind.ROW || change.kind() == Change.Kind.PARTIAL_ROW) {
      of(target).addRow(change);
    } else {
      of(target).control(target, change);
      changed.add(of(target));
    }
  }

  /** Without a state, the pipeline has given the target up. */
  void store(TableName target, @Nullable OutOfStep status, @Nullable String state) {
    if (Shard.isAlias(target)) {
      of(target).store(target, status, state);
      changed.add(of(target));
    } else {
      writer.effects().emit(OutOfStep.statusOf(target, status));
      writer.effects().emit(Change.tableState(target, state));
    }
  }

  MergedTable of(TableName alias) {
    return byAlias.computeIfAbsent(alias, unused -> named(Shard.lakeTableOf(alias)));
  }

  /** See {@link MergedTable#depart}. */
  @Nullable Replica departed(TableName target) {
    return Shard.isAlias(target) ? of(target).departed(target) : null;
  }

  boolean hasChanged() {
    return !changed.isEmpty();
  }

  /** What it emits lands with a serial. */
  void flush(long serial) {
    for (MergedTable table : changed) {
      flushedAt.put(table, serial);
      if (table.flush()) {
        redefining.put(table, serial);
      }
    }
    changed.clear();
  }

  /** The serial with which the lake gets the columns that {@link MergedTable#shard} tells of. */
  long definedAt() {
    return changed.isEmpty() ? redefining.values().stream().reduce(0L, Math::max) : Long.MAX_VALUE;
  }

  /** Takes the refusals of a commit, and returns them by target. Those of shards are news. */
  Map<TableName, Resumption.Refusal> landed(
      Map<TableName, Resumption.Refusal> refusals, Journal journal) {
    Map<TableName, Resumption.Refusal> byTarget = new TreeMap<>(refusals);
    redefining.values().removeIf(journal::hasLanded);
    byName.forEach(
        (name, table) -> {
          if (!table.isFollowed()) {
            return;
          }
          Resumption.Refusal refusal = byTarget.remove(name);
          for (TableName alias : table.clashes()) {
            byTarget.put(
                alias,
                new Resumption.Refusal(
                    "Another server's shard has its name, so it is loaded under that of its"
                        + " pipeline.",
                    false));
          }
          if (refusal == null
              && !changed.contains(table)
              && journal.hasLanded(flushedAt.getOrDefault(table, 0L))
              && table.forgetWhatHasLeft()) {
            changed.add(table);
          }
          if (refusal != null && journal.hasLanded(abandonedAt.getOrDefault(name, 0L))) {
            abandonedAt.put(name, journal.nextSerial());
            table.startOver();
            table.aliases().forEach(alias -> byTarget.put(alias, refusal));
            changed.add(table);
          } else if (table.canTidy()) {
            changed.add(table);
          }
        });
    return byTarget;
  }

  private MergedTable named(TableName name) {
    return byName.computeIfAbsent(name, unused -> new MergedTable(name, writer));
  }
}
