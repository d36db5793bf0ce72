package dev.lockstep.jobs.internal.run;

import dev.lockstep.table.LockstepException;
import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import org.apache.flink.runtime.execution.SuppressRestartsException;
import org.apache.flink.runtime.executiongraph.ErrorInfo;
import org.apache.flink.util.ExceptionUtils;

/** Watches a running job: reports on it, gives it up if it cannot heal, and stops it when told. */
final class Supervisor {
  private static final Duration POLL_INTERVAL = Duration.ofMillis(250);
  private static final int MOST_FRUITLESS_RESTARTS = 30;

  private final EmbeddedFlink job;
  private final StateFolder state;
  private final PrintWriter messages;
  private long lastFailureTime;
  private String lastFailure = "";
  private Set<Path> checkpointsAtLastFailure = Set.of();
  private int fruitlessRestarts;

  Supervisor(EmbeddedFlink job, StateFolder state, PrintWriter messages) {
    this.job = job;
    this.state = state;
    this.messages = messages;
  }

  /** Returns whether the job has come to its own end. */
  boolean watch(Progress progress, CompletableFuture<Void> stop)
      throws IOException, ExecutionException, InterruptedException {
    CompletableFuture<Optional<Throwable>> ended = job.ended();
    CountDownLatch over = new CountDownLatch(1);
    var unused =
        CompletableFuture.anyOf(ended, stop).whenComplete((result, failure) -> over.countDown());
    do {
      progress.update();
      Optional<ErrorInfo> failure = job.lastFailure();
      if (failure.isPresent() && failure.get().getTimestamp() != lastFailureTime) {
        noteRestart(failure.get());
      }
    } while (!over.await(POLL_INTERVAL.toMillis(), TimeUnit.MILLISECONDS));

    boolean byItself = ended.isDone();
    boolean committedAll = !byItself && job.stop(state.checkpoints());
    Optional<Throwable> failure = ended.getNow(Optional.empty());
    if (failure.isPresent()) {
      throw new LockstepException(FailureText.of(failure.get()), failure.get());
    }
    if (!byItself) {
      messages.println(
          committedAll
              ? "Stopped, with all that was read committed. Run it again to resume."
              : "Stopped at its last checkpoint. Run it again to resume from there.");
    }
    return byItself;
  }

  /** Flink's own limits go by time, so a job that fails slowly enough would restart for ever. */
  private void noteRestart(ErrorInfo error) throws IOException {
    Throwable failure = error.getException().deserializeError(getClass().getClassLoader());
    lastFailureTime = error.getTimestamp();
    if (ExceptionUtils.findThrowable(failure, SuppressRestartsException.class).isPresent()) {
      return;
    }
    String text = FailureText.of(failure);
    Set<Path> checkpoints = state.completed();
    fruitlessRestarts = checkpoints.equals(checkpointsAtLastFailure) ? fruitlessRestarts + 1 : 1;
    checkpointsAtLastFailure = checkpoints;
    if (fruitlessRestarts > MOST_FRUITLESS_RESTARTS) {
      throw new LockstepException(
          "The job failed %d times without completing a checkpoint. Run it again once this is mended: %s"
              .formatted(MOST_FRUITLESS_RESTARTS, text),
          failure);
    }
    if (!text.equals(lastFailure)) {
      messages.println("Restarting the job: " + text);
      lastFailure = text;
    }
  }
}
