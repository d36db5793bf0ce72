package dev.lockstep.compaction.internal;

import dev.lockstep.committer.Scan;
import dev.lockstep.committer.TransactionPlan;
import dev.lockstep.committer.internal.publish.Expiry;
import dev.lockstep.committer.internal.read.InStep;
import dev.lockstep.committer.internal.read.StateSnapshot;
import dev.lockstep.committer.internal.read.VisibleTable;
import dev.lockstep.committer.internal.state.PlacedRun;
import dev.lockstep.committer.internal.state.TableEntry;
import dev.lockstep.committer.internal.state.TableState;
import dev.lockstep.committer.internal.state.Timeline;
import dev.lockstep.committer.internal.state.WarehouseState;
import dev.lockstep.committer.internal.timeline.Completion;
import dev.lockstep.committer.internal.timeline.Operation;
import dev.lockstep.committer.internal.transaction.Transactor;
import dev.lockstep.compaction.internal.clean.Cleaner;
import dev.lockstep.compaction.internal.clean.Dependents;
import dev.lockstep.table.Filter;
import dev.lockstep.table.LockstepException;
import dev.lockstep.table.RowReader;
import dev.lockstep.table.TableName;
import dev.lockstep.table.internal.config.Options;
import dev.lockstep.table.internal.scan.Footprint;
import dev.lockstep.table.internal.scan.StoredFilter;
import dev.lockstep.table.internal.schema.TableLayout;
import dev.lockstep.table.internal.storage.Host;
import dev.lockstep.table.internal.storage.Storage;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Consumer;
import org.apache.flink.table.data.RowData;
import org.apache.flink.types.RowKind;

/**
 * Removes some rows from a table and its history, and then every file that has had them. It may be
 * run again after any failure.
 */
public final class Erasure {
  private static final Duration PAUSE = Duration.ofSeconds(1);

  /** For merges that others have claimed, readers' pins and mirrors. */
  private static final int MOST_ROUNDS = 30;

  /**
   * Says whether a row may be deleted here. One that its source still has may not, since it would
   * come back.
   */
  public interface Guard {
    void check(VisibleTable table, RowData row) throws IOException;
  }

  private final Transactor transactor;
  private final Timeline timeline;
  private final Options options;
  private final Cleaner cleaner;
  private final List<TableName> names;
  private final List<StoredFilter> filters;

  public Erasure(
      Transactor transactor,
      Options options,
      Dependents dependents,
      List<TableName> names,
      List<StoredFilter> filters) {
    this.transactor = transactor;
    this.options = options;
    this.names = names;
    this.filters = filters;
    timeline = transactor.publisher().timeline();
    cleaner = new Cleaner(transactor.publisher(), options, dependents);
  }

  /** Deletes the rows that readers see, in one commit, and returns how many there were. */
  public long deleteRows(Guard guard) throws IOException {
    requireErasable(timeline.latest());
    return transactor.run(
        TransactionPlan.byRow(),
        transaction -> {
          long count = 0;
          for (VisibleTable table : visible()) {
            String name = table.layout().name().toString();
            Scan scan = transaction.table(name).scan();
            for (Filter filter : StoredFilter.bindAll(table.layout(), filters)) {
              scan = scan.where(filter);
            }
            try (RowReader rows = scan.open()) {
              for (RowData row = rows.next(); row != null; row = rows.next(), count++) {
                guard.check(table, row);
                row.setRowKind(RowKind.DELETE);
                transaction.write(name, row);
              }
            }
          }
          return count;
        });
  }

  /**
   * Merges the tables' files without the rows, and expires all earlier commits of the warehouse.
   *
   * @return the files that may have the rows and that something still keeps
   */
  public List<String> deleteFiles(Consumer<String> progress) throws IOException {
    for (int round = 1; ; round++) {
      List<TableName> shown = visible().stream().map(table -> table.layout().name()).toList();
      if (!shown.isEmpty()) {
        new CatchUp(timeline, options, shown, /* full= */ true)
            .run(transactor.publisher(), progress);
      }
      if (!areInRuns()) {
        break;
      }
      if (round == MOST_ROUNDS) {
        throw new LockstepException(
            "The rows are still in files that another process is merging, or have come back. Run"
                + " this again.");
      }
      pause();
    }
    Set<String> old = new TreeSet<>();
    for (TableEntry table : tables(timeline.latest())) {
      old.addAll(storedFiles(table));
    }
    for (int round = 1; ; round++) {
      expire();
      removeHarmless(old);
      if (old.isEmpty() || round == MOST_ROUNDS) {
        return List.copyOf(old);
      }
      pause();
    }
  }

