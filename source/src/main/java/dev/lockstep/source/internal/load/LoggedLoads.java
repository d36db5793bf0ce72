package dev.lockstep.source.internal.load;

import dev.lockstep.source.internal.connector.CatalogTable;
import dev.lockstep.source.internal.connector.LogEvent;
import dev.lockstep.source.internal.connector.SourceTable;
import dev.lockstep.source.internal.load.StoredTable.Flag;
import java.util.List;

/** Begins and ends tables as the log says, for a source that cannot copy. */
final class LoggedLoads {
  private final Context context;
  private final Tables tables;

  LoggedLoads(Context context, Tables tables) {
    this.context = context;
    this.tables = tables;
  }

  void described(LogEvent.Described event) {
    SourceTable source = event.table();
    TableLifecycle table = tables.found(source.name());
    if (table.stream() != null && event.whole()) {
      table.reload("has a new snapshot");
    }
    if (table.stream() != null
        || table.is(Flag.RULED_OUT)
        || table.is(Flag.NEEDS_REQUEST)
        || !tables.admit(table)) {
      return;
    }
    boolean startsLate = !context.settings.startup().copies() && table.targets.replaced().isEmpty();
    List<String> problems =
        table.mapping().problemsWith(new CatalogTable(source, List.of(), List.of()));
    if (!problems.isEmpty()) {
      table.notReady(String.join(" ", problems), /* mayPass= */ false);
    } else if (event.whole() || startsLate) {
      long bytes = table.mapping().partition().isEmpty() ? event.size().bytes() : 0;
      table.loadFromLog(new Work.Ready(source, event.size(), bytes), event.whole());
    } else if (table.description() == null) {
      table.notReady(
          "Source table %s has earlier rows that the lake lacks.".formatted(table.name), false);
    }
  }

  void lapsed(LogEvent.Lapsed event) {
    TableLifecycle table = tables.found(event.table());
    if (table.stream() != null) {
      table.reload(event.cause());
    } else if (!table.is(Flag.RULED_OUT) && !table.is(Flag.NEEDS_REQUEST)) {
      table.notReady("Source table %s %s.".formatted(table.name, event.cause()), false);
    }
  }
}
