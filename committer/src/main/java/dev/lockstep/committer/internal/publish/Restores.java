package dev.lockstep.committer.internal.publish;

import static java.util.stream.Collectors.joining;

import dev.lockstep.committer.internal.concurrency.TableLocks;
import dev.lockstep.committer.internal.read.StateSnapshot;
import dev.lockstep.committer.internal.read.VisibleTable;
import dev.lockstep.committer.internal.state.PlacedRun;
import dev.lockstep.committer.internal.state.WarehouseState;
import dev.lockstep.committer.internal.timeline.Action;
import dev.lockstep.committer.internal.timeline.Completion;
import dev.lockstep.committer.internal.timeline.Operation;
import dev.lockstep.table.LockstepException;
import dev.lockstep.table.TableName;
import dev.lockstep.table.internal.schema.TableLayout;
import dev.lockstep.table.internal.storage.RandomIds;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.TreeSet;

/** Sets tables back to an earlier commit. That is a new commit, so the history stays. */
public final class Restores {
  /** What a restore did. It prints as a sentence for whoever asked for it. */
  public record Done(long commit, List<TableName> tables, long to) {
    @Override
    public String toString() {
      String names = tables.stream().map(TableName::toString).collect(joining(", "));
      return "Commit " + commit + " restores " + names + " to commit " + to + ".";
    }
  }

  private final Publisher publisher;
  private final TableLocks locks;

  public Restores(Publisher publisher, TableLocks locks) {
    this.publisher = publisher;
    this.locks = locks;
  }

  /**
   * Gives the named tables, or with none named all, the rows and schemas that they had, in one
   * commit. A dropped table gets its name back; a renamed one keeps its new name.
   */
  public Done restore(StateSnapshot then, List<TableName> named) throws IOException {
    List<TableName> tables = named.isEmpty() ? then.tables() : named;
    if (tables.isEmpty()) {
      throw new LockstepException(
          "Commit %d has no tables to restore. Choose a later one.".formatted(then.commit()));
    }
    List<VisibleTable> restored = new ArrayList<>();
    List<Operation> contents = new ArrayList<>();
    for (TableName name : new TreeSet<>(tables)) {
      VisibleTable table = then.table(name);
      int id = table.layout().id();
      restored.add(table);
      contents.add(new Operation.Define(id, table.layout().schema()));
      contents.add(new Operation.Truncate(id));
      contents.add(new Operation.Append(id, table.runs().stream().map(PlacedRun::run).toList()));
    }
    String instant = RandomIds.nextTimed();
    try (TableLocks.Held unused = locks.acquire(tables, "a restore")) {
      WarehouseState after =
          publisher.publish(
              state -> {
                // Files that only expired commits need may be gone by the time that ours lands.
                then.requireKeptIn(state);
                List<Operation> operations = new ArrayList<>();
                for (VisibleTable table : restored) {
                  TableLayout layout = table.layout();
                  if (state.table(layout.id()).isDropped()) {
                    operations.addAll(TableStatements.naming(state, layout.id(), layout.name()));
                  }
                }
                operations.addAll(contents);
                return List.of(Completion.of(instant, Action.RESTORE, null, operations));
              });
      return new Done(after.head().number(), tables, then.commit());
    }
  }
}
