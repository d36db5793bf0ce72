package dev.lockstep.committer.internal.read;

import dev.lockstep.committer.Scan;
import dev.lockstep.committer.Table;
import dev.lockstep.committer.internal.state.PlacedRun;
import dev.lockstep.committer.internal.state.WarehouseState;
import dev.lockstep.table.Filter;
import dev.lockstep.table.RowReader;
import dev.lockstep.table.TableDefinition;
import dev.lockstep.table.internal.scan.KeyLookup;
import dev.lockstep.table.internal.scan.TableReader;
import dev.lockstep.table.internal.schema.TableLayout;
import dev.lockstep.table.internal.storage.Storage;
import java.io.IOException;
import java.util.List;

/** A table as readers see it in one snapshot. */
public record VisibleTable(StateSnapshot snapshot, TableLayout layout) implements Table {
  @Override
  public TableDefinition definition() {
    return layout.schema().toDefinition(layout.name());
  }

  @Override
  public Scan scan() {
    return new ScannableTable(
            definition(), (columns, filters) -> open(layout, runs(), columns, filters))
        .scan();
  }

  /** The rows that have any of some keys, each given as plain values. */
  public RowReader lookUp(List<List<Object>> keys) throws IOException {
    return new Expiring(snapshot.state())
        .around(
            new KeyLookup(storage(), layout.schema(), runs().stream().map(PlacedRun::run).toList())
                .rowsOf(
                    keys.stream().map(key -> KeyLookup.encode(layout, key)).toList(),
                    definition().rowType()));
  }

  public Storage storage() {
    return snapshot.state().storage();
  }

  /** Oldest first. */
  public List<PlacedRun> runs() throws IOException {
    return snapshot.runsOf(layout.id());
  }

  /**
   * Scans some of its buckets.
   *
   * @param view its layout, or one with other names or wider types
   * @param runs all runs of those buckets
   */
  public RowReader open(
      TableLayout view, List<PlacedRun> runs, List<String> columns, List<Filter> filters) {
    WarehouseState state = snapshot.state();
    return new Expiring(state)
        .around(
            new TableReader(
                    storage(), view, runs.stream().map(PlacedRun::run).toList(), columns, filters)
                .using(
                    new MaskFiles(storage(), layout.folder())
                        .covering(state.head().number(), runs)));
  }
}
