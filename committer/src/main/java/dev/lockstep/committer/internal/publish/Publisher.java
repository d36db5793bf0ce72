package dev.lockstep.committer.internal.publish;

import dev.lockstep.committer.internal.state.Timeline;
import dev.lockstep.committer.internal.state.WarehouseState;
import dev.lockstep.committer.internal.timeline.Commit;
import dev.lockstep.committer.internal.timeline.Completion;
import dev.lockstep.table.LockstepException;
import dev.lockstep.table.internal.storage.RandomIds;
import java.io.IOException;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The one way onto the timeline. Each attempt validates a proposal against the latest commit and
 * creates the next one if it is absent. It ends in one of four ways:
 *
 * <ul>
 *   <li><b>Done.</b> Nothing that goes wrong afterwards fails the call.
 *   <li><b>Lost the race.</b> It backs off and goes again, as often as it takes.
 *   <li><b>Invalid.</b> The proposal's {@link LockstepException} is passed on.
 *   <li><b>Unknown.</b> Storage failed. The next attempt first looks for its own commit; after
 *       several failures an {@link IOException} is thrown, and the caller must delete nothing.
 * </ul>
 */
public final class Publisher {
  private static final Logger LOG = LoggerFactory.getLogger(Publisher.class);

  private final Timeline timeline;
  private final Backoff backoff;

  public Publisher(Timeline timeline, Backoff backoff) {
    this.timeline = timeline;
    this.backoff = backoff;
  }

  Timeline timeline() {
    return timeline;
  }

  /** Returns a state in which the proposal has taken effect. */
  WarehouseState publish(Proposal proposal) throws IOException {
    String id = RandomIds.next();
    Set<Long> doubted = new HashSet<>();
    int failures = 0;
    for (int attempt = 1; ; attempt++) {
      try {
        Optional<WarehouseState> done = attempt(proposal, id, doubted);
        if (done.isPresent()) {
          return done.get();
        }
      } catch (IOException e) {
        if (++failures > backoff.storageRetries() || Thread.currentThread().isInterrupted()) {
          throw e;
        }
        LOG.warn("Storage failed while publishing. Trying again.", e);
      }
      backoff.pause(attempt);
    }
  }

  /** {@code doubted} holds the numbers at which a create may have succeeded without saying so. */
  private Optional<WarehouseState> attempt(Proposal proposal, String id, Set<Long> doubted)
      throws IOException {
    WarehouseState base = timeline.latest();
    for (long number : List.copyOf(doubted)) {
      if (number <= base.head().number()) {
        if (timeline.commits().read(number).id().equals(id)) {
          timeline.published(timeline.at(number));
          return Optional.of(base);
        }
        doubted.remove(number);
      }
    }
    List<Completion> instants = proposal.against(base);
    if (instants.isEmpty()) {
      return Optional.of(base);
    }
    Commit commit = base.child(id, instants);
    WarehouseState next = base.after(commit);
    // Even a refusal leaves doubt: a storage client that retries may meet its own first success.
    doubted.add(commit.number());
    if (timeline.commits().create(commit)) {
      timeline.published(next);
      return Optional.of(next);
    }

    return Optional.empty();
  }
}