  private void requireErasable(WarehouseState state) throws IOException {
    if (tables(state).isEmpty()) {
      new StateSnapshot(state).table(names.get(0));
    }
    if (!state.outOfStep().isEmpty()) {
      int behind = Collections.min(state.outOfStep().keySet());
      throw new LockstepException(
          "Table %s is out of step, so old commits must stay. Wait until 'lockstep status' shows it as live."
              .formatted(state.table(behind).name()));
    }
    for (TableEntry table : tables(state)) {
      if (!table.state().holds().isEmpty()) {
        throw new LockstepException(
            "Table %s is being loaded. Wait until that has ended.".formatted(table.name()));
      }
      for (TableState.Kept kept : table.state().tags().values()) {
        if (kept.tag().since() == null && mayHave(table, kept.contents())) {
          throw new LockstepException(
              "The tag '%s' keeps such rows of %s. Drop that tag first."
                  .formatted(kept.tag().name(), table.name()));
        }
      }
    }
  }

  private boolean areInRuns() throws IOException {
    for (TableEntry table : tables(timeline.latest())) {
      for (TableState.Contents contents : table.state().changeable().values()) {
        if (mayHave(table, contents)) {
          return true;
        }
      }
    }
    return false;
  }

  /**
   * The first expiry may keep a dropped or replaced table, and the second is for the commit that
   * lets that go.
   */
  private void expire() throws IOException {
    Expiry expiry = new Expiry(transactor.publisher());
    expiry.expireBefore(InStep.all(timeline, timeline.latest()).head().number());
    transactor
        .publisher()
        .publish(
            state -> {
              List<Operation> forgotten = new ArrayList<>();
              for (TableEntry table : tables(state)) {
                for (TableState.Kept kept : table.state().tags().values()) {
                  if (kept.tag().since() != null && mayHave(table, kept.contents())) {
                    forgotten.add(new Operation.Forget(table.id(), kept.tag().name()));
                  }
                }
              }
              return forgotten.isEmpty()
                  ? List.of()
                  : List.of(Completion.clean(state.head().horizon(), forgotten));
            });
    expiry.expireBefore(InStep.all(timeline, timeline.latest()).head().number());
    cleaner.expireOnDemand(/* dryRun= */ false);
    cleaner.removeOrphans(/* dryRun= */ false);
  }

  /**
   * Takes out the files that are gone, and those that a table or a tag has, which were found not to
   * have the rows.
   */
  private void removeHarmless(Set<String> files) throws IOException {
    Set<String> listed = new HashSet<>();
    for (TableEntry table : tables(timeline.latest())) {
      listed.addAll(storedFiles(table));
      for (TableState.Contents contents : table.state().allContents()) {
        contents
            .runs()
            .load(timeline.storage())
            .forEach(placed -> placed.run().files().forEach(file -> files.remove(file.path())));
      }
    }
    files.retainAll(listed);
  }

  /**
   * Also in a version that a later one hides. Without one of the columns, nothing shows that it
   * does not.
   */
  private boolean mayHave(TableEntry table, TableState.Contents contents) throws IOException {
    TableLayout layout = table.layout(contents.schema());
    if (!filters.stream()
        .allMatch(
            filter ->
                contents
                    .schema()
                    .field(filter.column())
                    .filter(field -> filter.fits(field.type()))
                    .isPresent())) {
      return true;
    }
    Footprint rows = new Footprint(layout);
    rows.addMatching(StoredFilter.bindAll(layout, filters));
    for (PlacedRun placed : contents.runs().load(timeline.storage())) {
      if (rows.isTouchedBy(timeline.storage(), placed.run())) {
        return true;
      }
    }
    return false;
  }

  /** A Delta mirror may lie among them, and is left to its own cleaning. */
  private List<String> storedFiles(TableEntry table) throws IOException {
    return timeline.storage().walk(table.folder() + "/data").stream()
        .map(Storage.Entry::path)
        .filter(path -> path.matches(".*/data/([0-9a-f]{2}/)?[^/]+"))
        .toList();
  }

  /** All that have or last had one of the names. */
  private List<TableEntry> tables(WarehouseState state) {
    return state.tables().stream().filter(table -> names.contains(table.name())).toList();
  }

  private List<VisibleTable> visible() throws IOException {
    StateSnapshot latest = new StateSnapshot(timeline.latest());
    List<VisibleTable> found = new ArrayList<>();
    for (TableName name : names) {
      latest.find(name).ifPresent(found::add);
    }
    return found;
  }

  private static void pause() throws InterruptedIOException {
    try {
      Host.current().sleep(PAUSE.toNanos());
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new InterruptedIOException("Interrupted while erasing rows");
    }
  }
}
