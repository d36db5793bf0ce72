package dev.lockstep.compaction.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.committer.internal.concurrency.TableLocks;
import dev.lockstep.committer.internal.publish.Publisher;
import dev.lockstep.committer.internal.publish.Restores;
import dev.lockstep.committer.internal.publish.Rollbacks;
import dev.lockstep.committer.internal.publish.Tags;
import dev.lockstep.committer.internal.read.StateSnapshot;
import dev.lockstep.committer.internal.state.Timeline;
import dev.lockstep.committer.internal.timeline.InstantLog;
import dev.lockstep.committer.internal.timeline.OpenInstant;
import dev.lockstep.committer.testing.TestWriter;
import dev.lockstep.table.LockstepException;
import dev.lockstep.table.TableName;
import java.io.IOException;
import java.util.List;

/** Rolls back instants that may well be alive, restores a table, and makes tags. */
final class OperatorActor extends Actor {
  private Publisher publisher;

  OperatorActor(World world) {
    super(world);
  }

  @Override
  void start() throws IOException {
    publisher = new Publisher(Timeline.open(world.storage), TestWriter.HASTY);
  }

  @Override
  void step() throws IOException {
    conductor.point(0.3);
    // One job is left in peace, to show that nothing else ever stops it.
    List<OpenInstant> open =
        new InstantLog(world.storage)
            .list().stream().filter(instant -> !instant.owner().label().equals("steady")).toList();
    if (!open.isEmpty() && conductor.chance(0.8)) {
      rollBack(conductor.pick(open));
    } else {
      restoreOrTag(conductor.random.nextLong(Math.max(model.horizon, 6), model.head() + 1));
    }
  }

  private void rollBack(OpenInstant instant) throws IOException {
    world.disturbed.add(instant.owner().label());
    try {
      new Rollbacks(publisher).rollBack(instant.id());
      assertThat(model.completedIn)
          .as("an instant that was rolled back")
          .doesNotContainKey(instant.id());
    } catch (LockstepException e) {
      assertThat(e).hasMessageFindingMatch("no open instant|has completed");
    }
  }

  private void restoreOrTag(long commit) throws IOException {
    model.restoring = commit;
    try {
      if (conductor.chance(0.3)) {
        new Tags(publisher)
            .create("at" + commit, new StateSnapshot(publisher.timeline().at(commit)));
        return;
      }
      new Restores(publisher, TableLocks.NONE)
          .restore(
              new StateSnapshot(publisher.timeline().at(commit)),
              List.of(TableName.parse(Model.PLAIN)));
    } catch (LockstepException e) {
      world.requireExpired(commit, e);
    }
  }
}
