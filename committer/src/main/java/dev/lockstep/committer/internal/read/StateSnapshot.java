package dev.lockstep.committer.internal.read;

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

/** What readers see of a state. */
public record StateSnapshot(WarehouseState state) implements Snapshot {
  @Override
  public long commit() {
    return state.head().number();
  }

  @Override
  public Instant time() {
    return Instant.ofEpochMilli(state.head().time());
  }

  @Override
  public List<TableName> tables() throws IOException {
    List<TableName> names = new ArrayList<>();
    for (TableEntry table : state.tables()) {
      if (table.state().visible() != null) {
        names.add(table.name());
      }
    }
    return names.stream().sorted().toList();
  }

  @Override
  public VisibleTable table(TableName name) throws IOException {
    TableEntry table = state.table(name).orElse(null);
    TableState.Contents visible = table == null ? null : table.state().visible();
    if (table != null && visible != null) {
      return new VisibleTable(state.storage(), table.layout(visible.schema()), visible.runs());
    }
    throw new LockstepException(
        "There is no table %s at commit %d. %s"
            .formatted(
                name,
                commit(),
                table != null
                    ? "A writer has begun on it, and it appears once its first load is complete."
                    : Spelling.suggest(
                        name.toString(), tables().stream().map(TableName::toString).toList())));
  }
}
