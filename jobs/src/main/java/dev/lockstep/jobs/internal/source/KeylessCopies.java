package dev.lockstep.jobs.internal.source;

import dev.lockstep.jobs.internal.database.Chunk;
import dev.lockstep.jobs.internal.database.SourceDatabase;
import dev.lockstep.sink.internal.Failures;
import java.io.IOException;
import java.sql.SQLException;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Copies the tables without a key, one after another. The follower does that itself, since it must
 * know which state of each was read.
 */
final class KeylessCopies implements AutoCloseable {
  private final SourceDatabase database;
  private final Holds holds;
  private @Nullable RangeCopy copy;

  KeylessCopies(SourceDatabase database, Holds holds) {
    this.database = database;
    this.holds = holds;
  }

  /** Emits some rows of the first table that has yet to be read. Returns whether there was one. */
  boolean advance(List<Feed> copying, Consumer<Item> out) throws SQLException, IOException {
    Feed feed = copying.stream().filter(table -> table.seen == null).findFirst().orElse(null);
    if (feed == null) {
      return false;
    }
    if (copy == null) {
      holds.startOver(feed);
      copy = new RangeCopy(database, feed.load(), Chunk.WHOLE);
    }
    if (!copy.emitSome(out)) {
      feed.seen = copy.frozen();
      copy.close();
      copy = null;
      if (feed.seen == null) {
        feed.reload("was altered");
      }
    }
    return true;
  }

  @Override
  public void close() {
    Failures.closeAll(copy);
  }
}
