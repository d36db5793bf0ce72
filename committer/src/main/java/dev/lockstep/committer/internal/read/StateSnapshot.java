package dev.lockstep.committer.internal.read;

import dev.lockstep.committer.internal.state.PlacedRun;

import dev.lockstep.committer.Snapshot;
import dev.lockstep.committer.internal.state.TableEntry;
import dev.lockstep.committer.internal.state.TableState;
import dev.lockstep.committer.internal.state.WarehouseState;
import dev.lockstep.table.LockstepException;
import dev.lockstep.table.TableName;
import dev.lockstep.table.internal.config.Spelling;
import java.io.IOException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * What readers see of a state: its tables, or those that it keeps under a tag.
 *
 * @param commit the state's, or the one that was tagged
 */
public record StateSnapshot(WarehouseState state, @Nullable String tag, long commit, Instant time)
    implements Snapshot {
  public StateSnapshot(WarehouseState state) {
    this(state, null, state.head().number(), Instant.ofEpochMilli(state.head().time()));
  }

  /** Each tag's snapshot, by its name. */
  public static SortedMap<String, StateSnapshot> tags(WarehouseState state) throws IOException {
    SortedMap<String, StateSnapshot> tags = new TreeMap<>();
    for (TableEntry table : state.tables()) {
      table
          .state()
          .tags()
          .forEach(
              (name, kept) ->
                  tags.put(
                      name,
                      new StateSnapshot(
                          state,
                          name,
                          kept.tag().commit(),
                          Instant.ofEpochMilli(kept.tag().time()))));
    }
    return tags;
  }

  public static StateSnapshot tagged(WarehouseState state, String name) throws IOException {
    Map<String, StateSnapshot> tags = tags(state);
    return Optional.ofNullable(tags.get(name))
        .orElseThrow(
            () ->
                new LockstepException(
                    "There is no tag '%s'. %s"
                        .formatted(name, Spelling.suggest(name, tags.keySet()))));
  }

  @Override
  public List<TableName> tables() throws IOException {
    List<TableName> names = new ArrayList<>();
    for (TableEntry table : state.tables()) {
      if (contentsOf(table).isPresent()) {
        names.add(table.name());
      }
    }
    return names.stream().sorted().toList();
  }

  @Override
  public VisibleTable table(TableName name) throws IOException {
    TableEntry table = state.table(name).orElse(null);
    Optional<TableState.Contents> contents = table == null ? Optional.empty() : contentsOf(table);
    if (table != null && contents.isPresent()) {
      return new VisibleTable(this, table.layout(contents.get().schema()));
    }
    throw new LockstepException(
        "There is no table %s at commit %d. %s"
            .formatted(
                name,
                commit,
                table != null && tag == null
                    ? "A writer has begun on it, and it appears once its first load is complete."
                    : Spelling.suggest(
                        name.toString(), tables().stream().map(TableName::toString).toList())));
  }

  /** Refuses a later state in which this snapshot's files need no longer be kept. */
  public void requireKeptIn(WarehouseState later) throws IOException {
    if (tag == null) {
      later.requireRetained(commit);
    } else if (tagged(later, tag).commit != commit) {
      throw new LockstepException(
          "The tag '%s' was dropped and made again meanwhile. Try again.".formatted(tag));
    }
  }

  List<PlacedRun> runsOf(int table) throws IOException {
    return new Expiring(state)
        .read(
            current ->
                contentsIn(current.table(table).state()).orElseThrow().runs().load(state.storage()));
  }

  private Optional<TableState.Contents> contentsOf(TableEntry table) throws IOException {
    return contentsIn(new Expiring(state).read(current -> current.table(table.id()).state()));
  }

  private Optional<TableState.Contents> contentsIn(TableState loaded) {
    return tag == null
        ? Optional.ofNullable(loaded.visible())
        : Optional.ofNullable(loaded.tags().get(tag)).map(TableState.Kept::contents);
  }
}
