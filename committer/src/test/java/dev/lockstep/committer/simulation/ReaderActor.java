package dev.lockstep.committer.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.committer.internal.read.StateSnapshot;
import dev.lockstep.committer.internal.state.Timeline;
import dev.lockstep.committer.internal.state.WarehouseState;
import dev.lockstep.committer.testing.Lakes;
import dev.lockstep.table.LockstepException;
import java.io.IOException;

/** Reads all tables at the latest commit, or at an earlier one. */
final class ReaderActor extends Actor {
  private Timeline timeline;

  ReaderActor(World world) {
    super(world);
  }

  @Override
  void start() throws IOException {
    timeline = Timeline.open(world.storage);
  }

  @Override
  void step() throws IOException {
    long known = model.head();
    WarehouseState latest = timeline.latest();
    assertThat(latest.head().number()).as("the latest commit").isGreaterThanOrEqualTo(known);
    long commit =
        scheduler.chance(0.5)
            ? latest.head().number()
            : Math.max(0, known - scheduler.random.nextInt(10));
    try {
      check(commit == latest.head().number() ? latest : timeline.at(commit));
    } catch (LockstepException e) {
      world.requireExpired(commit, e);
    }
    scheduler.point(0.3);
  }

  @Override
  void finish() throws IOException {
    start();
    assertThat(timeline.latest().head().number()).isEqualTo(model.head());
    check(timeline.latest());
    check(timeline.at(model.horizon));
  }

  private void check(WarehouseState state) throws IOException {
    for (String table : World.TABLES) {
      assertThat(Lakes.rows(new StateSnapshot(state), table))
          .as("%s at commit %d", table, state.head().number())
          .containsExactlyInAnyOrderElementsOf(model.rows(state.head().number(), table));
    }
  }
}
