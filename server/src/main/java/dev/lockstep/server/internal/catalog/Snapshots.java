package dev.lockstep.server.internal.catalog;

import dev.lockstep.committer.internal.read.Point;
import dev.lockstep.committer.internal.read.StateSnapshot;
import dev.lockstep.committer.internal.state.Timeline;
import dev.lockstep.mirror.internal.ServedTables;
import dev.lockstep.server.internal.access.ServerOptions;
import dev.lockstep.table.LockstepException;
import dev.lockstep.table.internal.config.Options;
import java.io.IOException;

/** Finds the snapshot that a client means by what follows the {@code @} of a name. */
final class Snapshots {
  /** The name of the view that moves on. */
  static final String LATEST = "latest";

  private final Timeline timeline;
  private final CommitLeases leases;
  private final ServedTables tables;

  Snapshots(Timeline timeline, ServedTables tables, Options options) {
    this.timeline = timeline;
    this.tables = tables;
    leases =
        new CommitLeases(
            timeline, options.get(ServerOptions.LEASE), options.get(ServerOptions.OLDEST_LEASE));
  }

  /** The number of the commit that a client gets unless it names one. */
  String pinNewest() throws IOException {
    return Long.toString(at(LATEST).commit());
  }

  StateSnapshot at(String point) throws IOException {
    if (!point.equals(LATEST)) {
      return Point.isTag(point)
          ? tagged(point)
          : new StateSnapshot(leases.use(Point.parse(point).commitIn(timeline)));
    }
    while (true) {
      long newest = tables.catchUp();
      try {
        return new StateSnapshot(leases.use(newest));
      } catch (LockstepException e) {
        if (newest >= timeline.latest().head().horizon()) {
          throw e;
        }
      }
    }
  }

  private StateSnapshot tagged(String tag) throws IOException {
    return StateSnapshot.tagged(timeline.latest(), tag);
  }
}
