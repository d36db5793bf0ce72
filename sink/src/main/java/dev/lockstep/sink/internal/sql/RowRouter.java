package dev.lockstep.sink.internal.sql;

import dev.lockstep.sink.internal.Lanes;
import dev.lockstep.sink.internal.Router;
import dev.lockstep.sink.internal.Shipped;
import dev.lockstep.sink.internal.Staged;
import dev.lockstep.table.TableDefinition;
import dev.lockstep.table.internal.config.Options;
import dev.lockstep.table.internal.schema.TableLayout;
import java.io.IOException;
import java.util.List;
import org.apache.flink.table.data.RowData;

/** Routes the rows of one SQL statement, into the table and columns that it was planned for. */
final class RowRouter extends Router<RowData> {
  private static final long serialVersionUID = 1L;

  /**
   * Where the rows go.
   *
   * @param notices what the aggregator must know even if no row comes
   */
  record Target(TableLayout table, List<Staged> notices) {}

  private final TableDefinition definition;
  private final Shipped<Target> target;
  private transient Lanes.Open lane;

  @SuppressWarnings("NullAway.Init") // Flink opens an operator before it uses it.
  RowRouter(Options options, TableDefinition definition, Target target) throws IOException {
    super(options);
    this.definition = definition;
    this.target = new Shipped<>(Target.class, target);
  }

  @Override
  public void open() throws Exception {
    super.open();
    Target planned = target.open();
    lane = lanes.open(definition, reservations.adopt(planned.table));
    if (index == 0) {
      planned.notices.forEach(lanes::announce);
    }
  }

  @Override
  protected void route(RowData row) {
    lane.add(row);
  }
}
