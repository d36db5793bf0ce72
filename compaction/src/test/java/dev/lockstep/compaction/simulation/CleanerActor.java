package dev.lockstep.compaction.simulation;

import dev.lockstep.committer.internal.publish.Publisher;
import dev.lockstep.committer.internal.state.Timeline;
import dev.lockstep.committer.testing.TestWriter;
import dev.lockstep.compaction.internal.MaintenanceOptions;
import dev.lockstep.compaction.internal.clean.Cleaner;
import dev.lockstep.compaction.internal.clean.Dependents;
import dev.lockstep.table.internal.config.Options;
import java.io.IOException;
import java.util.Map;

/** Expires all but the last few commits, rolls back lapsed instants, and deletes files. */
final class CleanerActor extends Actor {
  private Cleaner cleaner;

  CleanerActor(World world) {
    super(world);
  }

  @Override
  void start() throws IOException {
    Map<String, String> retention =
        Map.of(
            "retention.time",
            "0s",
            "retention.min-commits",
            Integer.toString(conductor.random.nextInt(1, 5)));
    cleaner =
        new Cleaner(
            new Publisher(Timeline.open(world.storage), TestWriter.HASTY),
            Options.parse(retention, MaintenanceOptions.ALL),
            Dependents.NONE);
  }

  @Override
  void step() throws IOException {
    cleaner.expire(false).deleted().paths().forEach(path -> model.count("file cleaned"));
    if (conductor.chance(0.3)) {
      cleaner.removeOrphans(false).paths().forEach(path -> model.count("orphan removed"));
    }
    conductor.point(0.2);
  }
}
