package dev.lockstep.committer.internal.transaction;

import dev.lockstep.committer.internal.publish.Publisher;
import dev.lockstep.committer.internal.timeline.Completion;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.ReentrantLock;

/**
 * Lets transactions share commits. While one thread publishes, others queue up; the next thread to
 * get its turn publishes all that are waiting. So nobody waits for a batch to fill, and slow
 * storage makes batches larger instead of capping the rate.
 */
final class CommitQueue {
  private final Publisher publisher;
  private final ReentrantLock lock = new ReentrantLock();
  private final Condition batchEnded = lock.newCondition();
  private List<Candidate> waiting = new ArrayList<>();
  private long batchesBegun;
  private long batchesEnded;

  CommitQueue(Publisher publisher) {
    this.publisher = publisher;
  }

  /** Returns once the candidate has its outcome. */
  void commit(Candidate candidate) {
    List<Candidate> batch;
    lock.lock();
    try {
      waiting.add(candidate);
      long ours = batchesBegun + 1;
      while (batchesEnded < ours && batchesEnded < batchesBegun) {
        batchEnded.awaitUninterruptibly();
      }
      if (batchesEnded >= ours) {
        return;
      }
      batchesBegun++;
      batch = waiting;
      waiting = new ArrayList<>();
    } finally {
      lock.unlock();
    }
    try {
      publish(batch);
    } finally {
      endBatch();
    }
  }

  /** Candidates validate against each other in turn, and fail one by one. */
  void publish(List<Candidate> batch) {
    // An interrupt that was meant for one transaction must not fail the others' too.
    boolean interrupted = Thread.interrupted();
    try {
      publisher.publish(
          state -> {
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

  private void endBatch() {
    lock.lock();
    try {
      batchesEnded++;
      batchEnded.signalAll();
    } finally {
      lock.unlock();
    }
  }
}
