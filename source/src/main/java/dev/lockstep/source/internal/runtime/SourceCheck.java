package dev.lockstep.source.internal.runtime;

import dev.lockstep.source.internal.connector.CatalogTable;
import dev.lockstep.source.internal.connector.Remedies;
import dev.lockstep.source.internal.connector.Session;
import dev.lockstep.source.internal.load.SourceSettings;
import dev.lockstep.table.TableName;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** Checks what a pipeline needs of its source, in one report. It changes nothing. */
public final class SourceCheck {
  private SourceCheck() {}

  /**
   * Returns the selected tables.
   *
   * @param resumes whether the pipeline has run before, so that no single table keeps it from
   *     starting
   * @param everyTable whether to refuse also the tables that a run would skip
   */
  public static List<CatalogTable> run(
      SourceSettings settings, Session session, boolean resumes, boolean everyTable)
      throws IOException {
    List<CatalogTable> tables = session.tables(name -> true);
    List<TableName> names = tables.stream().map(CatalogTable::name).toList();
    List<CatalogTable> required =
        everyTable ? tables : resumes ? List.of() : requiredAtFirst(settings, session, tables);
    List<String> problems = new ArrayList<>(session.check(required));
    // A pipeline that resumes may have yet to learn that a table was dropped.
    // Without a copier, a table shows only once it has had a row.
    boolean listsAll = settings.connector().copies();
    if (!resumes && tables.isEmpty() && (listsAll || problems.isEmpty())) {
      problems.add(noTable(settings, session));
    } else if (!resumes && !tables.isEmpty() && (listsAll || everyTable)) {
      problems.addAll(settings.selection().unusedRules(names));
    }
    if (everyTable || !resumes) {
      problems.addAll(settings.selection().collisions(names));
      if (tables.size() > SourceSettings.MOST_TABLES) {
        problems.add(
            "%d tables match, and a pipeline takes up to %d. Divide them among several."
                .formatted(tables.size(), SourceSettings.MOST_TABLES));
      }
    }
    for (CatalogTable table : required) {
      problems.addAll(settings.selection().mappingFor(table.name()).problemsWith(table));
    }
    for (CatalogTable table : problems.isEmpty() ? required : List.<CatalogTable>of()) {
      new PartitionSample(settings, table).problem().ifPresent(problems::add);
    }
    Remedies.requireNone(problems);
    return tables;
  }

  /** The selected tables, of which there must be some. */
  public static List<CatalogTable> tables(SourceSettings settings, Session session)
      throws IOException {
    List<CatalogTable> tables = session.tables(name -> true);
    Remedies.requireNone(tables.isEmpty() ? List.of(noTable(settings, session)) : List.of());
    return tables;
  }

  /** The tables that the user has named in full, or all if not one can be followed. */
  private static List<CatalogTable> requiredAtFirst(
      SourceSettings settings, Session session, List<CatalogTable> tables) throws IOException {
    Map<TableName, String> problems =
        CatalogWork.problems(settings, tables, session.obstacles(tables));
    for (CatalogTable table : tables) {
      if (!problems.containsKey(table.name())
          && new PartitionSample(settings, table).problem().isEmpty()) {
        return tables.stream()
            .filter(each -> settings.selection().namesInFull(each.name()))
            .toList();
      }
    }
    return tables;
  }

  private static String noTable(SourceSettings settings, Session session) throws IOException {
    List<String> examples = session.examples();
    return "No table of %s matches 'tables'. Write its full name, with \\.* for any part. %s"
        .formatted(
            settings.connector().address(),
            examples.isEmpty()
                ? "The user sees no tables."
                : "Its tables include " + String.join(", ", examples) + ".");
  }
}
