package dev.lockstep.source.internal.runtime;

import static java.util.Objects.requireNonNull;

import dev.lockstep.committer.internal.state.PlacedRun;
import dev.lockstep.committer.internal.state.TableEntry;
import dev.lockstep.committer.internal.state.TableState;
import dev.lockstep.committer.internal.state.WarehouseState;
import dev.lockstep.committer.internal.timeline.Operation;
import dev.lockstep.source.internal.load.LakeTable;
import dev.lockstep.source.internal.load.Work;
import dev.lockstep.table.Filter;
import dev.lockstep.table.LockstepException;
import dev.lockstep.table.RowReader;
import dev.lockstep.table.TableName;
import dev.lockstep.table.internal.run.Run;
import dev.lockstep.table.internal.scan.TableReader;
import dev.lockstep.table.internal.schema.Field;
import dev.lockstep.table.internal.schema.Schema;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** One state of the lake as a pipeline sees it: with its holds, and by its own names. */
public final class OwnRows {
  private final WarehouseState state;
  private final String writer;

  public OwnRows(WarehouseState state, String pipeline) {
    this.state = state;
    writer = state.holderOf(pipeline).orElseThrow();
  }

  /** See {@link Work.Means#lake}. */
  public RowReader open(TableName name, List<String> columns, List<Filter> filters)
      throws IOException {
    TableEntry table =
        own(name)
            .orElseThrow(
                () ->
                    new LockstepException(
                        "The lake has no table %s of this pipeline.".formatted(name)));
    Schema schema = requireNonNull(table.state().notes().get(writer)).schema();
    List<Run> runs =
        table.state().runsFor(writer, state.storage(), stored -> stored.key().equals(schema.key()));
    return new TableReader(state.storage(), table.layout(schema), runs, columns, filters);
  }

  /** See {@link Work.Means#shown}. */
  public @Nullable RowReader shown(TableName name, List<Filter> filters) throws IOException {
    TableEntry table = own(name).orElse(null);
    TableState.Contents visible = table == null ? null : table.state().visible();
    if (table == null || visible == null) {
      return null;
    }
    return new TableReader(
        state.storage(),
        table.layout(visible.schema()),
        visible.runs().load(state.storage()).stream().map(PlacedRun::run).toList(),
        visible.schema().fields().stream().map(Field::name).toList(),
        filters);
  }

  public LakeTable describe(TableName name) throws IOException {
    TableEntry table =
        own(name).filter(entry -> !entry.isDropped()).or(() -> state.table(name)).orElse(null);
    if (table == null) {
      return new LakeTable(null, null, false, List.of());
    }
    Map<String, Operation.Note> notes = new TreeMap<>(table.state().notes());
    Operation.Note note = notes.remove(writer);
    TableState.Contents visible = table.state().visible();
    return new LakeTable(
        note == null ? null : note.schema().toDefinition(name),
        visible == null ? null : visible.schema().toDefinition(name),
        table.state().holds().containsKey(writer),
        notes.values().stream().map(other -> requireNonNull(other.state())).toList());
  }

  private Optional<TableEntry> own(TableName name) {
    return Optional.ofNullable(
            requireNonNull(state.writer(writer).resumable()).tables().get(name.toString()))
        .map(state::table);
  }
}
