package dev.lockstep.source.internal.runtime;

import static java.util.stream.Collectors.toSet;

import dev.lockstep.committer.internal.publish.Binding;
import dev.lockstep.committer.internal.publish.Takeovers;
import dev.lockstep.committer.internal.read.StateSnapshot;
import dev.lockstep.committer.internal.state.TableState;
import dev.lockstep.committer.internal.state.WarehouseState;
import dev.lockstep.committer.internal.timeline.Operation;
import dev.lockstep.committer.internal.timeline.SourcePosition;
import dev.lockstep.committer.internal.timeline.TableStatus;
import dev.lockstep.source.internal.connector.SourceTable;
import dev.lockstep.source.internal.load.Journal;
import dev.lockstep.source.internal.load.Phase;
import dev.lockstep.source.internal.load.SourceSettings;
import dev.lockstep.source.internal.load.StoredTable;
import dev.lockstep.source.internal.transform.Replica;
import dev.lockstep.source.internal.transform.TableMapping;
import dev.lockstep.table.TableName;
import dev.lockstep.table.internal.schema.Schema;
import dev.lockstep.table.internal.schema.StoredDefinition;
import dev.lockstep.table.internal.schema.TableLayout;
import dev.lockstep.table.internal.storage.StoredJson;
import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The state that a pipeline of format 1 kept in its checkpoints, and its way into the lake. */
public record ReleasedState(
    String task,
    @Nullable String position,
    List<Feed> feeds,
    Curtain curtain,
    List<TableName> written) {

  /** One table. {@code seen} is a position up to which it is ahead of the log. */
  record Feed(
      TableName name, String phase, @Nullable Copy copy, @Nullable String seen, boolean mending) {}

  record Copy(SourceTable table, TableMapping recipe, List<Binding> lakes, boolean whole) {}

  /** While it is closed, all changes go into holds, and drops wait. */
  record Curtain(boolean closed) {}

  /** Empty for a split that only copies a range, since loads begin again. */
  public static Optional<ReleasedState> of(byte[] split) {
    return Optional.of(StoredJson.decode(split, ReleasedState.class, "The job's state"))
        .filter(state -> state.task.equals("follow"));
  }

  /**
   * The lake must have every commit of the checkpoint, and no later one. Empty if it has nothing to
   * add.
   */
  Optional<Takeovers.Migration> migrate(SourceSettings settings, WarehouseState lake, String name)
      throws IOException {
    String writer = lake.holderOf(name).orElse("");
    if (position == null
        || lake.writer(writer).sequence() == 0
        || lake.writer(writer).resumable() != null) {
      return Optional.empty();
    }
    String reached = position;
    Map<TableLayout, StoredTable> tables = new LinkedHashMap<>();
    for (Feed feed : feeds) {
      Copy copy = feed.copy;
      if (copy != null) {
        StoredTable stored =
            feed.phase.equals("LIVE") ? live(feed, copy) : loading(feed, copy, lake, writer);
        copy.lakes.forEach(binding -> tables.put(binding.layout(), stored));
      }
      if (feed.phase.equals("LIVE")
          && feed.seen != null
          && !settings.connector().hasReached(reached, feed.seen)) {
        reached = feed.seen;
      }
    }
    if (curtain.closed) {
      addUnappliedDrops(settings, new StateSnapshot(lake), tables);
    }
    SourcePosition last = lake.writer(writer).source();
    return Optional.of(
        new Takeovers.Migration(
            new SourcePosition(reached, last == null ? 0 : last.time()),
            Journal.emptyState(),
            tables.entrySet().stream()
                .<Operation>map(
                    table ->
                        new Operation.Note(
                            table.getKey().id(),
                            targetOf(table.getKey(), table.getValue()),
                            table.getKey().schema(),
                            table.getValue().encode()))
                .toList(),
            tables.entrySet().stream()
                .filter(table -> table.getValue().phase() != Phase.LIVE)
                .map(
                    table ->
                        TableStatus.of(
                            targetOf(table.getKey(), table.getValue()),
                            TableStatus.State.LOADING,
                            table.getValue().reason()))
                .toList()));
  }

  private StoredTable live(Feed feed, Copy copy) {
    Schema schema = copy.lakes.get(0).layout().schema();
    List<TableName> targets = copy.recipe.targets();
    return new StoredTable(
        feed.name,
        curtain.closed ? Phase.CATCHING_UP : Phase.LIVE,
        curtain.closed ? "Readers were waiting for the pipeline when it was upgraded." : "",
        feed.mending ? Set.of(StoredTable.Flag.AHEAD) : Set.of(),
        targets,
        new Replica(
            copy.table,
            copy.recipe,
            StoredDefinition.of(schema.toDefinition(targets.get(0))),
            copy.whole,
            List.of(),
            Replica.Digests.FRESH),
        null,
        null,
        List.of(),
        Map.of(),
        Map.of(),
        /* serial= */ 0);
  }

  /** Only a first load joins the rows that are there. */
  private static StoredTable loading(Feed feed, Copy copy, WarehouseState lake, String writer)
      throws IOException {
    TableState.Hold hold = lake.table(copy.lakes.get(0).layout().id()).state().holds().get(writer);
    boolean joins = hold != null && !hold.replaces() && !feed.phase.equals("WAITING");
    return waiting(feed.name, joins ? List.of() : copy.recipe.targets());
  }

  /** A table that waits for a load is dropped if the source turns out not to have it. */
  private void addUnappliedDrops(
      SourceSettings settings, StateSnapshot lake, Map<TableLayout, StoredTable> tables)
      throws IOException {
    Set<TableName> followed = feeds.stream().map(Feed::name).collect(toSet());
    for (TableName name : written) {
      if (settings.schemaChanges().followsAll()
          && !followed.contains(name)
          && settings.selection().selects(name)
          && settings.selection().mappingFor(name).targets().equals(List.of(name))) {
        lake.find(name)
            .ifPresent(table -> tables.putIfAbsent(table.layout(), waiting(name, List.of(name))));
      }
    }
  }

  private static StoredTable waiting(TableName name, List<TableName> replaced) {
    return new StoredTable(
        name,
        Phase.WAITING,
        "It was out of step when the pipeline was upgraded.",
        Set.of(StoredTable.Flag.LOADING, StoredTable.Flag.TOGETHER),
        replaced,
        null,
        null,
        null,
        List.of(),
        Map.of(),
        Map.of(),
        /* serial= */ 0);
  }

  /** Somebody may have renamed the lake table. */
  private static TableName targetOf(TableLayout layout, StoredTable table) {
    return table.replaced().size() == 1 ? table.replaced().get(0) : layout.name();
  }
}
