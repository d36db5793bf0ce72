package dev.lockstep.jobs.internal.source;

import dev.lockstep.jobs.internal.postgres.Chunk;
import dev.lockstep.jobs.internal.postgres.PostgresSettings;
import dev.lockstep.jobs.internal.postgres.Replication;
import dev.lockstep.jobs.internal.postgres.SourceTable;
import java.io.IOException;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;

/**
 * How far a pipeline has come in handing out its work. Checkpoints hold it.
 *
 * @param replaces whether the load replaces what the lake tables hold, or joins it
 * @param start where the log will be followed from
 * @param nextTable the index of the table that is being cut into ranges
 * @param after the last key of that table's last range
 * @param waiting tasks that no reader has
 */
public record Plan(
    Stage stage,
    boolean replaces,
    List<SourceTable> tables,
    long start,
    int nextTable,
    List<String> after,
    List<Task> waiting) {

  /** Each stage starts only once a completed checkpoint holds all rows of the one before. */
  public enum Stage {
    NEW,
    HOLDING,
    COPYING,
    FOLLOWING
  }

  static Plan fresh(boolean replaces) {
    return new Plan(Stage.NEW, replaces, List.of(), 0, 0, List.of(), List.of());
  }

  boolean hasUncutTables() {
    return stage == Stage.COPYING && nextTable < tables.size();
  }

  Plan withWaiting(List<Task> tasks) {
    return new Plan(stage, replaces, tables, start, nextTable, after, tasks);
  }

  /** The plan at the start of the next stage. Its waiting tasks are only the new ones. */
  Plan nextStage(Connection connection, PostgresSettings settings)
      throws SQLException, IOException {
    Replication replication = new Replication(connection, settings);
    return switch (stage) {
      case NEW -> {
        Replication.Start found = replication.prepare();
        yield new Plan(
            Stage.HOLDING,
            replaces,
            found.tables(),
            found.position(),
            0,
            List.of(),
            List.of(new Task.Hold(found.tables(), replaces)));
      }
      case HOLDING -> new Plan(Stage.COPYING, replaces, tables, start, 0, List.of(), List.of());
      case COPYING ->
          new Plan(
              Stage.FOLLOWING,
              replaces,
              tables,
              start,
              nextTable,
              after,
              List.of(new Task.Follow(tables, start, replication.mark())));
      case FOLLOWING -> throw new IllegalStateException("Following the log is the last stage");
    };
  }

  /** The plan with some more ranges cut. Its waiting tasks are only the new ones. */
  Plan cut(Connection connection, int ranges, int rowsEach) throws SQLException {
    List<Task> copies = new ArrayList<>();
    int table = nextTable;
    List<String> last = after;
    while (copies.size() < ranges && table < tables.size()) {
      Chunk range = Chunk.next(connection, tables.get(table), last, rowsEach);
      copies.add(new Task.Copy(tables.get(table), range));
      last = range.through();
      table += last.isEmpty() ? 1 : 0;
    }
    return new Plan(stage, replaces, tables, start, table, last, copies);
  }
}
