package dev.lockstep.compaction.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.committer.internal.publish.Ingest;
import dev.lockstep.committer.testing.TestWriter;
import dev.lockstep.table.LockstepException;
import dev.lockstep.table.TableDefinition;
import dev.lockstep.table.internal.storage.RandomIds;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/** A Flink job: it stages, completes or aborts checkpoints, commits, and fails over. */
final class JobActor extends Actor {
  record Checkpoint(TestWriter.State writer, List<Ingest> pending) {}

  private final String name;
  private final boolean clones;
  private Checkpoint completed;
  private TestWriter writer;
  private List<Ingest> pending;

  /** A job that {@code clones} starts from other jobs' savepoints, however old. */
  JobActor(World world, String name, boolean clones) {
    super(world);
    this.name = name;
    this.clones = clones;
    completed = fresh();
  }

  @Override
  void start() throws IOException {
    writer = new TestWriter(world.storage, completed.writer);
    pending = new ArrayList<>(completed.pending);
    commitPending();
  }

  @Override
  void step() throws IOException {
    if (clones && !world.savepoints.isEmpty() && conductor.chance(0.4)) {
      completed = conductor.pick(world.savepoints);
      world.cloned.add(completed.writer.id());
      world.disturbed.add(completed.writer.name());
      start();
    }
    stage();
    if (conductor.chance(0.75)) {
      completed = new Checkpoint(writer.state(), List.copyOf(pending));
      if (name.equals("shaken")) {
        world.savepoints.add(completed);
      }
      // The notice of a completed checkpoint can be lost.
      if (conductor.chance(0.85)) {
        commitPending();
      }
    }
  }

  @Override
  void finish() throws IOException {
    start();
  }

  private void stage() throws IOException {
    Intent intent = new Intent();
    intent.after = writer.state();
    if (conductor.chance(0.2)) {
      control(
          intent,
          conductor.pick(
              List.of(
                  Intent.Kind.TRUNCATE,
                  Intent.Kind.HOLD_TO_JOIN,
                  Intent.Kind.HOLD_TO_REPLACE,
                  Intent.Kind.RELEASE,
                  Intent.Kind.RELEASE)));
    }
    for (int left = conductor.random.nextInt(1, 3); left > 0; left--) {
      Intent.Step write = world.randomWrite(conductor.pick(World.TABLES));
      intent.steps.add(write);
      writer.write(World.definition(write.table()), World.row(write));
    }
    Ingest ingest = writer.stage();
    model.intents.put(ingest.instant(), intent);
    pending.add(ingest);
  }

  private void control(Intent intent, Intent.Kind kind) throws IOException {
    TableDefinition table = World.definition(Model.PLAIN);
    intent.steps.add(new Intent.Step(kind, Model.PLAIN, null));
    switch (kind) {
      case TRUNCATE -> writer.truncate(table);
      case RELEASE -> writer.release(table);
      default -> writer.hold(table, kind == Intent.Kind.HOLD_TO_REPLACE);
    }
  }

  private void commitPending() throws IOException {
    try {
      for (Ingest ingest : pending) {
        writer.commit(ingest);
        // A clone cannot tell the commits of its twin from its own once they have expired.
        if (!world.cloned.contains(ingest.writer().id()) || model.horizon == 0) {
          assertThat(model.completedIn).as("an acknowledged ingest").containsKey(ingest.instant());
        }
      }
      pending.clear();
    } catch (LockstepException e) {
      if (!world.disturbed.contains(writer.state().name())) {
        throw new AssertionError("A checkpointed commit did not land", e);
      }
      model.count("ingest stopped");
      completed = fresh();
      start();
    }
  }

  private Checkpoint fresh() {
    return new Checkpoint(new TestWriter.State(RandomIds.next(), name, 0, null), List.of());
  }
}
