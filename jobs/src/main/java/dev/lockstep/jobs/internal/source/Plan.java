package dev.lockstep.jobs.internal.source;

import dev.lockstep.jobs.internal.database.Chunk;
import dev.lockstep.sink.internal.Shipped;
import java.io.IOException;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import org.apache.flink.api.connector.source.SourceEvent;

/**
 * How far the dispatcher has come in handing out a round's work. Checkpoints hold it.
 *
 * @param uncut the tables that have ranges left to cut
 * @param after the last key of the first one's last range
 * @param waiting tasks that no reader has
 * @param ended whether the pipeline has done all that it is for
 */
record Plan(
    int round, List<Task.Load> uncut, List<String> after, List<Task> waiting, boolean ended) {
  static final Plan FRESH = new Plan(0, List.of(), List.of(), List.of(Task.Follow.FRESH), false);

  /** From the follower, again after each restore: a round's tables are on hold. */
  record Begun(Shipped<Plan> plan) implements SourceEvent {}

  /** To the follower: a completed checkpoint holds all of a round's rows. */
  record Copied(int round) implements SourceEvent {}

  /** From the follower. */
  record Ended() implements SourceEvent {}

  static Plan of(int round, List<Task.Load> loads) {
    return new Plan(round, loads, List.of(), List.of(), false);
  }

  Plan with(List<Task> tasks, boolean hasEnded) {
    return new Plan(round, uncut, after, tasks, hasEnded);
  }

  /** The plan with some more ranges cut. Its waiting tasks are only the new ones. */
  Plan cut(Connection connection, int ranges, SourceSettings settings)
      throws SQLException, IOException {
    List<Task> copies = new ArrayList<>();
    int table = 0;
    List<String> last = after;
    while (copies.size() < ranges && table < uncut.size()) {
      Task.Load load = uncut.get(table);
      try {
        Chunk range =
            settings.database().nextChunk(connection, load.table(), last, settings.chunkRows());
        copies.add(new Task.Copy(load, range));
        last = load.isWanted(settings) ? range.through() : List.of();
      } catch (SQLException e) {
        if (!settings.database().hasChanged(load.table())) {
          throw e;
        }
        last = List.of();
      }
      table += last.isEmpty() ? 1 : 0;
    }
    return new Plan(round, List.copyOf(uncut.subList(table, uncut.size())), last, copies, ended);
  }
}
