package dev.lockstep.jobs.internal.cli;

import dev.lockstep.committer.internal.read.StateSnapshot;
import dev.lockstep.committer.internal.state.Timeline;
import dev.lockstep.table.LockstepException;
import java.io.IOException;
import java.time.DateTimeException;
import java.time.OffsetDateTime;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;

/** The choice of a commit to read. */
final class AtOption {
  @CommandLine.Option(
      names = "--at",
      paramLabel = "COMMIT",
      description = "Read as of a commit's number, a tag, or a time such as 2026-01-31T12:00:00Z.")
  @Nullable String at;

  StateSnapshot snapshot(Timeline timeline) throws IOException {
    return at == null ? new StateSnapshot(timeline.latest()) : snapshot(timeline, at);
  }

  static StateSnapshot snapshot(Timeline timeline, String at) throws IOException {
    if (at.matches("[A-Za-z].*")) {
      return StateSnapshot.tagged(timeline.latest(), at);
    }
    try {
      return new StateSnapshot(
          timeline.at(
              at.matches("-?\\d+")
                  ? Long.parseLong(at)
                  : timeline.commitAsOf(OffsetDateTime.parse(at).toInstant().toEpochMilli())));
    } catch (NumberFormatException | DateTimeException | ArithmeticException e) {
      throw new LockstepException(
          "--at must be a commit's number, a tag or a time such as 2026-01-31T12:00:00Z, not '%s'."
              .formatted(at),
          e);
    }
  }
}
