package dev.lockstep.compaction.simulation;

import dev.lockstep.committer.internal.publish.Publisher;
import dev.lockstep.committer.internal.state.Timeline;
import dev.lockstep.committer.internal.state.WarehouseState;
import dev.lockstep.committer.testing.TestWriter;
import dev.lockstep.compaction.internal.merge.Compactor;
import dev.lockstep.compaction.internal.merge.IoBudget;
import dev.lockstep.compaction.internal.merge.Masker;
import dev.lockstep.compaction.internal.plan.Decision;
import dev.lockstep.compaction.internal.plan.IngestWatch;
import dev.lockstep.compaction.internal.plan.MaintenanceOptions;
import dev.lockstep.compaction.internal.plan.Scheduler;
import dev.lockstep.compaction.internal.plan.Share;
import dev.lockstep.table.LockstepException;
import dev.lockstep.table.internal.config.Options;
import java.io.IOException;
import java.util.List;
import java.util.Map;

/** Merges eagerly, under a short lease, and masks. */
final class CompactorActor extends Actor {
  private static final Options EAGER =
      Options.parse(
          Map.of("compaction.trigger-runs", "2", "compaction.lease", "500ms"),
          MaintenanceOptions.ALL);

  private Publisher publisher;

  CompactorActor(World world) {
    super(world);
  }

  @Override
  void start() throws IOException {
    publisher = new Publisher(Timeline.open(world.storage), TestWriter.HASTY);
  }

  @Override
  void step() throws IOException {
    conductor.point(0.3);
    IoBudget budget = new IoBudget(Long.MAX_VALUE);
    WarehouseState state = publisher.timeline().latest();
    try {
      Scheduler scheduler = new Scheduler(EAGER, Share.ALL, new IngestWatch(null));
      List<Decision> decisions = scheduler.decide(state);
      List<Decision> batch = scheduler.nextBatch(decisions);
      if (decisions.isEmpty() || conductor.chance(0.3)) {
        if (new Masker(Share.ALL, budget).round(() -> state) > 0) {
          model.count("masks");
        }
      } else if (new Compactor(publisher, EAGER, budget)
          .run(world.batches && batch.size() > 1 ? batch : List.of(conductor.pick(decisions)))
          .isEmpty()) {
        model.count("compaction discarded");
      }
    } catch (LockstepException e) {
      // Planning also reads the commits since the horizon.
      world.requireExpired(state.head().horizon(), e);
    }
  }
}
