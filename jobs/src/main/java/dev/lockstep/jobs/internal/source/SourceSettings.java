package dev.lockstep.jobs.internal.source;

import dev.lockstep.jobs.internal.database.Cures;
import dev.lockstep.jobs.internal.database.Listing;
import dev.lockstep.jobs.internal.database.SourceDatabase;
import dev.lockstep.jobs.internal.pipeline.TableSelection;
import java.io.IOException;
import java.io.Serializable;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What a pipeline reads, and how.
 *
 * @param chunkRows how many rows of a load one subtask reads at a time
 */
public record SourceSettings(
    SourceDatabase database,
    TableSelection selection,
    Startup startup,
    SchemaChanges schemaChanges,
    int chunkRows)
    implements Serializable {

  public static final int MOST_TABLES = 5000;

  /** Flink CDC's {@code schema.change.behavior}. */
  public enum SchemaChanges {
    EVOLVE,
    TRY_EVOLVE,
    LENIENT,
    IGNORE,
    EXCEPTION;

    /** Whether the lake follows every change, and so holds nothing that a new load would lose. */
    public boolean followsAll() {
      return this == EVOLVE || this == TRY_EVOLVE;
    }
  }

  /**
   * How a new pipeline begins.
   *
   * @param copies whether it loads the rows that are there
   * @param ends whether it stops once it has
   * @param position where it begins in the log; null for its end
   */
  public record Startup(boolean copies, boolean ends, @Nullable String position)
      implements Serializable {}

  /** Every reason why the selected tables cannot be copied. */
  public List<String> problemsWith(List<Listing> tables) {
    if (tables.size() > MOST_TABLES) {
      return List.of(
          "%d tables match, and a pipeline takes up to %d. Divide them among several."
              .formatted(tables.size(), MOST_TABLES));
    }
    List<String> problems =
        new ArrayList<>(selection.collisions(tables.stream().map(Listing::name).toList()));
    tables.forEach(table -> problems.addAll(selection.recipeFor(table.name()).problemsWith(table)));
    return problems;
  }

  /** The selected tables, of which there must be some, and none with a problem. */
  public List<Listing> tables(Connection connection) throws SQLException {
    List<Listing> tables = database.tables(connection);
    Cures.requireNone(tables.isEmpty() ? slips(connection, tables) : problemsWith(tables));
    return tables;
  }

  /** Checks all that a pipeline needs, in one report, and returns its tables. Changes nothing. */
  public List<Listing> check(Connection connection, boolean resumes)
      throws SQLException, IOException {
    List<Listing> tables = database.tables(connection);
    List<String> problems = new ArrayList<>(database.check(connection, tables));
    // A pipeline that resumes may have yet to learn that a table was dropped.
    problems.addAll(resumes ? List.of() : slips(connection, tables));
    problems.addAll(problemsWith(tables));
    Cures.requireNone(problems);
    return tables;
  }

  /** The patterns that match nothing. */
  private List<String> slips(Connection connection, List<Listing> tables) throws SQLException {
    if (!tables.isEmpty()) {
      return selection.unusedRules(tables.stream().map(Listing::name).toList());
    }
    List<String> examples = database.examples(connection);
    return List.of(
        "No table of %s matches 'tables'. Write its full name, with \\.* for any part. %s"
            .formatted(
                database.server(),
                examples.isEmpty()
                    ? "The user sees no tables."
                    : "Its tables include " + String.join(", ", examples) + "."));
  }
}
