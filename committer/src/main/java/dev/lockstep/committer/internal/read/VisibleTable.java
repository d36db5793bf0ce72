package dev.lockstep.committer.internal.read;

import dev.lockstep.committer.Scan;
import dev.lockstep.committer.Table;
import dev.lockstep.committer.internal.state.PlacedRun;
import dev.lockstep.committer.internal.state.RunList;
import dev.lockstep.table.Filter;
import dev.lockstep.table.RowReader;
import dev.lockstep.table.TableDefinition;
import dev.lockstep.table.internal.scan.TableReader;
import dev.lockstep.table.internal.schema.Field;
import dev.lockstep.table.internal.schema.TableLayout;
import dev.lockstep.table.internal.storage.Storage;
import java.io.IOException;
import java.util.List;
import java.util.stream.Stream;

/** A table as readers see it at one commit. */
public record VisibleTable(Storage storage, TableLayout layout, RunList runList) implements Table {
  @Override
  public TableDefinition definition() {
    return layout.schema().toDefinition(layout.name());
  }

  @Override
  public Scan scan() {
    return new TableScan(
        this, layout.schema().fields().stream().map(Field::name).toList(), List.of());
  }

  /** Oldest first. */
  public List<PlacedRun> runs() throws IOException {
    return runList.load(storage);
  }

  private record TableScan(VisibleTable table, List<String> columns, List<Filter> filters)
      implements Scan {
    @Override
    public Scan select(String... chosen) {
      return new TableScan(table, List.of(chosen), filters);
    }

    @Override
    public Scan where(Filter filter) {
      return new TableScan(
          table, columns, Stream.concat(filters.stream(), Stream.of(filter)).toList());
    }

    @Override
    public RowReader open() throws IOException {
      return new TableReader(
          table.storage,
          table.layout,
          table.runs().stream().map(PlacedRun::run).toList(),
          columns,
          filters);
    }
  }
}
