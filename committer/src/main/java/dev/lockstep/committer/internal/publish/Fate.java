package dev.lockstep.committer.internal.publish;

import static java.util.Objects.requireNonNull;

import dev.lockstep.committer.internal.state.WarehouseState;
import dev.lockstep.committer.internal.state.WriterState;
import dev.lockstep.committer.internal.timeline.CommitLog;
import dev.lockstep.committer.internal.timeline.Completion;
import dev.lockstep.committer.internal.timeline.WriterStep;
import java.io.IOException;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** What a state of the timeline says of one instant of a writer. */
public enum Fate {
  /** Its predecessor is the writer's head: it may complete now. */
  NEXT,
  /** It is further ahead, and may complete once those before it have. */
  WAITING,
  COMPLETED,
  /** The writer's chain went on through another instant. */
  PASSED_BY,
  /** Another writer has taken its writer's name. */
  FENCED,
  ROLLED_BACK;

  /** The predecessor check, which catches repeats, clones and older savepoints alike. */
  public static Fate of(String instant, WriterStep step, WarehouseState state) throws IOException {
    WriterState writer = state.writer(step.id());
    if (step.sequence() <= writer.sequence()) {
      return instant.equals(completedAt(step, writer, state)) ? COMPLETED : PASSED_BY;
    }
    if (writer.fencedAt() != null) {
      return FENCED;
    }
    if (writer.hasRevoked(instant)) {
      return ROLLED_BACK;
    }
    if (step.sequence() > writer.sequence() + 1) {
      return WAITING;
    }
    return Objects.equals(step.predecessor(), writer.head()) ? NEXT : PASSED_BY;
  }

  public boolean isUndecided() {
    return this == NEXT || this == WAITING;
  }

  /** Walks the writer's chain back from its head, to the instant that has the step's sequence. */
  private static @Nullable String completedAt(
      WriterStep step, WriterState writer, WarehouseState state) throws IOException {
    CommitLog commits = new CommitLog(state.storage());
    String instant = writer.head();
    long commit = writer.commit();
    for (long sequence = writer.sequence(); sequence > step.sequence(); sequence--) {
      String wanted = instant;
      Completion link =
          commits.read(commit).instants().stream()
              .filter(completed -> completed.instant().equals(wanted))
              .findFirst()
              .orElseThrow();
      instant = requireNonNull(link.writer()).predecessor();
      commit = requireNonNull(link.predecessorCommit());
    }
    return instant;
  }
}
