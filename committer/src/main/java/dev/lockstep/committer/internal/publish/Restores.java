package dev.lockstep.committer.internal.publish;

import dev.lockstep.committer.internal.concurrency.TableLocks;
import dev.lockstep.committer.internal.read.StateSnapshot;
import dev.lockstep.committer.internal.read.VisibleTable;
import dev.lockstep.committer.internal.state.PlacedRun;
import dev.lockstep.committer.internal.timeline.Action;
import dev.lockstep.committer.internal.timeline.Completion;
import dev.lockstep.committer.internal.timeline.Operation;
import dev.lockstep.table.TableName;
import dev.lockstep.table.internal.storage.RandomIds;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.TreeSet;

/** Sets tables back to an earlier commit. That is a new commit, so the history stays. */
public final class Restores {
  private final Publisher publisher;
  private final TableLocks locks;

  public Restores(Publisher publisher, TableLocks locks) {
    this.publisher = publisher;
    this.locks = locks;
  }

  /** Gives the tables the rows and schemas that they had, in one commit, and returns its number. */
  public long restore(StateSnapshot then, List<TableName> tables) throws IOException {
    List<Operation> operations = new ArrayList<>();
    for (TableName name : new TreeSet<>(tables)) {
      VisibleTable table = then.table(name);
      int id = table.layout().id();
      operations.add(new Operation.Truncate(id));
      operations.add(new Operation.Define(id, table.layout().schema()));
      operations.add(new Operation.Append(id, table.runs().stream().map(PlacedRun::run).toList()));
    }
    Completion restore = Completion.of(RandomIds.nextTimed(), Action.RESTORE, null, operations);
    try (TableLocks.Held unused = locks.acquire(tables, "a restore")) {
      return publisher
          .publish(
              state -> {
                // Files that only expired commits need may be gone by the time that ours lands.
                then.requireKeptIn(state);
                return List.of(restore);
              })
          .head()
          .number();
    }
  }
}
