package dev.lockstep.committer.internal.publish;

import dev.lockstep.committer.internal.state.WarehouseState;
import dev.lockstep.committer.internal.timeline.Completion;
import dev.lockstep.committer.internal.timeline.InstantLog;
import dev.lockstep.committer.internal.timeline.OpenInstant;
import dev.lockstep.table.LockstepException;
import dev.lockstep.table.internal.storage.Storage;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/**
 * Ends instants without completing them. A rollback is a commit, so it races the instant's own
 * publish and exactly one of them wins. Files are deleted only after that.
 */
public final class Rollbacks {
  private final Publisher publisher;
  private final Storage storage;
  private final InstantLog instants;

  public Rollbacks(Publisher publisher) {
    this.publisher = publisher;
    this.storage = publisher.timeline().storage();
    this.instants = new InstantLog(storage);
  }

  /** An operator's rollback. Returns how many data files it discarded. */
  public int rollBack(String instant) throws IOException {
    OpenInstant open =
        instants.list().stream()
            .filter(candidate -> candidate.id().equals(instant))
            .findFirst()
            .orElseThrow(
                () ->
                    new LockstepException(
                        "The warehouse %s has no open instant '%s'. 'lockstep timeline' lists them as REQUESTED or INFLIGHT."
                            .formatted(storage.location(), instant)));
    if (end(List.of(open)).isEmpty()) {
      throw new LockstepException(
          "Instant %s has completed, so it cannot be rolled back.".formatted(instant));
    }
    return open.files().size();
  }

  /** Rolls back those that have not completed, and returns them. All are forgotten. */
  List<OpenInstant> end(List<OpenInstant> candidates) throws IOException {
    WarehouseState state = publisher.publish(base -> propose(candidates, base));
    List<OpenInstant> undone = new ArrayList<>();
    for (OpenInstant open : candidates) {
      if (Fate.of(open.id(), open.writer(), state) != Fate.COMPLETED) {
        for (String file : open.files()) {
          storage.delete(file);
        }
        undone.add(open);
      }
      instants.forget(open.id());
    }
    return undone;
  }

  private static List<Completion> propose(List<OpenInstant> candidates, WarehouseState state)
      throws IOException {
    List<Completion.RolledBack> undone = new ArrayList<>();
    for (OpenInstant open : candidates) {
      Fate fate = Fate.of(open.id(), open.writer(), state);
      if (fate != Fate.COMPLETED && fate != Fate.ROLLED_BACK) {
        undone.add(
            new Completion.RolledBack(open.id(), open.writer().id(), open.writer().sequence()));
      }
    }
    return undone.isEmpty() ? List.of() : List.of(Completion.rollback(undone));
  }
}
