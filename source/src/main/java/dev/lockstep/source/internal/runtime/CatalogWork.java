package dev.lockstep.source.internal.runtime;

import static java.util.Objects.requireNonNull;

import dev.lockstep.source.internal.connector.CatalogTable;
import dev.lockstep.source.internal.connector.Connector;
import dev.lockstep.source.internal.connector.Session;
import dev.lockstep.source.internal.connector.SourceTable;
import dev.lockstep.source.internal.load.SourceSettings;
import dev.lockstep.source.internal.load.Work;
import dev.lockstep.table.TableName;
import java.io.IOException;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/** Does the {@link Work} that needs the source's catalog. */
public final class CatalogWork {
  private CatalogWork() {}

  public static Work.Prepared prepare(SourceSettings settings, Session session, Work.Prepare work)
      throws IOException {
    Set<TableName> wanted = new HashSet<>(work.tables());
    if (work.first() && settings.connector().copies()) {
      session.tables(name -> true).forEach(table -> wanted.add(table.name()));
    }
    Session.Start start = session.prepare(wanted, work.first());
    Map<TableName, String> problems = problems(settings, start.tables(), start.obstacles());
    List<CatalogTable> fit =
        start.tables().stream().filter(table -> !problems.containsKey(table.name())).toList();
    Map<TableName, Session.Size> sizes =
        session.sizes(fit.stream().map(CatalogTable::table).toList());
    Map<TableName, Work.Ready> ready = new HashMap<>();
    for (CatalogTable table : fit) {
      PartitionSample sample = new PartitionSample(settings, table);
      Session.Size size = sizes.getOrDefault(table.name(), Session.Size.NONE);
      sample
          .problem()
          .ifPresentOrElse(
              problem -> problems.put(table.name(), problem),
              () ->
                  ready.put(
                      table.name(),
                      new Work.Ready(table.table(), size, sample.bytesPerPartition(size.bytes()))));
    }
    return new Work.Prepared(work, start.position(), ready, problems);
  }

  public static Work.Verified verify(Connector connector, Session session, Work.Verify work)
      throws IOException {
    String mark = session.mark();
    return new Work.Verified(
        mark, connector.copies() ? changed(connector, session, work.tables()) : Set.of());
  }

  /** Those of some tables that the catalog no longer has as they are described. */
  static Set<TableName> changed(Connector connector, Session session, List<SourceTable> tables)
      throws IOException {
    Map<TableName, SourceTable> changed = new HashMap<>();
    tables.forEach(table -> changed.put(table.name(), table));
    for (CatalogTable now :
        tables.isEmpty() ? List.<CatalogTable>of() : session.tables(changed::containsKey)) {
      if (connector.isUnchanged(requireNonNull(changed.get(now.name())), now.table())) {
        changed.remove(now.name());
      }
    }
    return changed.keySet();
  }

  /**
   * By table, all that keeps it from being followed: its description, and then the source's
   * obstacles.
   */
  static Map<TableName, String> problems(
      SourceSettings settings, List<CatalogTable> tables, Map<TableName, String> obstacles) {
    Map<TableName, String> problems = new TreeMap<>();
    for (CatalogTable table : tables) {
      List<String> own = settings.selection().mappingFor(table.name()).problemsWith(table);
      if (!own.isEmpty()) {
        problems.put(table.name(), String.join(" ", own));
      }
    }
    obstacles.forEach(
        (table, obstacle) ->
            problems.merge(table, obstacle, (first, second) -> first + " " + second));
    return problems;
  }
}
