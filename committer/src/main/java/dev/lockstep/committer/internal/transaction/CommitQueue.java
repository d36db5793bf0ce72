package dev.lockstep.committer.internal.transaction;

import dev.lockstep.committer.internal.publish.Publisher;
import dev.lockstep.committer.internal.timeline.Completion;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.ReentrantLock;

/**
 * Lets transactions share commits. While one thread publishes, others queue up, and each attempt
 * takes in all that are waiting. So nobody waits for a batch to fill, and slow storage or lost
 * races make batches larger instead of capping the rate.
 */
final class CommitQueue {
  private final Publisher publisher;
  private final ReentrantLock lock = new ReentrantLock();
  private final Condition batchEnded = lock.newCondition();
  private final Queue<Candidate> waiting = new ConcurrentLinkedQueue<>();
  private final Set<Candidate> decided = new HashSet<>();
  private boolean publishing;

  CommitQueue(Publisher publisher) {
    this.publisher = publisher;
  }

  /** Returns once the candidate has its outcome. */
  void commit(Candidate candidate) {
    waiting.add(candidate);
    while (takeTurn(candidate)) {
      List<Candidate> batch = new ArrayList<>();
      try {
        publish(batch);
      } finally {
        endTurn(batch);
      }
    }
  }

  /**
   * Adds all that wait to a batch. They validate against each other in turn, and fail one by one.
   */
  void publish(List<Candidate> batch) {
    // An interrupt that was meant for one transaction must not fail the others' too.
    boolean interrupted = Thread.interrupted();
    try {
      takeWaiting(batch);
      publisher.publish(
          state -> {
            takeWaiting(batch);
            List<Completion> valid = new ArrayList<>();
            for (Candidate candidate : batch) {
              candidate.joinIfValid(state, valid);
            }
            return valid;
          });
    } catch (IOException | RuntimeException e) {
      batch.forEach(candidate -> candidate.abandon(e));
    } catch (Error e) {
      batch.forEach(candidate -> candidate.abandon(new IOException(e)));
      throw e;
    } finally {
      if (interrupted) {
        Thread.currentThread().interrupt();
      }
    }
  }

  private void takeWaiting(List<Candidate> batch) {
    for (Candidate next = waiting.poll(); next != null; next = waiting.poll()) {
      batch.add(next);
    }
  }

  /**
   * Waits until the candidate is decided, or returns true if it is this thread's turn to publish.
   */
  private boolean takeTurn(Candidate candidate) {
    lock.lock();
    try {
      while (!decided.remove(candidate)) {
        if (!publishing) {
          publishing = true;
          return true;
        }
        batchEnded.awaitUninterruptibly();
      }
      return false;
    } finally {
      lock.unlock();
    }
  }

  private void endTurn(List<Candidate> batch) {
    lock.lock();
    try {
      decided.addAll(batch);
      publishing = false;
      batchEnded.signalAll();
    } finally {
      lock.unlock();
    }
  }
}
