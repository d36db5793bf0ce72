package dev.lockstep.committer.internal.read;

import dev.lockstep.committer.Scan;
import dev.lockstep.committer.Table;
import dev.lockstep.committer.internal.state.PlacedRun;
import dev.lockstep.committer.internal.state.RunList;
import dev.lockstep.table.Filter;
import dev.lockstep.table.RowReader;
import dev.lockstep.table.TableDefinition;
import dev.lockstep.table.internal.scan.TableReader;
import dev.lockstep.table.internal.schema.TableLayout;
import dev.lockstep.table.internal.storage.Storage;
import java.io.IOException;
import java.util.List;

/** A table as readers see it in the state of one commit. */
public record VisibleTable(Storage storage, TableLayout layout, RunList runList, long commit)
    implements Table {
  @Override
  public TableDefinition definition() {
    return layout.schema().toDefinition(layout.name());
  }

  @Override
  public Scan scan() {
    return new ScannableTable(definition(), this::open).scan();
  }

  /** Oldest first. */
  public List<PlacedRun> runs() throws IOException {
    return new Expiring(storage, commit).read(() -> runList.load(storage));
  }

  private RowReader open(List<String> columns, List<Filter> filters) throws IOException {
    List<PlacedRun> runs = runs();
    return new Expiring(storage, commit)
        .around(
            new TableReader(
                    storage, layout, runs.stream().map(PlacedRun::run).toList(), columns, filters)
                .using(new MaskFiles(storage, layout).covering(commit, runs)));
  }
}
