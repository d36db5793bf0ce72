package dev.lockstep.committer.simulation;

import dev.lockstep.committer.internal.publish.Expiry;
import dev.lockstep.committer.internal.publish.Publisher;
import dev.lockstep.committer.internal.state.Timeline;
import dev.lockstep.committer.testing.TestWriter;
import java.io.IOException;

/** Expires all but the last few commits, and rolls back lapsed instants. */
final class CleanerActor extends Actor {
  private Publisher publisher;

  CleanerActor(World world) {
    super(world);
  }

  @Override
  void start() throws IOException {
    publisher = new Publisher(Timeline.open(world.storage), TestWriter.HASTY);
  }

  @Override
  void step() throws IOException {
    long horizon =
        new Expiry(publisher)
            .expireBefore(model.head() - scheduler.random.nextInt(4))
            .head()
            .horizon();
    publisher.timeline().trim(horizon);
    scheduler.point(0.1);
  }
}
