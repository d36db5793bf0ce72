package dev.lockstep.sink.internal;

import dev.lockstep.committer.internal.timeline.Operation;
import dev.lockstep.committer.internal.timeline.SourcePosition;
import dev.lockstep.sink.Change;
import dev.lockstep.table.TableDefinition;
import dev.lockstep.table.internal.config.Options;
import dev.lockstep.table.internal.schema.TableLayout;
import java.io.IOException;
import java.util.List;
import java.util.Set;
import org.apache.flink.table.data.RowData;

/** Routes the {@link Change}s of the DataStream API. It finds tables and columns by name. */
public final class ChangeRouter extends Router<Change> {
  private static final long serialVersionUID = 1L;

  private transient long controls;

  public ChangeRouter(Options options) {
    super(options);
  }

  @Override
  protected void route(Change change) throws IOException {
    switch (change.kind()) {
      case ROW -> add(change.table(), change.rowData());
      case POSITION ->
          lanes.reach(new SourcePosition(change.logPosition(), change.logTime().toEpochMilli()));
      default -> control(change.table(), change.kind());
    }
  }

  private void add(TableDefinition table, RowData row) throws IOException {
    Lanes.Open open = lanes.find(table);
    (open != null ? open : lanes.open(table, reserve(table))).add(row);
  }

  private void control(TableDefinition table, Change.Kind kind) throws IOException {
    Lanes.Open open = lanes.find(table);
    TableLayout layout = open != null ? open.lane().table() : reserve(table);
    Lane next = new Lane(layout, new Stamp(index, ++controls));
    int id = layout.id();
    Operation define = new Operation.Define(id, layout.schema());
    switch (kind) {
      case CREATE -> lanes.control(table, next, define);
      case TRUNCATE -> lanes.control(table, next, define, new Operation.Truncate(id));
      case HOLD_TO_REPLACE -> lanes.control(table, next, new Operation.Hold(id, true), define);
      case HOLD_TO_JOIN -> lanes.control(table, next, new Operation.Hold(id, false), define);
      case RELEASE -> lanes.control(table, next, new Operation.Release(id, layout.schema()));
      case ROW, POSITION -> throw new IllegalArgumentException(kind + " is no control");
    }
  }

  private TableLayout reserve(TableDefinition table) throws IOException {
    return reservations.reserve(table, lanes.tableOf(table.name()), List.of(), Set.of());
  }
}
