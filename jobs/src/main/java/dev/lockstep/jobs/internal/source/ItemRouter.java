package dev.lockstep.jobs.internal.source;

import dev.lockstep.committer.internal.timeline.Operation;
import dev.lockstep.sink.internal.Lane;
import dev.lockstep.sink.internal.Lanes;
import dev.lockstep.sink.internal.Router;
import dev.lockstep.sink.internal.Staged;
import dev.lockstep.sink.internal.Stamp;
import dev.lockstep.table.TableName;
import dev.lockstep.table.internal.config.Options;
import java.io.IOException;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Routes a pipeline's items. The source keeps their layouts, so this has no state. */
final class ItemRouter extends Router<Item> {
  private static final long serialVersionUID = 1L;

  private record Current(Item.Target target, Lanes.Open lane) {}

  private transient @Nullable Map<TableName, Current> current;
  private transient long controls;

  ItemRouter(Options options) {
    super(options);
  }

  @Override
  protected void route(Item item) throws IOException {
    if (current == null) {
      current = new HashMap<>();
    }
    if (item instanceof Item.Row row) {
      Item.Target target = row.target();
      Current open = current.get(target.layout.name());
      if (open == null || open.target != target) {
        open = new Current(target, lanes.reopen(target.definition, target.layout));
        current.put(target.layout.name(), open);
      }
      open.lane.add(row.row(), row.omission());
    } else if (item instanceof Item.Control control) {
      Item.Target next = control.next();
      Lane lane = new Lane(next.layout, new Stamp(index, ++controls));
      current.put(
          next.layout.name(),
          new Current(
              next,
              lanes.control(
                  next.definition, lane, control.operations().toArray(Operation[]::new))));
    } else if (item instanceof Item.Reached reached) {
      lanes.reach(reached.position());
    } else {
      lanes.announce(new Staged.Paused(((Item.Paused) item).on()));
    }
  }
}
